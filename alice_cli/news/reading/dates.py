"""Dates in feeds and exports. One that could mean two days is no date."""

import contextlib
import re
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple

from dateutil import parser

# RFC 822 gives the American meaning of CST. IST has three, so it is left out.
_ZONES = {
    **dict.fromkeys(["UTC", "UT", "GMT", "Z", "WET"], 0),
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "HKT": 8,
    "SGT": 8,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
}
_YEAR_FIRST = re.compile(r"\d{4}")
_FOREIGN_WEEKDAY = re.compile(r"^[^\W\d]+\.?,\s*(?=\d{1,2} )")
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")  # dateutil would turn its sign round
_TWO_DEFAULTS = datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC)


class Stamp(NamedTuple):
    """A day with no time runs from its first second to its last."""

    earliest: datetime
    latest: datetime


def read_date(written: str | float) -> Stamp:
    """A time with no zone is UTC. Raises ValueError, which says why."""
    text = str(written).strip()[:100]
    try:
        if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", text):
            moment = datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
            return Stamp(moment, moment)
        moment = _parse(text)
        is_day = moment.time() == time() and not re.search(r":|T\d", text)
        moment = moment.astimezone(UTC)
        return Stamp(moment, moment + timedelta(seconds=86_399 * is_day))
    except (OverflowError, parser.ParserError):
        raise ValueError("it is not a date") from None


def _parse(text: str) -> datetime:
    with contextlib.suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    text = _NAMED_OFFSET.sub(" ", _FOREIGN_WEEKDAY.sub("", re.sub("[年月]", "-", text).replace("日", " ")))
    day_first = not _YEAR_FIRST.match(text)
    one = parser.parse(text, default=_TWO_DEFAULTS[0], tzinfos=_zone)
    if one != parser.parse(text, default=_TWO_DEFAULTS[1], tzinfos=_zone):
        raise ValueError("it lacks its year, month or day")
    if day_first and one != parser.parse(text, default=_TWO_DEFAULTS[0], tzinfos=_zone, dayfirst=True):
        raise ValueError("its day and month could be either way round")
    return one


def _zone(name: str | None, offset: int | None) -> tzinfo:
    if offset is None and name and name not in _ZONES:
        raise ValueError(f"its zone {name} is not known")
    return timezone(timedelta(hours=_ZONES[name or "UTC"]) if offset is None else timedelta(seconds=offset))
