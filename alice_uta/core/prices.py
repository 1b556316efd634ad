"""Prices as an account is quoted them, and the arithmetic of quantities."""

import re
from datetime import datetime
from decimal import ROUND_DOWN, Decimal
from typing import Literal

from gateway.api.values import Number, Value

Mode = Literal["sim", "paper", "live"]

ZERO, ONE, HUNDRED = Decimal(0), Decimal(1), Decimal(100)
_OCC = re.compile(r"[A-Z0-9]{1,6}\d{6}([CP])(\d{8})")


class Option(Value):
    is_call: bool
    strike: Number

    @classmethod
    def named(cls, symbol: str) -> "Option | None":
        """From an OCC symbol, such as AAPL270115C00150000. None for any other."""
        found = _OCC.fullmatch(symbol)
        return cls(is_call=found[1] == "C", strike=Decimal(found[2]) / 1000) if found else None

    def obliges(self, premium: Decimal) -> Decimal:
        """What the writer must pay or deliver for each unit. A call's share is worth at most strike plus premium."""
        return self.strike + premium if self.is_call else self.strike


class Quote(Value):
    """`fx` turns the instrument's currency into the account's. `as_of` is the source's own time.

    A future or a perpetual `is_margined`: its price is never paid, and only its gain or loss changes hands.
    """

    symbol: str
    price: Number
    bid: Number | None = None
    ask: Number | None = None
    currency: str = "USD"
    multiplier: Number = ONE
    fx: Number = ONE
    source: str
    as_of: datetime
    stale: bool = False
    market_open: bool = True
    is_margined: bool = False
    option: Option | None = None
    fills_next_bar: bool = False  # in a replay: a market order is sure to fill, in its turn, once the clock moves

    def value(self, qty: Decimal, price: Decimal | None = None) -> Decimal:
        """In the account's currency."""
        return qty * (self.price if price is None else price) * self.multiplier * self.fx

    def exposure(self, qty: Decimal, price: Decimal | None = None) -> Decimal:
        """What a position of this signed size puts at stake. That is its value, unless it is a written option."""
        price = self.price if price is None else price
        return self.value(qty, self.option.obliges(price) if self.option and qty < 0 else price)


class MarketClock(Value):
    now: datetime
    is_open: bool
    next_open: datetime | None = None
    next_close: datetime | None = None


def to_step(amount: Decimal, step: Decimal, rounding: str = ROUND_DOWN) -> Decimal:
    return (amount / step).to_integral_value(rounding) * step
