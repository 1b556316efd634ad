"""What today's positions would have gained or lost on each of the past year's days."""

from collections.abc import Mapping, Sequence
from datetime import date
from operator import mul
from statistics import quantiles
from typing import NamedTuple

from alice_uta.reports.valuing import prices_on

FEWEST_DAYS = 20

Closes = Mapping[date, float]


class Risk(NamedTuple):
    """Each is a share of equity. `value_at_risk` is the day's loss that one day in twenty exceeded."""

    days: int
    volatility: float | None
    beta: float | None
    value_at_risk: float


def measure(weighted: Sequence[tuple[float, Closes]], benchmark: Closes | None) -> Risk | None:
    """Over the days on which every position has a close. None where those are too few."""
    from traderhub.market import statistics  # numpy, which the other verbs of `account` do without

    days = sorted(set.intersection(*(set(closes) for _, closes in weighted))) if weighted else []
    if len(days) <= FEWEST_DAYS:
        return None
    weights = [weight for weight, _ in weighted]
    moves = (statistics.changes([closes[day] for day in days]) for _, closes in weighted)
    daily = [sum(map(mul, weights, day)) for day in zip(*(each.tolist() for each in moves), strict=True)]
    worst = quantiles(daily, n=20, method="inclusive")[0]
    volatility = statistics.volatility(daily, statistics.points_per_year(days))
    prices = prices_on(days, benchmark or {})
    pairs = [
        (own, after / before - 1)
        for own, before, after in zip(daily, prices, prices[1:], strict=False)
        if before and after
    ]
    beta = statistics.beta(*zip(*pairs, strict=True)) if len(pairs) >= FEWEST_DAYS else None
    return Risk(len(daily), volatility, beta, max(-worst, 0))
