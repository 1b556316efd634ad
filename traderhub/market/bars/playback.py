"""Stored bars as a simulated exchange plays them: the finest that there are, at the prices that were traded."""

from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from traderhub.market.actions import Action
from traderhub.market.bars import bar_file, periods
from traderhub.market.bars.adjusting import History
from traderhub.market.bars.folder import BarFolder
from traderhub.market.bars.intervals import DAY
from traderhub.market.bars.series import Columns, as_bars, moment


class Played(NamedTuple):
    ended: datetime
    open: Decimal
    high: Decimal
    low: Decimal
    close: Decimal
    volume: Decimal | None
    began: datetime


class Playback:
    """A bar that ends at midnight is taken to end a second before, so that it belongs to the day that it traded in.

    A session that runs through midnight UTC is moved to lie within its own date.
    """

    def __init__(self, folder: BarFolder, symbol: str, actions: tuple[Action, ...]) -> None:
        found = (bar_file.load(folder.file_of(symbol, each)) for each in reversed(folder.intervals(symbol)))
        (label, columns), *finer = filter(None, found)
        for other in (
            each for each in finer if (each.label.adjusted, each.label.currency) == (label.adjusted, label.currency)
        ):
            columns = _with_finer(columns, other.columns)
        history = History(columns, label.adjusted, actions)
        self.currency, self.actions = label.currency, [*history.splits, *history.dividends]
        bars, self._night, self._history = history.as_traded(columns), periods.night(columns.time[-5000:]), history
        self._bars = bars._replace(time=bars.time - self._night, end=bars.end - self._night) if self._night else bars
        self._ends = self._bars.end - (self._bars.end % DAY == 0)
        self._ranges = lru_cache(maxsize=2)(self._days_of)
        self.may_hide_splits = label.adjusted in ("none", "unknown")

    def ahead(self, at: datetime) -> Fraction:
        """The later splits that the prices of that time have been put back for."""
        return self._history.ahead(at.timestamp() + self._night)

    def latest(self, until: datetime) -> Played | None:
        place = self._place(until)
        return next(self._played(slice(place - 1, place)), None) if place else None

    def between(self, after: datetime, until: datetime) -> Iterator[Played]:
        return self._played(slice(self._place(after), self._place(until)))

    def ranges(self, after: datetime, until: datetime) -> dict[date, tuple[float, float, float]]:
        """Each day's high, low and close. The answer is shared, and must not be changed."""
        return self._ranges(self._place(after), self._place(until))

    def _days_of(self, first: int, end: int) -> dict[date, tuple[float, float, float]]:
        rows = slice(first, end)
        days = periods.added_up(self._bars.rows(rows)._replace(time=self._ends[rows] // DAY * DAY), "1d", "1d")
        dates = days.time.astype("datetime64[s]").astype("datetime64[D]").tolist()
        return dict(
            zip(dates, zip(days.high.tolist(), days.low.tolist(), days.close.tolist(), strict=True), strict=True)
        )

    def _place(self, at: datetime) -> int:
        return int(self._ends.searchsorted(at.timestamp(), "right"))

    def _played(self, rows: slice) -> Iterator[Played]:
        bars = self._bars.rows(rows)
        for bar, ended in zip(as_bars(bars.time, bars[2:], is_daily=False), self._ends[rows], strict=True):
            assert isinstance(bar.time, datetime)
            if bar.low > 0:  # an import may have prices that nothing can be bought at
                yield Played(moment(ended), *bar[1:], bar.time)


def _with_finer(coarse: Columns, fine: Columns) -> Columns:
    """Each coarse bar makes way only for fine ones within it."""
    kept = coarse.rows(fine.time.searchsorted(coarse.time) == fine.time.searchsorted(coarse.end))
    whole = Columns._make(map(np.concatenate, zip(kept, fine, strict=True)))
    return whole.rows(whole.time.argsort(kind="stable"))
