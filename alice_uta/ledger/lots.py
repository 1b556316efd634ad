"""Lots, closed first in, first out."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from alice_uta.core.holdings import Adjustment, Fill, Position, Split
from alice_uta.core.prices import ZERO
from gateway.api.values import Number, Value, rounded
from traderhub.market.money import Amount

OWN = ""  # stands for the account's currency, which a ledger does not name
UNKNOWN = "?"  # the currency of a gain on a holding whose cost the broker does not know
MARGINED = "~"  # the currency of a future's cost, which is never paid, so that only its gain is converted
OUTSIDE = "(outside)"  # the author of whatever no commit is behind


def in_own_currency(value: Decimal, currency: str, fx: Decimal | None) -> Amount:
    """In the account's currency, unless there was no rate."""
    return Amount(value, currency) if fx is None else Amount(value * fx, OWN)


class Decision(Value):
    """The commit behind a fill, and the day on which it was made."""

    author: str = OUTSIDE
    hash: str | None = None
    day: date


class Lot(Value):
    """`qty` and `cost` are negative when short. `cost` is that of the whole lot, in `currency`, before fees."""

    symbol: str
    opened_at: datetime
    decision: Decision
    qty: Number
    cost: Number
    currency: str
    multiplier: Number
    fx: Number | None
    fees: Number = ZERO  # in the account's currency
    is_margined: bool = False

    @classmethod
    def of(cls, move: Fill | Adjustment, decision: Decision, fees: Decimal = ZERO) -> "Lot":
        """The whole of a move, before it is matched with anything."""
        return cls(
            symbol=move.symbol,
            opened_at=move.at,
            decision=decision,
            qty=move.position_change,
            cost=move.position_change * (move.price or ZERO) * move.multiplier,
            currency=UNKNOWN if move.price is None else move.currency,
            multiplier=move.multiplier,
            fx=None if move.price is None else move.fx,
            fees=fees,
            is_margined=_is_margined(move),
        )

    @property
    def basis(self) -> Amount:
        return in_own_currency(self.cost, self.currency, self.fx)

    @property
    def carried(self) -> Amount:
        """What its gain is measured from while it is open."""
        return Amount(self.cost, MARGINED) if self.is_margined and self.currency != UNKNOWN else self.basis

    @property
    def price(self) -> Decimal | None:
        return None if self.currency == UNKNOWN else self.cost / self.qty / self.multiplier

    def divide(self, size: Decimal) -> tuple["Lot", "Lot | None"]:
        """The first `size` units and the rest, which add up to the whole exactly."""
        if size >= abs(self.qty):
            return self, None
        qty = size.copy_sign(self.qty)
        cost, fees = self.cost * qty / self.qty, self.fees * qty / self.qty
        rest = self.but(qty=self.qty - qty, cost=self.cost - cost, fees=self.fees - fees)
        return self.but(qty=qty, cost=cost, fees=fees), rest


class Closed(Value):
    """A lot or a part of one, and as much of the move that closed it."""

    lot: Lot
    by: Lot

    @property
    def realized(self) -> Amount:
        """Each end counts at its own rate. Where either had none, the gain stays in the instrument's currency.

        No cash was paid for a future, so all of its gain counts at the rate of its close.
        """
        if self.lot.is_margined and self.lot.currency != UNKNOWN:
            return in_own_currency(-self.by.cost - self.lot.cost, self.lot.currency, self.by.fx)
        if self.lot.fx is None or self.by.fx is None:
            return Amount(-self.by.cost - self.lot.cost, self.lot.currency)
        return Amount(-self.by.basis.value - self.lot.basis.value, OWN)

    @property
    def fees(self) -> Decimal:
        return self.lot.fees + self.by.fees


class Matched(NamedTuple):
    closed: list[Closed]
    remnant: Lot | None  # of the last lot that was reached
    opened: Lot | None


def match(oldest_first: Iterable[Lot], move: Lot) -> Matched:
    """A move closes lots on the other side, and what is left of it opens a new one."""
    closed: list[Closed] = []
    for lot in oldest_first:
        if lot.qty * move.qty > 0:
            break
        taken, remnant = lot.divide(abs(move.qty))
        used, unused = move.divide(abs(taken.qty))
        closed.append(Closed(lot=taken, by=used))
        if not unused:
            return Matched(closed, remnant, None)
        move = unused
    return Matched(closed, None, move)


def after_split(sizes: list[Decimal], split: Split) -> list[Decimal]:
    """The largest lot takes what rounding leaves over, so that they add up to the position."""
    restated = [rounded(size * split.ratio, 14) for size in sizes]
    if restated:
        restated[sizes.index(max(sizes, key=abs))] += split.applied_to(sum(sizes, ZERO)) - sum(restated)
    return restated


def _is_margined(move: Fill | Adjustment) -> bool:
    """Format 0.1 did not say. There, a future is an exchange's contract whose symbol has no strike."""
    if move.is_margined is not None:
        return move.is_margined
    return "@" in move.symbol and move.multiplier != 1 and not re.search(r"(^|_)[CP][_\d]", move.symbol)


def fee_of(fill: Fill) -> Amount:
    """A fee that is taken out of the coin is worth the fill's own price."""
    if fill.fee_currency == fill.currency:
        return in_own_currency(fill.fee, fill.currency, fill.fx)
    if abs(fill.position_change) != fill.qty:
        return in_own_currency(fill.fee * fill.price * fill.multiplier, fill.currency, fill.fx)
    return in_own_currency(fill.fee, fill.fee_currency, fill.fee_fx) if fill.fee else Amount(ZERO, OWN)


def gain_on(qty: Decimal, cost: Amount, position: Position | None) -> Amount | None:
    """What open lots have gained since they were `carried` at this cost. None with no price, rate or cost."""
    if not position or position.price is None or cost.currency == UNKNOWN:
        return None
    worth = qty * position.price * position.multiplier
    if cost.currency not in (OWN, MARGINED):
        return Amount(worth - cost.value, cost.currency)
    if position.fx is None:
        return None
    return Amount(
        (worth - cost.value) * position.fx if cost.currency == MARGINED else worth * position.fx - cost.value, OWN
    )
