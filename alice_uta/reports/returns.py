"""What an equity curve says: time-weighted return, drawdown, volatility and Sharpe. These are statistics, in floats."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import accumulate, pairwise
from operator import mul
from typing import NamedTuple

YEAR_DAYS = 365.25
FEWEST_RETURNS = 5
LONGEST_CLOSURE = timedelta(days=7)


class Point(NamedTuple):
    """`deposits` are those since the point before, less withdrawals."""

    at: float  # seconds since 1970
    day: date
    equity: Decimal
    deposits: Decimal


class Drawdown(NamedTuple):
    depth: float
    peak: int
    trough: int


def time_weighted(points: Sequence[Point]) -> list[float]:
    """One return for each step. A deposit is at work for the whole of its step, and so is a withdrawal."""
    steps = []
    for before, after in pairwise(points):
        stake = before.equity + max(after.deposits, Decimal())
        steps.append(float(after.equity - before.equity - after.deposits) / float(stake) if stake > 0 else 0.0)
    return steps


def changes(prices: Sequence[float]) -> list[float]:
    return [after / before - 1 for before, after in pairwise(prices)]


def growth(returns: Sequence[float]) -> list[float]:
    """What 1 became, at each point."""
    return list(accumulate((1 + each for each in returns), mul, initial=1.0))


def drawdowns(levels: Sequence[float]) -> list[float]:
    return [level / peak - 1 for level, peak in zip(levels, accumulate(levels, max), strict=True)]


def deepest(levels: Sequence[float]) -> Drawdown:
    depths = drawdowns(levels)
    trough = depths.index(min(depths))
    return Drawdown(depths[trough], levels.index(max(levels[: trough + 1])), trough)


def periods_per_year(days: Sequence[date]) -> float:
    """252 for trading days, 365 for every day, and otherwise as often as there are points."""
    density = (len(days) - 1) / max((days[-1] - days[0]).days, 1)
    if density >= 0.55 and all(day.weekday() < 5 for day in days[1:-1]):
        return 252
    return 365 if density >= 0.95 else density * YEAR_DAYS


def annualized(level: float, days: int) -> float | None:
    """None under a year, for which it would promise what has not happened."""
    return level ** (YEAR_DAYS / days) - 1 if days >= 365 and level > 0 else None


def covariance(one: Sequence[float], other: Sequence[float]) -> float:
    mean, other_mean = math.fsum(one) / len(one), math.fsum(other) / len(other)
    return math.fsum((a - mean) * (b - other_mean) for a, b in zip(one, other, strict=True)) / (len(one) - 1)


def volatility(returns: Sequence[float], per_year: float) -> float | None:
    return math.sqrt(covariance(returns, returns) * per_year) if len(returns) >= FEWEST_RETURNS else None


def sharpe(returns: Sequence[float], per_year: float, risk_free: float = 0) -> float | None:
    spread = volatility(returns, per_year)
    if not spread or spread < 1e-12:
        return None
    excess = math.fsum(returns) / len(returns) - (math.pow(1 + risk_free, 1 / per_year) - 1)
    return excess * per_year / spread


def prices_on(days: Sequence[date], closes: Mapping[date, float]) -> list[float | None]:
    """The last close on or shortly before each day. `closes` are oldest first."""
    known = list(closes)

    def before(day: date) -> float | None:
        place = bisect_right(known, day)
        return closes[known[place - 1]] if place and day - known[place - 1] <= LONGEST_CLOSURE else None

    return [closes.get(day) or before(day) for day in days]
