"""The most that an account could be exposed to after each operation, whichever of its orders fill.

An order that may never fill adds to its own side and offsets nothing. A market order is taken as done, and so an
operation that counts on one has to wait for its fill.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from alice_uta.core.account_state import AccountState
from alice_uta.core.commits import Operation
from alice_uta.core.cover import Working
from alice_uta.core.orders import Order, Terms
from alice_uta.core.prices import HUNDRED, ZERO, Quote


@dataclass(frozen=True)
class Step:
    """The worst case just after one operation. An amount is None where a price that it needs is missing."""

    index: int
    operation: Operation
    quote: Quote | None
    adds_risk: bool
    value: Decimal | None  # what the order itself puts at stake
    position: Decimal | None  # in its symbol, on its side
    short_qty: Decimal
    gross: Decimal | None
    twin: str | None  # an order or earlier operation with the same terms
    shrinks_position: bool
    # With the other stops, or the other targets, it closes no more than is held. None if that takes a fill to come.
    is_exit: bool | None


@dataclass(frozen=True)
class _Claim:
    """What is left of a working order."""

    name: str
    terms: Terms
    qty: Decimal
    group: str  # of which only one can fill


def steps(state: AccountState, operations: Sequence[Operation]) -> Iterator[Step]:
    account = _Account(state)
    for index, operation in enumerate(operations):
        yield account.take(index, operation)


def awaited(taken: Sequence[Step]) -> set[int]:
    """The market orders that a later operation counts on."""

    def counts_on(later: Step, step: Step) -> bool:
        mine, theirs = step.operation.terms, later.operation.terms
        undoes = later.operation.kind != "cancel" and theirs.symbol == mine.symbol and theirs.side != mine.side
        return undoes or (step.shrinks_position and later.adds_risk)

    at_market = (step for step in taken if step.operation.terms.type == "market" and not step.operation.order_id)
    return {step.index for step in at_market if any(counts_on(later, step) for later in taken[step.index + 1 :])}


def entries(held: Mapping[str, Decimal], working: Working) -> list[Order]:
    """The working orders that could add to a position. Exits share the holding between them, stops first."""
    left, shared, found = dict(held), set(), []
    for order in sorted(working.values(), key=lambda order: not order.terms.is_stop):
        terms, remaining, parent = order.terms, order.remaining or ZERO, working.get(order.parent_id or "")
        is_leg = parent is not None and parent.terms.side != terms.side
        if terms.reduce_only or is_leg or (order.group, terms.side) in shared:
            continue
        if ZERO < remaining <= -terms.sign * left.get(terms.symbol, ZERO):
            left[terms.symbol] += terms.sign * remaining
            shared.add((order.group, terms.side))
        else:
            found.append(order)
    return found


def _worst_price(terms: Terms, quote: Quote) -> Decimal:
    if terms.side == "buy" and terms.limit_price:
        return terms.limit_price
    trailed = quote.price * (1 + terms.sign * (terms.trail_percent or ZERO) / HUNDRED)
    return max(quote.price, trailed, quote.ask or ZERO, terms.limit_price or ZERO, terms.stop_price or ZERO)


def _at_stake(claim: _Claim, held: Decimal, quote: Quote) -> Decimal:
    terms, price = claim.terms, _worst_price(claim.terms, quote)
    closing = claim.qty if terms.reduce_only else min(claim.qty, max(-terms.sign * held, ZERO))
    return quote.value(closing, price) + abs(quote.exposure(terms.sign * (claim.qty - closing), price))


class _Account:
    def __init__(self, state: AccountState) -> None:
        self._state = state
        positions = state.holdings.positions
        self._held = {position.symbol: state.holdings.qty(position.symbol) for position in positions}
        self._claims: dict[str, dict[str, _Claim]] = {}
        for order in state.working.values():
            parent = state.working.get(order.parent_id or "")
            if order in state.next_to_fill:
                self._trade(order.terms, order.remaining or ZERO)
            elif not parent or parent.filled_qty:  # a leg is held until its entry fills
                self._claim(order.order_id, order.terms, order.filled_qty, order.parent_id)
        self._gross = {symbol: self._larger_side(symbol) for symbol in {*self._held, *self._claims}}

    def take(self, index: int, operation: Operation) -> Step:
        terms, symbol = operation.terms, operation.symbol
        quote, order = self._state.quotes.get(symbol), self._state.working.get(operation.order_id or "")
        if order in self._state.next_to_fill and order:
            self._trade(order.terms, -(order.remaining or ZERO))
        claims, held = self._claims.setdefault(symbol, {}), self._held.get(symbol, ZERO)
        replaced = claims.pop(operation.order_id or "", None)
        twin = claim = None
        waiting = (each.order_id for each in self._state.next_to_fill if each != order and _same(each.terms, terms))
        if operation.kind != "cancel":
            twin = next((other.name for other in claims.values() if _same(other.terms, terms)), next(waiting, None))
            name = operation.order_id or f"operation {index + 1}"
            claim = self._claim(name, terms, order.filled_qty if order else ZERO, order.parent_id if order else None)
            if terms.type == "market" and (not order or order in self._state.next_to_fill):
                del claims[name]
                self._trade(terms, claim.qty)
                for leg in terms.legs(claim.qty):
                    self._claim(f"the {leg.type} leg of {name}", leg, ZERO, name)
        self._gross[symbol] = self._larger_side(symbol)
        amounts = list(self._gross.values())
        return Step(
            index=index,
            operation=operation,
            quote=quote,
            adds_risk=claim is not None and self._adds_risk(claim, replaced, quote),
            value=_at_stake(claim, held, quote) if claim and quote else None,
            position=self._exposure(symbol, terms.sign),
            short_qty=self._reach(symbol, -1),
            gross=None if None in amounts else sum(filter(None, amounts), ZERO),
            twin=twin,
            shrinks_position=terms.sign * held < 0,
            is_exit=claim is not None and self._is_exit(claim, -terms.sign * held),
        )

    def _trade(self, terms: Terms, qty: Decimal) -> None:
        self._held[terms.symbol] = self._held.get(terms.symbol, ZERO) + terms.sign * qty

    def _claim(self, name: str, terms: Terms, filled: Decimal, parent_id: str | None) -> _Claim:
        quote = self._state.quotes.get(terms.symbol)
        qty = (terms.size(quote) if quote else terms.qty or ZERO) - filled
        claim = self._claims.setdefault(terms.symbol, {})[name] = _Claim(name, terms, qty, parent_id or name)
        return claim

    def _adds_risk(self, claim: _Claim, replaced: _Claim | None, quote: Quote | None) -> bool:
        terms = claim.terms
        if replaced and claim.qty <= replaced.qty:
            if terms.but(qty=None) == replaced.terms.but(qty=None) or claim.group != claim.name:
                return False
            if (
                quote
                and terms.side == "buy"
                and terms.type == "limit"
                and _worst_price(terms, quote) <= _worst_price(replaced.terms, quote)
            ):
                return False
        if terms.reduce_only and terms.type != "market":
            return False
        unsized = terms.qty is None and quote is None
        return unsized or self._reach(terms.symbol, terms.sign, count_exits=terms.type != "market") > 0

    def _is_exit(self, claim: _Claim, closable: Decimal) -> bool | None:
        terms, size = claim.terms, self._like(claim)
        if size <= closable:
            return True
        return None if terms.reduce_only or size <= self._reach(terms.symbol, -terms.sign) else False

    def _like(self, claim: _Claim) -> Decimal:
        """Its size with that of the plain orders on its side that are stops if it is one, and otherwise are not."""
        others = (each for each in self._side(claim.terms.symbol, claim.terms.sign) if each.group != claim.group)
        alike = (each for each in others if each.terms.is_stop == claim.terms.is_stop and not each.terms.reduce_only)
        return sum((each.qty for each in alike), claim.qty)

    def _side(self, symbol: str, sign: int) -> list[_Claim]:
        """The largest claim of each group."""
        claims = (claim for claim in self._claims.get(symbol, {}).values() if claim.terms.sign == sign)
        return list({claim.group: claim for claim in sorted(claims, key=lambda claim: claim.qty)}.values())

    def _reach(self, symbol: str, sign: int, *, count_exits: bool = True) -> Decimal:
        """How long (1) or short (-1) the position could become. Reduce-only orders can use the holding up first."""
        own, claims = sign * self._held.get(symbol, ZERO), self._side(symbol, sign)
        if own < 0 and count_exits:
            own = min(own + sum((claim.qty for claim in claims if claim.terms.reduce_only), ZERO), ZERO)
        return max(own + sum((claim.qty for claim in claims if not claim.terms.reduce_only), ZERO), ZERO)

    def _exposure(self, symbol: str, sign: int) -> Decimal | None:
        reach, quote = self._reach(symbol, sign), self._state.quotes.get(symbol)
        claims = [claim for claim in self._side(symbol, sign) if not claim.terms.reduce_only]
        if not quote:
            if claims:
                return None
            position = self._state.holdings.position(symbol)
            exposure = position.exposure if position else None
            return reach and (abs(exposure / position.qty) * reach if position and exposure is not None else None)
        own = sign * self._held.get(symbol, ZERO)
        parts = [(own, quote.price), *((claim.qty, _worst_price(claim.terms, quote)) for claim in claims)]
        if own < 0:
            parts = [(reach, max((price for _, price in parts[1:]), default=ZERO))]
        return sum((abs(quote.exposure(sign * qty, price)) for qty, price in parts), ZERO)

    def _larger_side(self, symbol: str) -> Decimal | None:
        long, short = self._exposure(symbol, 1), self._exposure(symbol, -1)
        return None if long is None or short is None else max(long, short)


def _same(one: Terms, other: Terms) -> bool:
    deciding = ("side", "qty", "limit_price", "stop_price", "trail_percent")
    if one.notional and one.notional == other.notional:
        deciding = ("side", "notional", "limit_price", "stop_price", "trail_percent")
    return all(getattr(one, name) == getattr(other, name) for name in deciding) and bool(
        one.qty or "notional" in deciding
    )
