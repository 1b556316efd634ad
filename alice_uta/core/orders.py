"""An order: what was asked for, and what the broker says became of it."""

from datetime import datetime
from decimal import Decimal
from typing import Literal

from pydantic import Field

from alice_uta.core.prices import ZERO, Quote
from gateway.api.values import Number, Value, plain
from traderhub.market.instruments import TimeInForce

Side = Literal["buy", "sell"]
OrderType = Literal["market", "limit", "stop", "stop-limit", "trailing"]
OrderStatus = Literal["submitted", "partial", "filled", "cancelled", "expired", "rejected"]

WORKING: frozenset[OrderStatus] = frozenset({"submitted", "partial"})

# What a later report may say. Venues do report a fill, or a live order, after a cancellation or a rejection.
_ANY: frozenset[OrderStatus] = WORKING | {"filled", "cancelled", "expired", "rejected"}
TRANSITIONS: dict[OrderStatus, frozenset[OrderStatus]] = {
    "submitted": _ANY,
    "partial": _ANY - {"submitted"},
    "filled": frozenset({"filled"}),
    "cancelled": _ANY - {"rejected"},
    "expired": _ANY - {"rejected"},
    "rejected": _ANY,
}


class Terms(Value):
    """One of `qty` and `notional` is set. The prices that are set decide the type."""

    symbol: str
    side: Side
    qty: Number | None = None
    notional: Number | None = None
    limit_price: Number | None = None
    stop_price: Number | None = None
    trail_percent: Number | None = None
    tif: TimeInForce
    take_profit: Number | None = None
    stop_loss: Number | None = None
    reduce_only: bool = False  # the venue itself holds it to the position
    extended_hours: bool = False
    takes_profit: bool = False  # its `stop_price` triggers on a move in its favour, as some made at a broker do

    @property
    def type(self) -> OrderType:
        if self.trail_percent:
            return "trailing"
        if self.stop_price:
            return "stop-limit" if self.limit_price else "stop"
        return "limit" if self.limit_price else "market"

    @property
    def has_trigger(self) -> bool:
        return bool(self.stop_price or self.trail_percent)

    @property
    def is_stop(self) -> bool:
        return self.has_trigger and not self.takes_profit

    @property
    def prices(self) -> list[Decimal]:
        return [each for each in (self.limit_price, self.stop_price, self.take_profit, self.stop_loss) if each]

    @property
    def sign(self) -> int:
        return 1 if self.side == "buy" else -1

    def size(self, quote: Quote) -> Decimal:
        """The quantity, or what the notional buys at this quote."""
        return self.qty if self.qty is not None else (self.notional or ZERO) / (quote.price * quote.multiplier)

    def legs(self, qty: Decimal) -> list["Terms"]:
        """The exits that a fill of `qty` opens, the stop first."""
        side: Side = "sell" if self.side == "buy" else "buy"
        prices = {"stop_price": self.stop_loss, "limit_price": self.take_profit}
        return [
            Terms(symbol=self.symbol, side=side, qty=qty, tif="gtc", reduce_only=True).but(**{name: price})
            for name, price in prices.items()
            if price
        ]

    def __str__(self) -> str:
        size = plain(self.qty) if self.qty is not None else f"{plain(self.notional or ZERO)} worth of"
        prices = {"trigger" if self.takes_profit else "stop": self.stop_price, "limit": self.limit_price}
        how = [f"{name} {plain(price)}" for name, price in prices.items() if price]
        how += [f"trailing {plain(self.trail_percent)}%"] if self.trail_percent else []
        words = [self.side, size, self.symbol, *(how or ["at market"])]
        words += [self.tif] if how or self.tif != "day" else []
        legs = {"take profit": self.take_profit, "stop loss": self.stop_loss}
        extras = [f"{name} {plain(price)}" for name, price in legs.items() if price]
        return ", ".join([" ".join(words), *extras, *(["extended hours"] if self.extended_hours else [])])


class Order(Value):
    """`filled_qty` and `avg_price` are totals.

    Orders with one `parent_id` are linked: the fill of one cancels the others. It is the id of their entry or, for
    a pair that has none, a name of their own.
    """

    order_id: str
    client_id: str | None = None
    terms: Terms
    status: OrderStatus
    filled_qty: Number = ZERO
    avg_price: Number | None = None
    parent_id: str | None = None
    replaces: str | None = None  # where an amendment gives a new id
    replaced_by: str | None = None  # by an amendment, or by the order that a triggered stop becomes
    reason: str | None = None
    placed_at: datetime
    legs: tuple["Order", ...] = Field(default=(), exclude=True)  # where the broker lists them with their entry

    @property
    def is_working(self) -> bool:
        return self.status in WORKING

    @property
    def remaining(self) -> Decimal | None:
        return None if self.terms.qty is None else self.terms.qty - self.filled_qty

    @property
    def group(self) -> str:
        """Shared by the orders of which only one can fill."""
        return self.parent_id or self.order_id

    @property
    def outran_its_cancel(self) -> bool:
        """It has filled, or goes on as another order, as a triggered stop may."""
        return self.status == "filled" or self.replaced_by is not None

    def may_become(self, report: "Order") -> bool:
        """False for a report that is older than what is known."""
        return report.filled_qty >= self.filled_qty and report.status in TRANSITIONS[self.status]
