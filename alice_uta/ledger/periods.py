"""Stretches of days, and the fewest whole years, months, weeks and days that make one up."""

import time as clock
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Literal, get_args

from gateway.api.errors import BadInput

Grain = Literal["year", "month", "week", "day"]
GRAINS: tuple[Grain, ...] = get_args(Grain)

DAY = timedelta(days=1)

_FIRST, _LAST = date(1001, 1, 1), date(9000, 12, 31)
_NESTING: dict[Grain, Sequence[Grain]] = {
    "year": ("year", "month", "day"),
    "month": ("month", "day"),
    "week": ("week", "day"),
    "day": ("day",),
}
_LONGEST = {"year": 366, "month": 31, "week": 7, "day": 1}


class Days:
    """Turns times into an account's days. None is the machine's zone."""

    def __init__(self) -> None:
        self.zone: tzinfo | None = UTC

    @property
    def name(self) -> str:
        return str(self.zone or (clock.timezone, clock.tzname))

    def of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()


def start_of(day: date, grain: Grain) -> date:
    match grain:
        case "year":
            return day.replace(month=1, day=1)
        case "month":
            return day.replace(day=1)
        case "week":
            return day - DAY * day.weekday()
    return day


def label(day: date, grain: Grain) -> str:
    """2024, 2024-05 or 2024-05-27. A week goes by its Monday."""
    return start_of(day, grain).isoformat()[: {"year": 4, "month": 7}.get(grain)]


@dataclass(frozen=True)
class Span:
    """Both days count. An end that is None is open."""

    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise BadInput(f"--since {self.since} is after --until {self.until}", "swap them")

    @property
    def is_all(self) -> bool:
        return not (self.since or self.until)

    @property
    def days(self) -> tuple[date, date]:
        """The first day, and the one after the last."""
        first, last = (min(max(day, _FIRST), _LAST) for day in (self.since or _FIRST, self.until or _LAST))
        return first, last + DAY

    def seconds(self, zone: tzinfo | None) -> tuple[float, float]:
        start, end = (datetime.combine(day, time(), zone).timestamp() for day in self.days)
        return start, end

    def pieces(self, largest: Grain) -> Iterator[tuple[Grain, date, date]]:
        """Runs of whole periods, each with its first day and the one after its last."""
        return _pieces(*self.days, _NESTING[largest])


def _pieces(start: date, end: date, grains: Sequence[Grain]) -> Iterator[tuple[Grain, date, date]]:
    if start >= end:
        return
    grain, *finer = grains
    first, last = start_of(start_of(start - DAY, grain) + DAY * _LONGEST[grain], grain), start_of(end, grain)
    if first >= last:
        yield from _pieces(start, end, finer)
    else:
        yield from _pieces(start, first, finer)
        yield grain, first, last
        yield from _pieces(last, end, finer)
