"""What today's positions would have gained or lost on each of the past year's days."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from alice_uta.reports.valuing import prices_on
from traderhub.market import statistics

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
    days = sorted(set.intersection(*(set(closes) for _, closes in weighted))) if weighted else []
    if len(days) <= FEWEST_DAYS:
        return None
    weights = [weight for weight, _ in weighted]
    moves = (statistics.changes([closes[day] for day in days]) for _, closes in weighted)
    daily = np.dot(weights, list(moves)).tolist()
    worst = float(np.quantile(daily, 0.05))
    volatility = statistics.volatility(daily, statistics.points_per_year(days))
    return Risk(len(daily), volatility, _beta(daily, days, benchmark or {}), max(-worst, 0))


def _beta(daily: Sequence[float], days: Sequence[date], benchmark: Closes) -> float | None:
    prices = prices_on(days, benchmark)
    pairs = [(own, b / a - 1) for own, a, b in zip(daily, prices, prices[1:], strict=False) if a and b]
    if len(pairs) < FEWEST_DAYS:
        return None
    return statistics.beta(*zip(*pairs, strict=True))
