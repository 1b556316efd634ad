"""Cover is the part of a position that working stops would close.

These rules say how much there is, and what loses it.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from alice_uta.core.holdings import Position
from alice_uta.core.instruments import ZERO
from alice_uta.core.orders import Order, Terms
from gateway.api.values import plain

Working = Mapping[str, Order]  # by order id


class Stop(NamedTuple):
    terms: Terms
    qty: Decimal


@dataclass(frozen=True)
class Cover:
    """One position, whose size `held` is negative when short, and the stops that protect it."""

    held: Decimal
    stops: tuple[Stop, ...]

    @classmethod
    def of(cls, symbol: str, held: Decimal, working: Working, liquidation_price: Decimal | None = None) -> "Cover":
        exits = (each for each in working.values() if each.terms.symbol == symbol and each.terms.sign * held < 0)
        largest: dict[str, Stop] = {}  # of each group, since only one of a group can fill
        for order in exits:
            if would_stop(order.terms, liquidation_price):
                stop = Stop(order.terms, live_qty(order, working, held))
                largest[order.group] = max(stop, largest.get(order.group, stop), key=lambda each: each.qty)
        return cls(held, tuple(largest.values()))

    @classmethod
    def of_position(cls, position: Position, working: Working) -> "Cover":
        return cls.of(position.symbol, position.qty, working, position.liquidation_price)

    @property
    def covered(self) -> Decimal:
        return self.covered_like(None)

    @property
    def uncovered(self) -> Decimal:
        return abs(self.held) - self.covered

    def covered_like(self, other: Terms | None) -> Decimal:
        """How much is covered by stops that are as good as this one, or with None by any."""
        sizes = (stop.qty for stop in self.stops if other is None or is_as_good(stop.terms, other))
        return min(sum(sizes, ZERO), abs(self.held))


class Loss(NamedTuple):
    """`bare` units have lost their stop. `weakened` counts those, and the ones that are left with a worse stop."""

    symbol: str
    bare: Decimal
    weakened: Decimal

    def __str__(self) -> str:
        if self.bare:
            return f"{plain(self.bare)} {self.symbol} left without a stop"
        return f"the stop of {plain(self.weakened)} {self.symbol} moved away from the price, or made weaker"


def loss(symbol: str, before: Cover, after: Cover, sold: Decimal = ZERO) -> Loss | None:
    """The cover that went other than with its shares. `sold` is what is known to be sold, if `after` lags."""
    if before.held * after.held <= 0:
        return None
    sold = max(abs(before.held) - abs(after.held), sold)
    likes = (None, *(stop.terms for stop in before.stops))
    lost = [max(before.covered_like(like) - sold - after.covered_like(like), ZERO) for like in likes]
    return Loss(symbol, lost[0], max(lost)) if any(lost) else None


def would_stop(terms: Terms, liquidation_price: Decimal | None) -> bool:
    """Not a stop whose limit is out of reach once it triggers, nor one that liquidation would come before."""
    stop = terms.stop_price
    if not stop:
        return terms.is_stop
    can_fill = not terms.limit_price or terms.sign * (terms.limit_price - stop) >= 0
    return can_fill and not (liquidation_price and terms.sign * (stop - liquidation_price) >= 0)


def is_as_good(stop: Terms, other: Terms) -> bool:
    """As near the price, as long-lived and as sure to fill. A trailing stop compares only with another."""
    if (stop.tif != "gtc" and other.tif == "gtc") or (stop.limit_price and not other.limit_price):
        return False
    if stop.trail_percent and other.trail_percent:
        return stop.trail_percent <= other.trail_percent
    return bool(stop.stop_price and other.stop_price and stop.sign * (other.stop_price - stop.stop_price) >= 0)


def live_qty(order: Order, working: Working, held: Decimal) -> Decimal:
    """What an exit could close now. A leg waits for its entry's fills, and one with no size is for all that is held."""
    qty = order.remaining or (abs(held) if order.terms.reduce_only else ZERO)
    entry = working.get(order.parent_id or "")
    return min(qty, entry.filled_qty) if entry and entry.terms.side != order.terms.side else qty


def linked_to(order: Order, working: Working) -> list[Order]:
    """The other working orders of its bracket or pair."""
    others = (each for each in working.values() if each.order_id != order.order_id)
    return [each for each in others if order.group in (each.order_id, each.parent_id)]


def room_for(exits: Iterable[Order], left: Decimal) -> Iterator[tuple[Order, Decimal]]:
    """Share what is left of a position among its exits, stops first. Gives those that are too large, and their share.

    Linked exits count once. One that the venue holds to the position may stay as it is while any of that is left.
    """
    shares: dict[str, Decimal] = {}
    for order in sorted(exits, key=lambda order: not order.terms.is_stop):
        if left > 0 and order.terms.reduce_only:
            continue
        remaining = order.remaining or ZERO
        share = shares.setdefault(order.group, min(remaining, max(left - sum(shares.values()), ZERO)))
        if share < remaining or not share:
            yield order, share
