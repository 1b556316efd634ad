"""An account at one moment, and what a list of operations would make of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from alice_uta.core.commits import Operation
from alice_uta.core.holdings import Holdings
from alice_uta.core.instruments import ZERO, Quote
from alice_uta.core.orders import Order, Terms
from gateway.api.values import plain


@dataclass(frozen=True)
class Situation:
    """`quotes` lacks any symbol whose price could not be had."""

    holdings: Holdings
    working: Mapping[str, Order]
    quotes: Mapping[str, Quote]


@dataclass(frozen=True)
class Change:
    """To one position. A value is None where there is no price."""

    symbol: str
    qty_before: Decimal
    qty_after: Decimal
    value_before: Decimal | None
    value_after: Decimal | None


@dataclass(frozen=True)
class Preview:
    """As if every order filled in full, before fees: at the market, or at its own price if it must wait for that.

    Stops and targets that only stand guard over a position are taken to go on waiting.
    """

    cash_after: Decimal | None
    changes: list[Change]
    values: list[Decimal | None]  # of each operation


def preview(situation: Situation, operations: Sequence[Operation]) -> Preview:
    holdings = situation.holdings
    cash: Decimal | None = holdings.cash
    before = {position.symbol: position.value for position in holdings.positions}
    after = {position.symbol: position.qty for position in holdings.positions}
    values: list[Decimal | None] = []
    for operation in operations:
        terms, quote = operation.terms, situation.quotes.get(operation.symbol)
        if operation.kind == "cancel":
            values.append(None)
            continue
        amended = situation.working.get(operation.order_id or "")
        qty = (terms.size(quote) if quote else terms.qty or ZERO) - (amended.filled_qty if amended else ZERO)
        held = after.setdefault(terms.symbol, ZERO)
        values.append(value := quote.value(qty, _likely_price(operation, quote)) if quote else None)
        if not (quote and qty <= -terms.sign * held and _stands_guard(terms, quote)):
            after[terms.symbol] = held + terms.sign * qty
            cash = None if cash is None or value is None else cash - terms.sign * value

    def change(symbol: str, qty: Decimal) -> Change:
        quote, was = situation.quotes.get(symbol), before.get(symbol, ZERO)
        untouched = qty == holdings.qty(symbol)
        return Change(symbol, holdings.qty(symbol), qty, was, was if untouched else quote.value(qty) if quote else None)

    touched = {operation.symbol for operation in operations}
    changes = sorted((change(*item) for item in after.items()), key=lambda one: one.symbol not in touched)
    return Preview(cash, changes, values)


def _stands_guard(terms: Terms, quote: Quote) -> bool:
    if terms.stop_price:
        return terms.sign * (terms.stop_price - quote.price) > 0
    is_target = terms.reduce_only and terms.limit_price and terms.sign * (quote.price - terms.limit_price) > 0
    return bool(is_target or terms.trail_percent)


def _likely_price(operation: Operation, quote: Quote) -> Decimal:
    terms = operation.terms
    if terms.type == "limit" and terms.limit_price:
        return (min if terms.side == "buy" else max)(terms.limit_price, quote.price)
    return terms.limit_price or (max if terms.side == "buy" else min)(terms.stop_price or quote.price, quote.price)


def conflicts(situation: Situation, operations: Sequence[Operation]) -> Iterator[str]:
    """Ways in which the account no longer is, or never was, as the operations assume."""
    held = {operation.symbol: situation.holdings.qty(operation.symbol) for operation in operations}
    touched = set()
    for operation in operations:
        terms, order = operation.terms, situation.working.get(operation.order_id or "")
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
        elif terms.qty is not None:
            closable = max(-terms.sign * held[terms.symbol], ZERO)
            if operation.kind == "close" and terms.qty > closable:
                yield f"cannot close {plain(terms.qty)} {terms.symbol}: the position is {plain(held[terms.symbol])}"
            if terms.type == "market":
                held[terms.symbol] += terms.sign * min(terms.qty, closable)
