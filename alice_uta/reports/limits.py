"""The guards that an account has nearly used up."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from alice_uta.core.guards import BUILT_IN
from alice_uta.core.holdings import Holdings
from alice_uta.core.prices import HUNDRED, ZERO
from alice_uta.core.tally import Tally
from alice_uta.core.verdict import Rule, rules_for

NEARLY = Decimal("0.8")


class Use(NamedTuple):
    guard: str
    symbol: str | None
    used: Decimal
    limit: Decimal


def nearly_reached(rules: Sequence[Rule], holdings: Holdings, today: Tally) -> list[Use]:
    """The fullest first."""
    near = (use for use in _uses(rules, holdings, today) if use.used > 0 and use.used >= use.limit * NEARLY)
    return sorted(near, key=lambda use: use.limit / use.used)


def _uses(rules: Sequence[Rule], holdings: Holdings, today: Tally) -> Iterator[Use]:
    weights = {each.symbol: abs(holdings.weight(each.exposure) or ZERO) for each in holdings.positions}
    opening = holdings.equity + today.loss(holdings.equity)
    for rule in (rule for rule in rules if rule.type in BUILT_IN):
        try:
            limit = BUILT_IN[rule.type].parse(rule.value)
        except ValueError:  # it refuses all new risk, and says why there
            continue
        if rule.type == "max-position-size":
            ruled = (symbol for symbol in weights if rule in rules_for(symbol, rules))
            yield from (Use(rule.type, symbol, weights[symbol], limit) for symbol in ruled)
        elif rule.type == "max-gross-exposure":
            yield Use(rule.type, rule.symbol, sum(weights.values(), ZERO), limit)
        elif rule.type == "max-daily-loss":
            size, is_percent = limit
            yield Use(
                rule.type, rule.symbol, opening - holdings.equity, opening * size / HUNDRED if is_percent else size
            )
        elif rule.type == "max-orders-per-day":
            sent = today.orders.get(rule.symbol, 0) if rule.symbol else sum(today.orders.values())
            yield Use(rule.type, rule.symbol, Decimal(sent), Decimal(limit))
