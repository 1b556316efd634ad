"""From target weights to the fewest trades that reach them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

from alice_uta.core.orders import Side
from alice_uta.core.prices import HUNDRED, ZERO, to_step
from gateway.api.values import plain, rounded


@dataclass(frozen=True)
class Target:
    """`buying` and `selling` are what is left of its working orders, stops and legs apart."""

    symbol: str
    weight: Decimal
    unit: Decimal  # what one is worth
    step: Decimal
    smallest: Decimal
    held: Decimal
    buying: Decimal = ZERO
    selling: Decimal = ZERO

    @property
    def expected(self) -> Decimal:
        return self.held + self.buying - self.selling


class Friction(NamedTuple):
    """What an order may cost beyond its value: a fixed amount, and a share."""

    each: Decimal
    share: Decimal


class Aim(NamedTuple):
    """`target` has lost the working orders that are to be cancelled, and `cancel` has their sides."""

    target: Target
    qty: Decimal
    cancel: tuple[Side, ...]

    @property
    def closes(self) -> Decimal:
        """How much of it only shrinks what is held."""
        return min(abs(self.qty), abs(self.target.held)) if self.qty * self.target.held < 0 else ZERO

    @property
    def opens(self) -> Decimal:
        return max(self.qty - self.closes, ZERO)


def aim(target: Target, equity: Decimal, tolerance: Decimal) -> Aim:
    """Working orders count as if they will fill. Those that overshoot are cancelled, and never traded against."""
    wanted = equity * target.weight / HUNDRED / target.unit
    slack = equity * tolerance / HUNDRED / target.unit if target.weight else ZERO
    cancel: tuple[Side, ...] = ()
    while True:
        gap = wanted - target.expected
        qty = ZERO if abs(gap) <= slack else _tradable(target, gap) if target.weight else gap
        if qty < 0 and target.buying:
            target, cancel = replace(target, buying=ZERO), (*cancel, "buy")
        elif qty > 0 and target.selling:
            target, cancel = replace(target, selling=ZERO), (*cancel, "sell")
        else:
            return Aim(target, qty, cancel)


def afford(aims: Sequence[Aim], spare: Decimal, friction: Friction) -> tuple[list[Aim], str | None]:
    """Cut every buy by the same share where what is spare and what is closed do not cover them, and say so."""
    closed = sum((each.closes * each.target.unit for each in aims), ZERO)
    opened = sum((each.opens * each.target.unit for each in aims), ZERO)
    fixed = friction.each * sum(bool(each.closes) + bool(each.opens) for each in aims)
    available = max(spare + closed * (1 - friction.share) - fixed, ZERO) / (1 + friction.share)
    if opened <= available:
        return list(aims), None
    share = available / opened
    cut = [each._replace(qty=each.qty - each.opens + _tradable(each.target, each.opens * share)) for each in aims]
    return cut, f"The buys are cut to {plain(rounded(share * HUNDRED, 1))}% of their size, to fit the cash."


def check(weights: Mapping[str, Decimal]) -> str | None:
    """What is wrong with a set of weights, if anything."""
    if negative := next((symbol for symbol, weight in weights.items() if weight < 0), None):
        return f"the weight of {negative} is below 0, and a rebalance opens no short"
    total = sum(weights.values(), ZERO)
    rounding = Decimal("0.005") * len(weights)  # of three thirds, say
    return f"the weights add up to {plain(total)}%" if total > HUNDRED + rounding else None


def _tradable(target: Target, qty: Decimal) -> Decimal:
    qty = to_step(qty, target.step)
    return qty if abs(qty) >= target.smallest else ZERO
