"""Returns, drawdown, volatility and Sharpe, for backtests and for accounts alike. These are statistics, in floats."""

import math
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from traderhub.market.bars import periods
from traderhub.market.bars.intervals import DAY, SECONDS, Interval
from traderhub.market.bars.series import Floats, Times

YEAR_DAYS, TRADING_DAYS = 365.25, 252

Numbers = Sequence[float] | Floats


class Drawdown(NamedTuple):
    """`depth` is the share of the peak that was lost, and so never negative. The other two are places."""

    depth: float
    peak: int
    trough: int


def time_weighted(equity: ArrayLike, deposits: ArrayLike) -> Floats:
    """One return for each step. A deposit is at work for the whole of its step, and so is a withdrawal."""
    levels, paid_in = np.asarray(equity, float), np.asarray(deposits, float)[1:]
    stakes = levels[:-1] + np.maximum(paid_in, 0)
    steps: Floats = np.divide(np.diff(levels) - paid_in, stakes, out=np.zeros(len(stakes)), where=stakes > 0)
    return steps


def changes(prices: Numbers) -> Floats:
    levels = np.asarray(prices, float)
    steps: Floats = levels[1:] / levels[:-1] - 1
    return steps


def growth(returns: Numbers) -> Floats:
    """What 1 became, at each point."""
    return np.append(1.0, np.cumprod(1 + np.asarray(returns, float)))


def drawdowns(levels: Floats) -> Floats:
    return 1 - levels / np.maximum.accumulate(levels)


def deepest(levels: Floats) -> Drawdown:
    trough = int((depths := drawdowns(levels)).argmax())
    return Drawdown(float(depths[trough]), int(levels[: trough + 1].argmax()), trough)


def annualized(level: float, days: float) -> float | None:
    """None under a year, for which it would promise what has not happened."""
    return float(level ** (YEAR_DAYS / days)) - 1 if days >= 365 and level > 0 else None


def bars_per_year(times: Times, interval: Interval) -> float:
    """The usual number of bars in a session, times the sessions in a year. Nights and weekends are no time."""
    if SECONDS[interval] > DAY:
        return 52 if interval == "1w" else 12
    recent = times[-20 * DAY // SECONDS[interval] - 40 :]  # some weeks
    days, counts = np.unique((recent - periods.night(recent)) // DAY, return_counts=True)
    has_saturdays = ((days + 3) % 7 == 5).sum() > len(days) / 20
    return float(np.median(counts[1:-1] if len(counts) > 2 else counts.max())) * (
        365 if has_saturdays else TRADING_DAYS
    )


def points_per_year(days: Sequence[date]) -> float:
    """252 for trading days, 365 for every day, and otherwise as often as there are points."""
    density = (len(days) - 1) / max((days[-1] - days[0]).days, 1)
    if density >= 0.55 and all(day.weekday() < 5 for day in days[1:-1]):
        return TRADING_DAYS
    return 365 if density >= 0.95 else density * YEAR_DAYS


def volatility(returns: Numbers, per_year: float) -> float | None:
    return float(np.std(returns, ddof=1)) * math.sqrt(per_year) if len(returns) > 1 else None


def sharpe(returns: Numbers, per_year: float, risk_free: float = 0) -> float | None:
    if not (spread := volatility(returns, per_year)) or spread < 1e-12:
        return None
    return (float(np.mean(returns)) - (math.pow(1 + risk_free, 1 / per_year) - 1)) * per_year / spread


def beta(returns: Numbers, market: Numbers) -> float | None:
    (_, together), (_, variance) = np.cov(returns, market).tolist()
    return float(together / variance) if variance else None
