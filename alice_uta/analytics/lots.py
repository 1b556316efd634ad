"""Lots, closed first in, first out."""

from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from alice_uta.core.holdings import Adjustment, Fill
from alice_uta.core.instruments import ZERO
from gateway.api.values import Number, Value

OWN = ""  # stands for the account's currency, which a ledger does not name
UNKNOWN = "?"  # the currency of a gain on a holding whose cost the broker does not know
OUTSIDE = "(outside)"  # the author of whatever no commit is behind


class Amount(NamedTuple):
    value: Decimal
    currency: str

    @classmethod
    def of(cls, value: Decimal, currency: str, fx: Decimal | None) -> "Amount":
        """In the account's currency, unless there was no rate."""
        return cls(value, currency) if fx is None else cls(value * fx, OWN)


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
        )

    @property
    def basis(self) -> Amount:
        return Amount.of(self.cost, self.currency, self.fx)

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
        """Each end counts at its own rate. Where either had none, the gain stays in the instrument's currency."""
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


def fee_of(fill: Fill) -> Amount:
    """A fee that is taken out of the coin is worth the fill's own price."""
    if fill.fee_currency == fill.currency:
        return Amount.of(fill.fee, fill.currency, fill.fx)
    if abs(fill.position_change) != fill.qty:
        return Amount.of(fill.fee * fill.price * fill.multiplier, fill.currency, fill.fx)
    return Amount(fill.fee, fill.fee_currency if fill.fee else OWN)
