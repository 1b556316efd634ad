"""An account at one moment, and what a list of operations would make of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from alice_uta.core.commits import Operation
from alice_uta.core.cover import Cover, Working, linked_to
from alice_uta.core.holdings import Holdings
from alice_uta.core.orders import Order
from alice_uta.core.prices import ZERO, Quote
from gateway.api.values import plain
from traderhub.market.money import has_subunit


@dataclass(frozen=True)
class AccountState:
    """`quotes` lacks any symbol whose price could not be had.

    With `cancels_together`, the venue cancels an order's whole bracket or pair along with it.
    """

    holdings: Holdings
    working: Mapping[str, Order]
    quotes: Mapping[str, Quote]
    cancels_together: bool = False

    @cached_property
    def next_to_fill(self) -> list[Order]:
        """In a replay, the market orders that wait for the next open. They fill before any that is placed now."""
        at_market = (each for each in self.working.values() if each.terms.type == "market")
        return [each for each in at_market if (quote := self.quotes.get(each.terms.symbol)) and quote.fills_next_bar]

    def falling_with(self, order: Order) -> list[Order]:
        """The other orders that a cancel of this one takes with it."""
        return linked_to(order, self.working) if self.cancels_together else []

    def cover(self, symbol: str) -> Cover:
        return self.cover_with(symbol, self.holdings.qty(symbol), self.working)

    def cover_with(self, symbol: str, held: Decimal, working: Working) -> Cover:
        """As it would be with this position and these orders."""
        return Cover.of(symbol, held, working, self.holdings.position(symbol))

    def heading_for(self, symbol: str) -> Decimal:
        """The position once its working market and limit orders have filled."""
        orders = (each for each in self.working.values() if each.terms.symbol == symbol and is_meant_to_fill(each))
        return sum((each.terms.sign * (each.remaining or ZERO) for each in orders), self.holdings.qty(symbol))


def is_meant_to_fill(order: Order) -> bool:
    """As opposed to a stop or a linked exit, which stands guard over a position."""
    return not (order.terms.is_stop or order.parent_id)


def in_wrong_unit(prices: Iterable[Decimal], quote: Quote | None) -> str | None:
    """Where a market quotes in pence or cents, a price that is so far above its own was meant in those."""
    if not (quote and has_subunit(quote.currency) and (high := max(prices, default=ZERO)) >= 20 * quote.price):
        return None
    market = f"{quote.symbol} is at {plain(quote.price)} {quote.currency}"
    return f"{plain(high)} looks like pence or cents, since {market}; prices are in whole {quote.currency}"


def conflicts(state: AccountState, operations: Sequence[Operation]) -> Iterator[str]:
    """Ways in which the account no longer is, or never was, as the operations assume."""
    held = {operation.symbol: state.holdings.qty(operation.symbol) for operation in operations}
    touched = set()
    for operation in operations:
        terms, order = operation.terms, state.working.get(operation.order_id or "")
        if operation.order_id:
            if not order:
                yield f"order {operation.order_id} is no longer working"
            elif order.order_id in touched:
                yield f"order {order.order_id} is changed twice in one commit"
            elif operation.kind == "modify" and order.terms != operation.before:
                yield f"order {order.order_id} has changed since this was staged; it is now: {order.terms}"
            elif operation.kind == "modify" and terms.qty is not None and terms.qty <= order.filled_qty:
                yield f"order {order.order_id} has filled {plain(order.filled_qty)} already"
            touched.add(operation.order_id)
        elif operation.assumes is not None and (now := state.heading_for(terms.symbol)) != operation.assumes:
            yield f"this rebalance started from {plain(operation.assumes)} {terms.symbol}, and that is now {plain(now)}"
        elif terms.qty is not None:
            closable = max(-terms.sign * held[terms.symbol], ZERO)
            if operation.kind == "close" and terms.qty > closable:
                yield f"cannot close {plain(terms.qty)} {terms.symbol}: the position is {plain(held[terms.symbol])}"
            if terms.type == "market":
                held[terms.symbol] += terms.sign * min(terms.qty, closable)
