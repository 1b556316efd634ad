"""Every reason why a list of operations may not be pushed."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from alice_uta.core.account_state import AccountState, conflicts
from alice_uta.core.commits import Operation
from alice_uta.core.guards import Context, Guard
from alice_uta.core.preview import shortfalls
from alice_uta.core.worst_case import Step, steps
from gateway.api.values import Value, rounded


class Rule(Value, extra="forbid", coerce_numbers_to_str=True):
    """A guard with its limit. A rule for one symbol replaces the account's rule of that type for that symbol."""

    type: str
    value: str
    symbol: str | None = None


@dataclass(frozen=True)
class Refusal:
    guard: str
    reason: str
    rule: Rule | None = None  # None where no setting and no override can lift it

    def __str__(self) -> str:
        return f"{self.guard}: {self.reason}"


@dataclass(frozen=True)
class Verdict:
    steps: list[Step]
    refusals: list[Refusal]


def judge(
    state: AccountState,
    operations: Sequence[Operation],
    rules: Sequence[Rule],
    guard_named: Callable[[str], Guard[Any] | None],
    context: Context,
    blocks: Sequence[Refusal] = (),
) -> Verdict:
    """`blocks` are states of the whole account, such as a halt, that refuse all new risk."""
    taken = list(steps(state, operations))
    refusals = [Refusal("conflict", conflict) for conflict in conflicts(state, operations)]
    refusals += [
        Refusal("funds", f"{operation} needs {rounded(needed, 2)} of buying power, and there is {rounded(power, 2)}")
        for operation, needed, power in islice(shortfalls(state, operations), 1)
    ]
    today, last = Counter(context.orders_today), dict(context.last_order)
    context = replace(context, orders_today=today, last_order=last)
    for step in taken:
        if step.operation.kind == "cancel":
            continue
        if step.adds_risk:
            refusals += [*blocks, *_without_a_price(step, context)]
        for rule in rules_for(step.operation.symbol, rules):
            refusals += _check(rule, guard_named(rule.type), step, replace(context, symbol=rule.symbol))
        today[step.operation.symbol] += 1
        last[step.operation.symbol] = context.now
    return Verdict(taken, list(dict.fromkeys(refusals)))


def rules_for(symbol: str, rules: Sequence[Rule]) -> list[Rule]:
    own = [rule for rule in rules if rule.symbol and rule.symbol.upper() == symbol.upper()]
    return own + [rule for rule in rules if not rule.symbol and all(rule.type != other.type for other in own)]


def strictest(
    ours: Sequence[Rule], theirs: Sequence[Rule], guard_named: Callable[[str], Guard[Any] | None]
) -> tuple[Rule, ...]:
    """Rules that refuse whatever either set does. Two limits that do not compare are both kept."""

    def is_as_strict(rule: Rule, other: Rule) -> bool:
        with contextlib.suppress(ValueError):
            if guard := guard_named(rule.type):
                return guard.is_as_strict(guard.parse(rule.value), guard.parse(other.value))
        return rule == other

    found: list[Rule] = []
    for kind, symbol in dict.fromkeys((rule.type, rule.symbol) for rule in (*ours, *theirs)):
        applying = (rule for rules in (ours, theirs) for rule in rules_for(symbol or "", rules) if rule.type == kind)
        kept: list[Rule] = []
        for rule in (each.but(symbol=symbol) for each in applying):
            if not any(is_as_strict(other, rule) for other in kept):
                kept = [*(other for other in kept if not is_as_strict(rule, other)), rule]
        found += kept
    return tuple(found)


def _without_a_price(step: Step, context: Context) -> Iterator[Refusal]:
    if not step.quote or step.quote.price <= 0:
        yield Refusal("price", f"{step.operation.symbol} has no price")
    elif step.quote.stale:
        yield Refusal(
            "price", f"the price of {step.operation.symbol} is stale, from {step.quote.as_of:%Y-%m-%d %H:%M %Z}"
        )
    if context.holdings.stale:
        yield Refusal("price", "the account's holdings are stale")


def _check(rule: Rule, guard: Guard[Any] | None, step: Step, context: Context) -> Iterator[Refusal]:
    """A guard that is missing or broken refuses new risk, and never an exit."""
    try:
        if guard is None:
            raise LookupError("no guard of this name is installed")
        if (step.adds_risk or guard.checks_exits) and (reason := guard.check(guard.parse(rule.value), step, context)):
            yield Refusal(rule.type, reason, rule)
    except Exception as error:
        if step.adds_risk:
            yield Refusal(rule.type, f"it cannot be checked: {error}")
