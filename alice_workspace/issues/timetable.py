"""When a schedule's occurrences are. Nothing here reads a clock or a file.

Occurrences come in stretches: sorted sequences of epoch seconds, so that a long gap is counted without being walked.
"""

import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from itertools import count

from gateway.api.zones import instant
from traderhub.market.sessions import Calendar

DAY = timedelta(days=1)
END_OF_TIME = int(datetime(9000, 1, 1, tzinfo=UTC).timestamp())

Stretches = Callable[[int], Iterator[Sequence[int]]]  # from about the given second on

_RANGE_OF_ONE = re.compile(r"\b0*(\w+)-0*\1\b(/\d+)?", re.I)  # croniter reads 9-9 as every hour


@dataclass(frozen=True)
class Passed:
    """The occurrences in a span of time."""

    count: int
    first: datetime
    last: datetime


@dataclass(frozen=True)
class Timetable:
    stretches: Stretches
    zone: tzinfo
    calendar: Calendar | None = None

    def after(self, moment: datetime) -> Iterator[datetime]:
        """Raises `Unavailable` on reaching a day for which the calendar has no holidays."""
        return (self._moment(at) for stretch in self._within(moment, sys.maxsize) for at in stretch)

    def between(self, after: datetime, until: datetime) -> Passed | None:
        found = list(self._within(after, int(until.timestamp())))
        return Passed(sum(map(len, found)), self._moment(found[0][0]), self._moment(found[-1][-1])) if found else None

    def _moment(self, at: int) -> datetime:
        return datetime.fromtimestamp(at, UTC)

    def _within(self, after: datetime, until: int) -> Iterator[Sequence[int]]:
        start = int(after.timestamp())
        for stretch in self.stretches(start):
            if wanted := stretch[bisect_right(stretch, start) : bisect_right(stretch, until)]:
                yield from _on_sessions(wanted, self.calendar) if self.calendar else [wanted]
            if stretch and stretch[-1] >= until:
                return


def once(at: datetime) -> Stretches:
    return lambda _: iter([[int(at.timestamp())]])


def every(interval: timedelta, anchor: datetime) -> Stretches:
    """Elapsed time, so a change of the clocks neither stretches nor shortens an interval."""
    step = int(interval.total_seconds())
    return lambda start: iter([range(start - (start - int(anchor.timestamp())) % step, END_OF_TIME, step)])


def daily(interval: timedelta, opens: time, closes: time, zone: tzinfo) -> Stretches:
    """At `opens` each day, and then at each interval before `closes`, which may be past midnight."""

    def stretches(start: int) -> Iterator[Sequence[int]]:
        for day in (_day_before(start, zone) + DAY * days for days in count()):
            end = datetime.combine(day + DAY * (closes <= opens), closes)
            yield range(instant(datetime.combine(day, opens), zone), instant(end, zone), int(interval.total_seconds()))

    return stretches


def cron(expression: str, zone: tzinfo) -> Stretches:
    def stretches(start: int) -> Iterator[Sequence[int]]:
        day: date | None = _day_before(start, zone)
        last = 0
        while day and (day := _first_day(expression, day)):
            times = _times_on(expression, day, zone)
            yield times[bisect_right(times, last) :]  # a skipped 23:30 becomes the next day's 00:00
            day, last = day + DAY, times[-1]

    return stretches


def check_cron(expression: str) -> str:
    expression = " ".join(expression.split())
    if not re.fullmatch(r"@\w+|(\S+ ){4}\S+", expression) or re.search(r"(?i)(^|[ ,])[rh]\b", expression):
        raise ValueError('write five fields (minute hour day month weekday), such as "30 9 * * 1-5"')
    for field, (size, unit) in zip(expression.split(), ((60, "m"), (24, "h"), (31, "d")), strict=False):
        if (step := re.search(r"/(\d+)", field)) and int(step[1]) > size:
            raise ValueError(f"cron cannot step by more than {size}; write {{kind: every, every: {step[1]}{unit}}}")
    if not _first_day(expression, date(2000, 1, 1)):
        raise ValueError("there is no such day, so it could never fire")
    return expression


@dataclass(frozen=True)
class _Cron:
    minutes: Sequence[int]
    hours: Sequence[int]
    days: str  # an expression for the midnight of each day


@lru_cache(4096)
def _parse(expression: str) -> _Cron:
    from croniter import croniter

    parsed = croniter(_RANGE_OF_ONE.sub(r"\1", expression))  # its errors are ValueErrors
    minutes, hours = (
        range(size) if field == ["*"] else sorted(map(int, field))
        for field, size in zip(parsed.expanded, (60, 24), strict=False)
    )
    return _Cron(minutes, hours, " ".join(["0", "0", *parsed.expressions[2:]]))


def _first_day(expression: str, start: date) -> date | None:
    return _first_of(_parse(expression).days, start)


@lru_cache(4096)
def _first_of(days: str, start: date) -> date | None:
    """croniter picks the days alone: given a zone, it fires 01:30 twice when the clocks go back."""
    from croniter import CroniterBadDateError, croniter

    try:
        return croniter(days, datetime.combine(start - DAY, time(12))).get_next(datetime).date()
    except CroniterBadDateError:
        return None


@lru_cache(256)
def _times_on(expression: str, day: date, zone: tzinfo) -> Sequence[int]:
    """What runs in every hour keeps its pace through an hour that comes twice."""
    parsed = _parse(expression)
    walls = [datetime.combine(day, time(hour, minute)) for hour in parsed.hours for minute in parsed.minutes]
    times = {instant(wall, zone) for wall in walls}
    if len(parsed.hours) == 24:
        times |= {max(instant(wall, zone), int(wall.replace(tzinfo=zone, fold=1).timestamp())) for wall in walls}
    return sorted(times)


def _day_before(at: int, zone: tzinfo) -> date:
    return datetime.fromtimestamp(at, zone).date() - DAY


def _on_sessions(stretch: Sequence[int], calendar: Calendar) -> Iterator[Sequence[int]]:
    """The day is the exchange's own, so 06:30 on Saturday in Tokyo is Friday for New York."""
    while stretch:
        day = datetime.fromtimestamp(stretch[0], calendar.zone).date()
        end = max(1, bisect_left(stretch, instant(datetime.combine(day + DAY, time()), calendar.zone)))
        if calendar.is_session(day):
            yield stretch[:end]
        stretch = stretch[end:]
