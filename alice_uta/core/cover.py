"""Cover is the part of a position that working stops would close.

These rules say how much there is, and what loses it.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from alice_uta.core.holdings import Position
from alice_uta.core.orders import Order, Terms
from alice_uta.core.prices import ZERO
from gateway.api.values import plain

Working = Mapping[str, Order]  # by order id


class Stop(NamedTuple):
    terms: Terms
    qty: Decimal
    ids: frozenset[str] = frozenset()  # its own, and that of the order which it amended

    def is_as_good(self, other: "Stop") -> bool:
        """A new trailing stop forgets the best price that the old one saw, and so stands further away."""
        return is_as_good(self.terms, other.terms) and bool(not other.terms.trail_percent or self.ids & other.ids)


@dataclass(frozen=True)
class Cover:
    """One position, whose size `held` is negative when short, and the stops that protect it."""

    held: Decimal
    stops: tuple[Stop, ...]

    @classmethod
    def of(cls, symbol: str, held: Decimal, working: Working, position: Position | None = None) -> "Cover":
        """With the position, a stop that its price or its liquidation price puts out of play does not count."""
        exits = (each for each in working.values() if each.terms.symbol == symbol and each.terms.sign * held < 0)
        largest: dict[str, Stop] = {}  # of each group, since only one of a group can fill
        for order in exits:
            if would_stop(order.terms, position):
                stop = Stop(
                    order.terms,
                    live_qty(order, working, held),
                    frozenset({order.order_id, order.replaces or order.order_id}),
                )
                largest[order.group] = max(stop, largest.get(order.group, stop), key=lambda each: each.qty)
        return cls(held, tuple(largest.values()))

    @classmethod
    def of_position(cls, position: Position, working: Working) -> "Cover":
        return cls.of(position.symbol, position.qty, working, position)

    @property
    def covered(self) -> Decimal:
        return self.covered_like(None)

    @property
    def uncovered(self) -> Decimal:
        return abs(self.held) - self.covered

    def covered_like(self, other: Stop | None) -> Decimal:
        """How much is covered by stops that are as good as this one, or with None by any."""
        sizes = (stop.qty for stop in self.stops if other is None or stop.is_as_good(other))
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
    likes = (None, *before.stops)
    lost = [max(before.covered_like(like) - sold - after.covered_like(like), ZERO) for like in likes]
    return Loss(symbol, lost[0], max(lost)) if any(lost) else None


def would_stop(terms: Terms, position: Position | None) -> bool:
    """Not a stop whose limit is out of reach or already passed, nor one that liquidation would come before."""
    stop, limit = terms.stop_price, terms.limit_price
    if not (stop and terms.is_stop):
        return terms.is_stop
    price, liquidation = (position.price, position.liquidation_price) if position else (None, None)
    can_fill = not limit or all(terms.sign * (limit - each) >= 0 for each in (stop, price or stop))
    return can_fill and not (liquidation and terms.sign * (stop - liquidation) >= 0)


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
    """Share what is left of a position among its exits, and give those that are too large, with their share.

    The best stops are served first, and targets last. Linked exits count once. One that the venue holds to the position
    may stay as it is while any of that is left.
    """
    shares: dict[str, Decimal] = {}
    for order in sorted(exits, key=lambda order: _rank(order.terms)):
        if left > 0 and order.terms.reduce_only:
            continue
        remaining = order.remaining or ZERO
        share = shares.setdefault(order.group, min(remaining, max(left - sum(shares.values()), ZERO)))
        if share < remaining or not share:
            yield order, share


def _rank(terms: Terms) -> tuple[bool, bool, bool, Decimal]:
    """Lowest for the exit that protects best. A trailing stop's price is not known, so it comes after the fixed."""
    distance = terms.sign * terms.stop_price if terms.stop_price else Decimal("Infinity")
    return not terms.is_stop, terms.is_stop and terms.tif != "gtc", bool(terms.limit_price), distance
