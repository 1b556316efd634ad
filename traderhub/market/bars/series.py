"""A symbol's bars as columns, with where they came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from traderhub.market.actions import Action
from traderhub.market.bars.intervals import DAY, SECONDS, Adjustment, Interval

Times = NDArray[np.int64]
Floats = NDArray[np.float64]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Bar(NamedTuple):
    """`time` is a date for a daily or longer bar, and otherwise a datetime with a zone."""

    time: date
    open: Decimal
    high: Decimal
    low: Decimal
    close: Decimal
    volume: Decimal | None


class Columns(NamedTuple):
    """Oldest first. Times are seconds since 1970, and a volume that is not known is NaN."""

    time: Times  # its start; for a daily or longer bar, midnight UTC of its first date
    end: Times  # when it closed, and so could first be known
    open: Floats
    high: Floats
    low: Floats
    close: Floats
    volume: Floats

    def rows(self, which: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Columns":
        return Columns._make(column[which] for column in self)

    def repriced(self, factor: float | Floats) -> "Columns":
        """Rounded, so that 124.81 times 4 is 499.24 and no neighbour of it."""
        open_, high, low, close = ((prices * factor).round(10) for prices in self[2:6])
        return self._replace(open=open_, high=high, low=low, close=close)

    def replacing(self, older: "Columns") -> "Columns":
        """These, between the older bars that lie before and after them."""
        if not len(self.time):
            return older
        first, last = older.time.searchsorted(self.time[0]), older.time.searchsorted(self.time[-1], "right")
        pairs = zip(older, self, strict=True)
        return Columns._make(np.concatenate([old[:first], new, old[last:]]) for old, new in pairs)


@dataclass(frozen=True, eq=False)
class Bars:
    """Never empty. The columns are shared between callers, and must not be changed."""

    symbol: str
    interval: Interval
    columns: Columns
    source: str
    adjusted: Adjustment
    currency: str | None = None
    stale_reason: str | None = None
    forming: bool = False  # whether the newest is still open
    warnings: tuple[str, ...] = ()
    actions: tuple[Action, ...] = ()  # the splits that it is adjusted for, and dividends in its shares
    may_hide_splits: bool = False
    made_of: tuple[Interval, Columns] | None = None  # the shorter bars that were added up

    def __len__(self) -> int:
        return len(self.columns.time)

    def __iter__(self) -> Iterator[Bar]:
        return as_bars(self.columns.time, self.columns[2:], is_daily=SECONDS[self.interval] >= DAY)

    @property
    def as_of(self) -> datetime:
        """When the newest closed."""
        return moment(self.columns.end[-1])

    @property
    def stale(self) -> bool:
        return self.stale_reason is not None

    def rows(self, which: slice) -> Self:
        return replace(self, columns=self.columns.rows(which))

    def finest(self) -> Self:
        """The shorter bars that these are made of, over the same time."""
        if not self.made_of:
            return self
        interval, short = self.made_of
        began = self.columns.time[0]
        within = slice(short.time.searchsorted(began), short.end.searchsorted(self.columns.end[-1] + 1, "right"))
        return replace(self, interval=interval, columns=short.rows(within), made_of=None)

    def label(self, time: int) -> date:
        """One of `columns.time` as it is shown: a date for a daily or longer bar, and otherwise a datetime."""
        return label_of(time, is_daily=SECONDS[self.interval] >= DAY)


def as_bars(times: Times, numbers: Sequence[Floats], *, is_daily: bool) -> Iterator[Bar]:
    """A few thousand at a time, so that a long series never exists as objects."""
    for first in range(0, len(times), 4096):
        some = slice(first, first + 4096)
        labels = (label_of(time, is_daily=is_daily) for time in times[some].tolist())
        *prices, volumes = (map(Decimal, map(repr, column[some].tolist())) for column in numbers)
        traded = (None if volume.is_nan() else volume for volume in volumes)
        yield from map(Bar._make, zip(labels, *prices, traded, strict=True))


def label_of(time: int, *, is_daily: bool) -> date:
    return moment(time).date() if is_daily else moment(time)


def moment(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=int(seconds))


def exact(number: float) -> Decimal:
    """The shortest decimal that is this float, which is the one that was read if it had up to 15 digits."""
    return Decimal(repr(float(number)))
