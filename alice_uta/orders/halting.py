"""Stopping an account. It needs no passphrase, no broker and no lock, so it works whatever else is wrong."""

from typing import NamedTuple

from alice_uta.accounts.account import Account
from alice_uta.core import records
from alice_uta.core.cover import linked_to, live_qty
from alice_uta.core.orders import Order
from alice_uta.core.worst_case import entries
from alice_uta.orders.execution import cancel_at_once
from alice_uta.orders.staging import MAX_OPERATIONS
from alice_uta.reconcile.differences import with_links
from gateway.api import Refused


def halt(account: Account, by: str, reason: str | None) -> None:
    with account.ledger.reading() as recorded:
        if recorded.halt:
            return
        account.ledger.append(records.Halted(at=account.clock.now(), by=by, reason=reason))
    account.announce("account.halted", by, reason=reason)


def resume(account: Account, by: str) -> None:
    with account.ledger.reading() as recorded:
        if not recorded.halt:
            return
        account.ledger.append(records.Resumed(at=account.clock.now(), by=by))
    account.announce("account.resumed", by)


class Stopped(NamedTuple):
    """The entries that were cancelled, as they then stand, and those that were left because a stop would go too."""

    cancelled: list[Order]
    left: list[Order]


def cancel_entries(account: Account, by: str) -> Stopped:
    """Cancel what could add risk, and leave what protects a position. The account is halted already."""
    with account.ledger.reading() as recorded:
        is_pushing = bool(recorded.having("pushing"))
    stopped = _cancel_entries(account, by)
    if not is_pushing:
        return stopped
    with account.exclusive():  # for the one order that the push may have had on its way
        later = _cancel_entries(account, by)
    return Stopped(list({each.order_id: each for each in stopped.cancelled + later.cancelled}.values()), later.left)


def _cancel_entries(account: Account, by: str) -> Stopped:
    broker, known = account.broker, account.ledger.working()
    with broker.hurried():
        working = {each.order_id: with_links(each, known.get(each.order_id)) for each in broker.open_orders()}
        held = broker.quantities({each.terms.symbol for each in working.values()}) if working else {}

        def takes_a_stop(order: Order) -> bool:
            falling = [order, *(linked_to(order, working) if broker.cancels_legs_together else ())]
            stops = [
                each for each in falling if each.terms.is_stop and live_qty(each, working, held[each.terms.symbol])
            ]
            return any(
                each.terms.sign * held[each.terms.symbol] < 0 or each.terms.side != order.terms.side for each in stops
            )

        found = entries(held, working)
        doomed = [each for each in found if not takes_a_stop(each)]
        if doomed and account.settings.read_only:
            raise Refused(f"{account.id} is read-only, so nothing was cancelled", code="read-only")
        batches = (doomed[start : start + MAX_OPERATIONS] for start in range(0, len(doomed), MAX_OPERATIONS))
        cancelled = [each for batch in batches for each in cancel_at_once(account, batch, f"[halt] by {by}", by)]
    return Stopped(cancelled, [each for each in found if takes_a_stop(each)])
