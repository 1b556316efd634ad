"""Guards: pure functions of a limit and a worst case. Each returns why it refuses, or None."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Generic, TypeVar

from alice_uta.core.holdings import Holdings
from alice_uta.core.prices import HUNDRED
from alice_uta.core.worst_case import Step
from gateway.api.values import parse_duration, parse_number, plain, rounded, spell_duration

Limit = TypeVar("Limit")


@dataclass(frozen=True)
class Context:
    """What a guard knows besides the step. `symbol` is set where its rule is for one symbol."""

    holdings: Holdings
    now: datetime
    opening_equity: Decimal
    orders_today: Mapping[str, int]  # by symbol, counting this commit's earlier operations
    last_order: Mapping[str, datetime]
    symbol: str | None = None


@dataclass(frozen=True)
class Guard(Generic[Limit]):
    """`parse` reads --value, and raises ValueError to say what it takes. Exits skip a guard unless it says so.

    `is_as_strict` tells whether one limit refuses all that another does. `doubt` says why a limit must be a slip.
    """

    summary: str
    parse: Callable[[str], Limit]
    check: Callable[[Limit, Step, Context], str | None]
    checks_exits: bool = False
    is_as_strict: Callable[[Limit, Limit], bool] = operator.eq
    doubt: Callable[[Limit], str | None] = lambda _: None


def _amount(text: str) -> Decimal:
    number = parse_number(text)
    if number < 0:
        raise ValueError("it may not be negative")
    return number


def _percent(text: str) -> Decimal:
    return _amount(text.strip().removesuffix("%"))


def _amount_or_percent(text: str) -> tuple[Decimal, bool]:
    return _percent(text), text.strip().endswith("%")


def _count(text: str) -> int:
    if not text.strip().isdecimal():
        raise ValueError("write a whole number")
    return int(text)


def _switch(text: str) -> bool:
    words = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}
    if text.strip().lower() not in words:
        raise ValueError("write true or false")
    return words[text.strip().lower()]


def _pause(text: str) -> timedelta:
    return parse_duration(f"{text}s" if text.strip().isdecimal() else text)


def _symbols(text: str) -> Sequence[str]:
    if not (symbols := text.upper().replace(",", " ").split()):
        raise ValueError("write symbols separated by commas")
    return symbols


def _over_equity(what: str, amount: Decimal | None, limit: Decimal, holdings: Holdings) -> str | None:
    weight = holdings.weight(amount)
    if weight is None:
        return f"{what} cannot be weighed: {'a price is missing' if amount is None else 'equity is not positive'}"
    if weight <= limit:
        return None
    places = next((places for places in (1, 2, 4) if rounded(weight, places) > limit), 8)
    return f"{what} would be {plain(rounded(weight, places))}% of equity; the limit is {plain(limit)}%"


def max_position_size(limit: Decimal, step: Step, context: Context) -> str | None:
    return _over_equity(step.operation.symbol, step.position, limit, context.holdings)


def max_gross_exposure(limit: Decimal, step: Step, context: Context) -> str | None:
    return _over_equity("gross exposure", step.gross, limit, context.holdings)


def max_order_value(limit: Decimal, step: Step, context: Context) -> str | None:
    if step.value is None or step.value <= limit:
        return None
    return f"the order could be worth {rounded(step.value, 2)} {context.holdings.currency}; the limit is {plain(limit)}"


def max_daily_loss(limit: tuple[Decimal, bool], step: Step, context: Context) -> str | None:
    size, is_percent = limit
    loss = context.opening_equity - context.holdings.equity
    if loss <= 0 or loss < (context.opening_equity * size / HUNDRED if is_percent else size):
        return None
    return (
        f"today's loss is {rounded(loss, 2)} {context.holdings.currency}; the limit is {plain(size)}{'%' * is_percent}"
    )


def max_orders_per_day(limit: int, step: Step, context: Context) -> str | None:
    sent = context.orders_today.get(context.symbol, 0) if context.symbol else sum(context.orders_today.values())
    return None if sent < limit else f"this would be order {sent + 1} today; the limit is {limit}"


def cooldown(pause: timedelta, step: Step, context: Context) -> str | None:
    last = context.last_order.get(step.operation.symbol)
    if last is None or abs(context.now - last) >= pause:
        return None
    left = timedelta(seconds=int((last + pause - context.now).total_seconds()) + 1)
    wait = spell_duration(min(left, pause))
    return f"{step.operation.symbol} has {wait} to go of its {spell_duration(pause)} between orders"


def symbol_whitelist(symbols: Sequence[str], step: Step, context: Context) -> str | None:
    symbol = step.operation.symbol
    listed = symbol.upper().replace("-", ".") in (each.replace("-", ".") for each in symbols)
    return None if listed else f"{symbol} is not one of {', '.join(symbols)}"


def price_band(band: Decimal, step: Step, context: Context) -> str | None:
    """A stop-limit is measured from its stop, which is where the market will be when it works."""
    terms = step.operation.terms
    if not terms.limit_price or not step.quote:
        return None
    market = step.quote.price
    reference = (max if terms.side == "buy" else min)(market, terms.stop_price or market)
    through = terms.sign * (terms.limit_price - reference) / reference * HUNDRED
    if through <= band:
        return None
    limit = f"a {terms.side} limit of {plain(terms.limit_price)}"
    return f"{limit} is {rounded(through, 1)}% through {plain(reference)}; the band is {plain(band)}%"


def no_short(on: bool, step: Step, context: Context) -> str | None:
    if not on or step.operation.terms.side == "buy" or not step.short_qty:
        return None
    return f"{step.operation.symbol} could go short by {plain(rounded(step.short_qty, 8))}, counting working orders"


def duplicate_order(on: bool, step: Step, context: Context) -> str | None:
    return f"the same order is still working as {step.twin}" if on and step.twin else None


def _up_to(
    summary: str, parse: Callable[[str], Any], check: Any, most: int, *, checks_exits: bool = False
) -> Guard[Any]:
    """A guard whose limit is a number, which is the stricter the lower it is."""
    return Guard(
        summary,
        parse,
        check,
        checks_exits,
        operator.le,
        lambda limit: f"it is at most {most}" if limit > most else None,
    )


BUILT_IN: dict[str, Guard[Any]] = {
    "max-position-size": _up_to("The most of equity in one symbol, in percent.", _percent, max_position_size, 10_000),
    "max-gross-exposure": _up_to("Longs plus shorts, in percent of equity.", _percent, max_gross_exposure, 10_000),
    "max-order-value": _up_to("The most that one order may be worth.", _amount, max_order_value, 10**12),
    "max-daily-loss": Guard(
        "No new risk once the day has lost this: 500, or 2%.",
        _amount_or_percent,
        max_daily_loss,
        is_as_strict=lambda one, other: one[1] == other[1] and one[0] <= other[0],
        doubt=lambda limit: "a loss is at most 100%" if limit[1] and limit[0] > HUNDRED else None,
    ),
    "max-orders-per-day": _up_to("How many orders a day.", _count, max_orders_per_day, 1_000_000),
    "cooldown": Guard(
        "The time between orders in one symbol, such as 5m.",
        _pause,
        cooldown,
        is_as_strict=operator.ge,
        doubt=lambda pause: "it is at most 366d" if pause > timedelta(days=366) else None,
    ),
    "symbol-whitelist": Guard(
        "The only symbols to trade, such as AAPL,MSFT.",
        _symbols,
        symbol_whitelist,
        is_as_strict=lambda one, other: set(one) <= set(other),
    ),
    "price-band": _up_to(
        "How far through the market a limit may be, in percent.", _percent, price_band, 1000, checks_exits=True
    ),
    "no-short": Guard(
        "No order that could leave a short position: true or false.", _switch, no_short, is_as_strict=operator.ge
    ),
    "duplicate-order": Guard(
        "No order like one still working: true or false.",
        _switch,
        duplicate_order,
        checks_exits=True,
        is_as_strict=operator.ge,
    ),
}
