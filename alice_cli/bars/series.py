"""A symbol's bars as columns, with where they came from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from alice_cli.bars.intervals import DAY, SECONDS, Adjustment, Interval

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

    def __len__(self) -> int:
        return len(self.columns.time)

    def __iter__(self) -> Iterator[Bar]:
        for time, _, open_, high, low, close, volume in zip(*(each.tolist() for each in self.columns), strict=True):
            traded = exact(volume) if volume == volume else None
            yield Bar(self.label(time), exact(open_), exact(high), exact(low), exact(close), traded)

    @property
    def as_of(self) -> datetime:
        """When the newest closed."""
        return moment(self.columns.end[-1])

    @property
    def stale(self) -> bool:
        return self.stale_reason is not None

    def rows(self, which: slice) -> Self:
        return replace(self, columns=self.columns.rows(which))

    def label(self, time: int) -> date:
        """One of `columns.time` as it is shown: a date for a daily or longer bar, and otherwise a datetime."""
        return moment(time).date() if SECONDS[self.interval] >= DAY else moment(time)


def moment(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=int(seconds))


def exact(number: float) -> Decimal:
    """The shortest decimal that is this float, which is the one that was read if it had up to 15 digits."""
    return Decimal(repr(float(number)))
