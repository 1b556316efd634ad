"""What a list of operations would make of an account's cash, positions and cover."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from alice_uta.core.account_state import AccountState
from alice_uta.core.commits import Operation
from alice_uta.core.cover import Loss, loss
from alice_uta.core.orders import Order, Terms
from alice_uta.core.prices import ZERO, Quote


@dataclass(frozen=True)
class Change:
    """To one position. An exposure is None where there is no price."""

    symbol: str
    qty_before: Decimal
    qty_after: Decimal
    exposure_before: Decimal | None
    exposure_after: Decimal | None
    covered_before: Decimal
    covered_after: Decimal


@dataclass(frozen=True)
class Preview:
    """As if every order filled in full, before fees: at the market, or at its own price if it must wait for that.

    Stops and targets that only stand guard over a position are taken to go on waiting.
    """

    cash_after: Decimal | None
    changes: list[Change]


def preview(state: AccountState, operations: Sequence[Operation]) -> Preview:
    holdings = state.holdings
    cash: Decimal | None = holdings.cash
    after = {position.symbol: position.qty for position in holdings.positions}
    filling = set()
    for index, operation in enumerate(operations):
        terms, quote, qty = operation.terms, state.quotes.get(operation.symbol), size_of(state, operation)
        held = after.setdefault(terms.symbol, ZERO)
        if operation.kind != "cancel" and not (quote and qty <= -terms.sign * held and stands_guard(terms, quote)):
            after[terms.symbol], paid = held + terms.sign * qty, _paid(state, operation, held)
            cash = None if cash is None or paid is None else cash - paid
            filling.add(index)
    working = _working_after(state, operations, filling)

    def change(symbol: str, qty: Decimal) -> Change:
        quote, position = state.quotes.get(symbol), holdings.position(symbol)
        was = position.exposure if position else ZERO
        becomes = was if qty == holdings.qty(symbol) else quote.exposure(qty) if quote else None
        cover = state.cover_with(symbol, qty, working)
        return Change(symbol, holdings.qty(symbol), qty, was, becomes, state.cover(symbol).covered, cover.covered)

    touched = {operation.symbol for operation in operations}
    changes = (change(symbol, qty) for symbol, qty in after.items() if qty or symbol in touched)
    return Preview(cash, sorted(changes, key=lambda one: one.symbol not in touched))


def cover_losses(state: AccountState, operations: Sequence[Operation]) -> list[Loss]:
    """The cover that these would remove, shrink or move away, other than along with a sale at the market."""
    if not (changed := dict.fromkeys(each.symbol for each in operations if each.order_id)):
        return []
    at_market = {index for index, each in enumerate(operations) if is_at_market(each)}
    working, found = _working_after(state, operations, at_market), []
    for symbol in changed:
        after = state.cover_with(symbol, held_after(state, operations, symbol), working)
        found.append(loss(symbol, state.cover(symbol), after))
    return [each for each in found if each]


def held_after(state: AccountState, operations: Sequence[Operation], symbol: str) -> Decimal:
    """The position once the market orders among these have filled."""
    trades = (each for each in operations if each.symbol == symbol and is_at_market(each))
    return sum((each.terms.sign * size_of(state, each) for each in trades), state.holdings.qty(symbol))


def shortfalls(state: AccountState, operations: Sequence[Operation]) -> Iterator[tuple[Operation, Decimal, Decimal]]:
    """Each order that buying power would not pay for when its turn comes, with what it needs and what there is.

    What margin a future or a written option takes is left to the venue.
    """
    power = state.holdings.buying_power
    held = {position.symbol: position.qty for position in state.holdings.positions}
    for operation in operations:
        terms, quote, qty = operation.terms, state.quotes.get(operation.symbol), size_of(state, operation)
        if not quote:
            continue
        before = held.get(terms.symbol, ZERO)
        if replaced := state.working.get(operation.order_id or ""):
            power += _outlay(replaced.terms, replaced.remaining or ZERO, before, quote)
        if operation.kind == "cancel":
            continue
        if is_at_market(operation):
            position = state.holdings.position(terms.symbol)
            power += quote.value(min(qty, max(-terms.sign * before, ZERO))) / ((position and position.leverage) or 1)
            held[terms.symbol] = before + terms.sign * qty
        needed = _outlay(terms, qty, before, quote)
        is_growing = not replaced or needed > _outlay(replaced.terms, replaced.remaining or ZERO, before, quote)
        if needed and is_growing and round(needed, 2) > round(power, 2):
            yield operation, needed, max(power, ZERO)
        power -= needed


def is_at_market(operation: Operation) -> bool:
    return operation.terms.type == "market" and not operation.order_id


def size_of(state: AccountState, operation: Operation) -> Decimal:
    """How much the operation's order has yet to trade."""
    terms, quote = operation.terms, state.quotes.get(operation.symbol)
    amended = state.working.get(operation.order_id or "")
    return (terms.size(quote) if quote else terms.qty or ZERO) - (amended.filled_qty if amended else ZERO)


def value_of(state: AccountState, operation: Operation) -> Decimal | None:
    """At the price at which it is likely to fill. None for a cancel, or with no price."""
    quote = state.quotes.get(operation.symbol)
    if not quote or operation.kind == "cancel":
        return None
    return quote.value(size_of(state, operation), _likely_price(operation.terms, quote))


def stands_guard(terms: Terms, quote: Quote) -> bool:
    if terms.stop_price:
        return terms.sign * (terms.stop_price - quote.price) > 0
    is_target = terms.reduce_only and terms.limit_price and terms.sign * (quote.price - terms.limit_price) > 0
    return bool(is_target or terms.trail_percent)


def _paid(state: AccountState, operation: Operation, held: Decimal) -> Decimal | None:
    """The cash that a fill takes. A perpetual settles its gain or loss when it closes, and a future does so daily."""
    terms, quote, value = operation.terms, state.quotes.get(operation.symbol), value_of(state, operation)
    if not quote or value is None:
        return None
    if not quote.is_margined:
        return terms.sign * value
    position, closed = state.holdings.position(terms.symbol), min(size_of(state, operation), -terms.sign * held)
    if closed <= 0 or not position or position.asset_class != "perpetual":
        return ZERO
    return position.avg_cost and terms.sign * quote.value(closed, _likely_price(terms, quote) - position.avg_cost)


def _outlay(terms: Terms, qty: Decimal, held: Decimal, quote: Quote) -> Decimal:
    opening = qty - max(-terms.sign * held, ZERO)
    if opening <= 0 or terms.reduce_only or quote.is_margined or (quote.option and terms.side == "sell"):
        return ZERO
    return quote.value(opening, terms.limit_price or terms.stop_price)


def _likely_price(terms: Terms, quote: Quote) -> Decimal:
    if terms.type == "limit" and terms.limit_price:
        return (min if terms.side == "buy" else max)(terms.limit_price, quote.price)
    return terms.limit_price or (max if terms.side == "buy" else min)(terms.stop_price or quote.price, quote.price)


def _working_after(state: AccountState, operations: Sequence[Operation], filling: set[int]) -> dict[str, Order]:
    """The orders that would then work, if the operations at these places fill and the rest wait."""
    working = dict(state.working)

    def begin(name: str, terms: Terms, parent_id: str | None = None) -> None:
        facts = {"status": "submitted", "placed_at": state.holdings.as_of, "parent_id": parent_id}
        working[name] = Order.model_validate({"order_id": name, "terms": terms, **facts})

    for index, operation in enumerate(operations):
        target, name = working.pop(operation.order_id or "", None), f"operation {index + 1}"
        if operation.kind == "cancel":
            for other in state.falling_with(target) if target else ():
                working.pop(other.order_id, None)
        elif operation.order_id:
            working |= {target.order_id: target.but(terms=operation.terms)} if target and index not in filling else {}
        elif index in filling:
            for leg in operation.terms.legs(size_of(state, operation)):
                begin(f"the {leg.type} leg of {name}", leg, name)
        else:
            begin(name, operation.terms.but(qty=size_of(state, operation)))
    return working
