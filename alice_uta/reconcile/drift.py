"""Positions that no fill explains: those that an account held when it was added, and those that changed unreported."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from alice_uta.accounts.account import Account
from alice_uta.core.holdings import Activity, Adjustment, CashFlow, Holdings, move
from alice_uta.core.prices import ZERO
from gateway.api import Unavailable

TRIES = 3


def opening(account: Account) -> tuple[list[Activity], str | None]:
    """The first activity of an outside account, led by what it held before that, and the cursor to go on from.

    Activity is read on both sides of the holdings, so that a fill in between is not counted twice.
    """
    account.broker.open_orders()  # whose answer tells the broker's own time, from which its activity is read
    activities, cursor = account.broker.activity(None)
    for _ in range(TRIES):
        holdings, known = account.holdings(), {each.id for each in activities}
        later, cursor = account.broker.activity(cursor)
        if all(each.id in known for each in later):
            at = min([holdings.as_of, *(each.at for each in activities)])
            found = _adjustments(holdings, drift(account, holdings, activities), "opening")
            return [*(each.but(at=at) for each in found), *activities], cursor
        activities += [each for each in later if each.id not in known]
    raise Unavailable(f"{account.id} kept trading while its opening positions were read", "run: alice-uta git sync")


def drift(account: Account, holdings: Holdings, coming: Iterable[Activity] = ()) -> dict[str, Decimal]:
    """How much more of each symbol the broker holds than the ledger will, once it has recorded what is `coming`."""
    ours = account.ledger.positions()
    for activity in coming:
        if not isinstance(activity, CashFlow) and not account.ledger.has_activity(activity.id):
            move(ours, activity)
    more = {symbol: -qty for symbol, qty in ours.items()}
    for position in holdings.positions:
        more[position.symbol] = more.get(position.symbol, ZERO) + position.qty
    is_fee = account.broker.is_unbooked_fee
    return {symbol: qty for symbol, qty in sorted(more.items()) if qty > 0 or (qty and not is_fee(symbol, -qty))}


def settled_drift(account: Account, holdings: Holdings, coming: Iterable[Activity]) -> list[Adjustment]:
    """For each difference that has stood unchanged for longer than the broker takes to list what happened."""
    now, patience, before = account.clock.now(), account.broker.explains_within, account.drift
    account.drift = {
        symbol: before[symbol] if symbol in before and before[symbol][0] == qty else (qty, now)
        for symbol, qty in drift(account, holdings, coming).items()
    }
    settled = {symbol: qty for symbol, (qty, since) in account.drift.items() if patience and now - since >= patience}
    return _adjustments(holdings, settled, "other")


def _adjustments(
    holdings: Holdings, changes: dict[str, Decimal], reason: Literal["opening", "other"]
) -> list[Adjustment]:
    held, found = {position.symbol: position for position in holdings.positions}, []
    for symbol, qty in changes.items():
        id = f"{reason}:{symbol}:{holdings.as_of.isoformat()}"
        adjustment = Adjustment(
            id=id, at=holdings.as_of, reason=reason, symbol=symbol, qty=qty, currency=holdings.currency
        )
        if position := held.get(symbol):
            price = (position.avg_cost if position.qty == qty else None) or position.price
            adjustment = adjustment.but(is_margined=position.is_margined).but(
                price=price, currency=position.currency, multiplier=position.multiplier, fx=position.fx
            )
        found.append(adjustment)
    return found
