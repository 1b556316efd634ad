"""Checking a ledger, repairing one, and settling by hand what lookup cannot."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from alice_uta.accounts.account import Account
from alice_uta.core import records
from alice_uta.core.commits import LogEntry, Outcome
from alice_uta.core.ledger_state import LedgerState
from alice_uta.orders import exits, staging
from alice_uta.orders.pending import waiting
from alice_uta.reconcile import drift
from alice_uta.reconcile.differences import Differences, sync
from gateway.api import BadInput, NotFound, Refused, plain
from gateway.storage.journal import BrokenJournal

_HISTORY = (
    records.Committed | records.Requested | records.Dropped | records.Approved | records.Intent | records.Answered
    | records.Pushed | records.OrderSeen | records.ExitsSettled | records.Marked | records.Lapsed
)  # fmt: skip


def disagreements(account: Account) -> Iterator[str]:
    """Between the fold of the ledger and the broker, once the ledger has heard what the broker has to say."""
    with account.exclusive():
        sync(account, with_positions=True)
        listed = {order.order_id for order in account.broker.open_orders()}
        holdings = account.broker.holdings()
        with account.ledger.reading() as recorded:
            working, unknown = set(recorded.working), recorded.having("unknown")
    yield from (f"the outcome of {entry.hash} is unknown" for entry in unknown)
    yield from (
        f"order {order_id} is working in the ledger, and the broker does not list it" for order_id in working - listed
    )
    yield from (f"the broker lists order {order_id}, which the ledger has as finished" for order_id in listed - working)
    for order_id, qty in account.ledger.unexplained_fills():
        yield f"order {order_id} has filled {plain(qty)} more than the ledger has fills for"
    for order, rest in exits.too_large(account):
        yield f"order {order.order_id} ({order.terms}) is an exit, and only {plain(rest)} are left for it to close"
    for symbol, more in drift.drift(account, holdings).items():
        theirs = holdings.qty(symbol)
        yield f"the ledger's fills come to {plain(theirs - more)} {symbol}, and the broker holds {plain(theirs)}"


def is_damaged(account: Account) -> bool:
    try:
        account.ledger.verify()
    except BrokenJournal:
        return True
    return False


def repair(account: Account, by: str) -> Path | None:
    """Returns where the damaged ledger now is, or None if it was sound.

    What was lost may have used up a limit, so the account is halted.
    """
    now = account.clock.now()
    halt = records.Halted(at=now, by=by, reason="its ledger was repaired")
    with account.exclusive():
        salvaged: list[records.Record] = []

        def note(damage: BrokenJournal) -> records.Repaired:
            salvaged.extend(account.ledger.intact_after(damage.sound))
            return records.Repaired(at=now, by=by, cause=damage.cause, halt=halt)

        aside = account.ledger.repair(f"damaged-{now:%Y%m%dT%H%M%S%f}", note)
        if aside:
            with account.ledger.reading() as recorded:
                if kept := list(_history_in(salvaged, recorded.model_copy(deep=True))):
                    again = records.Repaired(
                        at=now, by=by, cause="the commits before this came after the damage", halt=halt
                    )
                    account.ledger.append(*kept, again)
            account.disconnect()  # what the broker remembers of the ledger no longer holds
            account.announce("ledger.repaired", by, kept=str(aside))
            account.announce("account.halted", by, reason=halt.reason)
            staging.unstage_all(account)
            waiting(account)
        return aside


def _history_in(salvaged: Iterable[records.Record], recorded: LedgerState) -> Iterator[records.Record]:
    """The records of commits and orders that still make sense without what was lost. Fills are read from the broker."""
    for record in salvaged:
        if isinstance(record, _HISTORY):
            with contextlib.suppress(LookupError):  # its commit, or that commit's approval, was lost
                recorded.apply(record)
                yield record


def resolve(account: Account, hash: str, order_id: str | None, by: str) -> LogEntry:
    """The owner has looked: the operation became `order_id`, or with None it never arrived."""
    with account.exclusive():
        sync(account)
        entry = account.ledger.entry(hash)
        assert entry
        if entry.status != "unknown":
            raise Refused(
                f"{hash} is {entry.status}, with nothing to resolve", f"see: alice-uta git show --hash {hash}"
            )
        index = [outcome.status for outcome in entry.outcomes].index("unknown")
        terms, differences = entry.commit.operations[index].terms, Differences(account)
        if order_id:
            order = account.broker.order(order_id, terms.symbol)
            if not order:
                raise NotFound(f'the broker has no order "{order_id}" in {terms.symbol}', "check the id at the broker")
            if (order.terms.symbol, order.terms.side) != (terms.symbol, terms.side):
                raise BadInput(f'order {order_id} is "{order.terms}", and the operation was "{terms}"')
            differences.see(order, hash)
        differences.settle(
            entry,
            index,
            Outcome(status="sent" if order_id else "not-sent", order_id=order_id, reason=f"resolved by {by}"),
        )
        differences.record(as_sync=True)
        return account.ledger.entry(hash) or entry
