"""What can be traded, and at what price."""

from datetime import datetime
from decimal import ROUND_DOWN, Decimal
from typing import Literal

from gateway.api.values import Number, Value

Mode = Literal["sim", "paper", "live"]
AssetClass = Literal["equity", "etf", "crypto", "perpetual", "future", "option", "currency", "other"]
TimeInForce = Literal["day", "gtc", "ioc", "fok"]

ZERO, ONE, HUNDRED = Decimal(0), Decimal(1), Decimal(100)


class Instrument(Value):
    """`symbol` is the account's one spelling. A unit of quantity is worth `multiplier` times the price."""

    symbol: str
    name: str | None = None
    asset_class: AssetClass = "equity"
    currency: str = "USD"
    multiplier: Number = ONE
    qty_step: Number = ONE
    price_step: Number | None = None
    price_steps_below: tuple[tuple[Number, Number], ...] = ()  # rising: below this price, that step applies
    min_qty: Number | None = None
    min_value: Number | None = None
    default_tif: TimeInForce = "day"

    def step_at(self, price: Decimal) -> Decimal | None:
        return next((step for edge, step in self.price_steps_below if price < edge), self.price_step)


class Quote(Value):
    """`fx` turns the instrument's currency into the account's. `as_of` is the source's own time."""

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

    def value(self, qty: Decimal, price: Decimal | None = None) -> Decimal:
        """In the account's currency."""
        return qty * (self.price if price is None else price) * self.multiplier * self.fx


class MarketClock(Value):
    now: datetime
    is_open: bool
    next_open: datetime | None = None
    next_close: datetime | None = None


def to_step(amount: Decimal, step: Decimal, rounding: str = ROUND_DOWN) -> Decimal:
    return (amount / step).to_integral_value(rounding) * step
