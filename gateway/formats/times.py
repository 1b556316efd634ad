"""Dates and times as people and programs write them. One that could mean two days is never guessed at."""

import re
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

NUMERIC_DATE = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\b", re.ASCII)

# In hours from UTC. RFC 822 gives the American meaning of CST. IST has three, so it is left out.
_ZONES = {
    "UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "WET": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6,
    "PST": -8, "PDT": -7, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8, "JST": 9,
    "KST": 9, "AEST": 10, "AEDT": 11,
}  # fmt: skip
_NUMBER = re.compile(r"\d{1,18}(\.\d{1,24})?", re.ASCII)
_SERIAL_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001 - a spreadsheet's times have no zone
_WITH_CLOCK = re.compile(r"(.*\d),? (\d\d?):(\d\d)(?::(\d\d))?", re.ASCII)
_FOREIGN_WEEKDAY = re.compile(r"^[^\W\d]+\.?,\s*(?=\d{1,2} )")
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")  # dateutil would read GMT+2 as two hours west
_NO_DATE = "it is not a date"


class Stamp(NamedTuple):
    """A day with no time runs from its first second to its last."""

    earliest: datetime
    latest: datetime


def read_date(written: str | float) -> Stamp:
    """One that stands alone, with no column to show the order of day and month. A time with no zone is UTC."""
    text = str(written).strip()[:100]
    numeric = NUMERIC_DATE.match(text)
    if numeric and int(numeric[1]) != int(numeric[3]) and max(int(numeric[1]), int(numeric[3])) <= 12:
        raise ValueError("its day and month could be either way round")
    try:
        moment = read_time(text, day_first=bool(numeric and int(numeric[1]) > 12))
        is_day = moment.time() == time() and not re.search(r":|T\d|^\d{9}", text)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        return Stamp(moment, moment + timedelta(seconds=86_399 * is_day))
    except OverflowError:
        raise ValueError(_NO_DATE) from None


def read_time(cell: str, day_first: bool) -> datetime:
    """With a zone only if one is written. Raises ValueError, which says why."""
    if len(cell) != 8 and _NUMBER.fullmatch(cell):
        number = float(cell)
        if 10_000 < number < 100_000:
            return _SERIAL_ZERO + timedelta(seconds=round(number * 86_400))
        if number < 10**8:
            raise ValueError(_NO_DATE)
        return datetime.fromtimestamp(
            next(number / unit for unit in (1, 10**3, 10**6, 10**9, 10**99) if number / unit < 10**10), UTC
        )
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        if parts := _WITH_CLOCK.fullmatch(cell[:80]):  # dateutil is slow, and a day's rows share their date
            clock = time(int(parts[2]), int(parts[3]), int(parts[4] or 0))
            return datetime.combine(_spelled_time(parts[1], day_first), clock)
        return _spelled_time(cell, day_first)


@lru_cache(maxsize=8)
def _spelled_time(cell: str, day_first: bool) -> datetime:
    from dateutil import parser

    numeric = NUMERIC_DATE.match(cell)
    if numeric and int(numeric[3 if day_first else 1]) > 12:  # dateutil would swap the two without a word
        raise ValueError(_NO_DATE)
    cell = _NAMED_OFFSET.sub(" ", _FOREIGN_WEEKDAY.sub("", re.sub("[年月]", "-", cell[:80]).replace("日", " ")))
    defaults = (datetime.combine(day, time()) for day in (date(2000, 1, 1), date(2004, 3, 3)))
    try:
        first, second = (
            parser.parse(cell, default=default, dayfirst=bool(numeric) and day_first, tzinfos=_offset)
            for default in defaults
        )
    except parser.ParserError:
        raise ValueError(_NO_DATE) from None
    if first != second:
        raise ValueError("it lacks its year, month or day")
    return first


def _offset(name: str | None, offset: int | None) -> int | None:
    if offset is not None or not name:
        return offset
    if name not in _ZONES:
        raise ValueError(f"its zone {name} is not known")
    return _ZONES[name] * 3600
