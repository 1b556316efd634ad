"""Short bars added up into long ones, and when each long one is over."""

import numpy as np

from traderhub.market.bars.intervals import DAY, SECONDS, Interval
from traderhub.market.bars.series import Columns, Times

_FIRST_MONDAY = 4 * DAY
_SHORTEST_NIGHT = 6  # hours


def bounds(times: Times, interval: Interval) -> tuple[Times, Times]:
    """The start of the period that each time is in, and of the next. Periods are cut in UTC, and weeks on Monday."""
    if interval == "1mo":
        months = times.astype("datetime64[s]").astype("datetime64[M]")
        following = months + np.timedelta64(1, "M")
        return months.astype("datetime64[s]").astype(np.int64), following.astype("datetime64[s]").astype(np.int64)
    starts = times - (times - _FIRST_MONDAY) % SECONDS[interval]
    return starts, starts + SECONDS[interval]


def ends(times: Times, interval: Interval) -> Times:
    """For bars of no known exchange. A day ends in its last second in UTC, as a date given to --as-of does."""
    if SECONDS[interval] < DAY:
        return times + SECONDS[interval]
    sunday_opens_the_week = DAY if interval == "1w" else 0
    return bounds(times + sunday_opens_the_week, interval)[1] - 1


def night(times: Times) -> int:
    """How long after midnight UTC a market's day begins, in seconds.

    For Sydney, whose day begins before, it is negative.

    It is 0 unless the bars show a session that runs through midnight and a night with no bars.
    """
    hours = np.flatnonzero(np.bincount(times % DAY // 3600, minlength=24))
    if not len(hours) or hours[0] > 0 or hours[-1] < 23 or (gaps := np.diff(hours)).max() < _SHORTEST_NIGHT:
        return 0
    opens = int(hours[gaps.argmax() + 1]) * 3600
    return opens - DAY if opens >= 18 * 3600 else int(hours[gaps.argmax()] + 1) * 3600


def added_up(short: Columns, theirs: Interval, interval: Interval, shift: int = 0) -> Columns:
    """`shift` is what `night` gave, for bars of a day or longer."""
    starts = bounds(short.time - shift, interval)[0]
    firsts = np.flatnonzero(np.diff(starts, prepend=starts[:1] - 1))
    if not len(firsts):
        return short
    lasts = np.append(firsts[1:], len(starts)) - 1
    lag = short.time[firsts] % SECONDS[theirs] * (SECONDS[interval] < DAY)  # New York's hours begin at half past
    return Columns(
        starts[firsts] + lag,
        ends(starts[firsts], interval) + lag + shift,
        short.open[firsts],
        np.maximum.reduceat(short.high, firsts),
        np.minimum.reduceat(short.low, firsts),
        short.close[lasts],
        np.add.reduceat(short.volume, firsts),
    )
