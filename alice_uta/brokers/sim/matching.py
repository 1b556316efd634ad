"""Whether one bar fills one order, and at what price. Where a bar does not say, the worse answer is taken."""

from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from alice_uta.core.orders import Order, Terms
from alice_uta.core.prices import HUNDRED, ZERO
from gateway.api.values import Number, Value


class Candle(NamedTuple):
    """`at` is when it closed. A single price is a candle with no range."""

    at: datetime
    open: Decimal
    high: Decimal
    low: Decimal
    close: Decimal
    volume: Decimal | None = None
    began: datetime | None = None

    @classmethod
    def flat(cls, at: datetime, price: Decimal) -> "Candle":
        return cls(at, price, price, price, price)

    def best(self, sign: int) -> Decimal:
        """For a buyer (1) or a seller (-1)."""
        return self.low if sign > 0 else self.high

    def worst(self, sign: int) -> Decimal:
        return self.best(-sign)


class Resting(Value):
    """A working order, with what the venue alone knows of it."""

    order: Order
    triggered: bool = False
    closes: bool = False  # in a replay: it was placed to close what was held or about to be, and opens nothing
    extreme: Number | None = None  # the best price that a trailing order has seen
    session: date | None = None  # the day on which a day order ends, once that is known
    seen: datetime | None = None  # in a paper account, no earlier price applies to it
    expires: datetime | None = None  # and the bell at which a day order ends

    @property
    def only_reduces(self) -> bool:
        return self.closes or self.order.terms.reduce_only


class Match(NamedTuple):
    resting: Resting
    price: Decimal | None = None


def match(resting: Resting, candle: Candle, slippage_percent: Decimal) -> Match:
    terms, sign, start = resting.order.terms, resting.order.terms.sign, candle.open
    if terms.type in ("stop", "stop-limit", "trailing") and not resting.triggered:
        resting, reached = (
            _trail(resting, candle) if terms.trail_percent else (resting, _reach(terms.stop_price, sign, candle))
        )
        if reached is None:
            return Match(resting)
        resting, start = resting.but(triggered=True), reached
        if start != candle.open:  # of the prices after the trigger, only the close is known
            candle = candle._replace(low=min(start, candle.close), high=max(start, candle.close))
    taken = start * (1 + sign * slippage_percent / HUNDRED)
    if terms.limit_price is None:
        return Match(resting, taken)
    if sign * (start - terms.limit_price) <= 0:
        return Match(resting, (min if sign > 0 else max)(taken, terms.limit_price))
    return Match(resting, terms.limit_price if sign * (candle.best(sign) - terms.limit_price) <= 0 else None)


def turn(resting: Resting, candle: Candle) -> tuple[int, Decimal]:
    """In which order a bar reaches the orders that its open did not: the bad side first, and the nearest stop first.

    A trailing stop that only the close passes comes last, since the bar's best price came before it.
    """
    terms, sign = resting.order.terms, resting.order.terms.sign
    if not terms.is_stop:
        return 1, ZERO
    level = terms.stop_price or _trailing_level(terms, _extreme(resting, candle.open))
    return (0 if _reach(level, sign, candle) else 2), sign * level


def rest_of(candle: Candle, entry: Terms, price: Decimal) -> Candle:
    """What an entry's legs see of the bar that filled it: all of the bad side, and of the good only the close."""
    if entry.type == "market" or price == candle.open:
        return candle
    if entry.side == "buy":
        return candle._replace(open=price, high=max(price, candle.close))
    return candle._replace(open=price, low=min(price, candle.close))


def _reach(stop: Decimal | None, sign: int, candle: Candle) -> Decimal | None:
    """Where a stop triggers: at the open if the bar gaps through it."""
    assert stop is not None
    if sign * (candle.open - stop) >= 0:
        return candle.open
    return stop if sign * (candle.worst(sign) - stop) >= 0 else None


def _trail(resting: Resting, candle: Candle) -> tuple[Resting, Decimal | None]:
    """A bar's high may have come after its low, so it raises the stop only against the close."""
    terms, sign, extreme = resting.order.terms, resting.order.terms.sign, _extreme(resting, candle.open)
    reached = _reach(_trailing_level(terms, extreme), sign, candle)
    if reached is None:
        level = _trailing_level(terms, extreme := _extreme(resting, candle.best(sign)))
        reached = level if sign * (candle.close - level) >= 0 else None
    return (resting if extreme == resting.extreme else resting.but(extreme=extreme)), reached


def _extreme(resting: Resting, price: Decimal) -> Decimal:
    return (min if resting.order.terms.sign > 0 else max)(resting.extreme or price, price)


def _trailing_level(terms: Terms, extreme: Decimal) -> Decimal:
    return extreme * (1 + terms.sign * (terms.trail_percent or ZERO) / HUNDRED)
