"""One cell of a table, as people write numbers and times."""

import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache

_BLANKS = frozenset({"", "-", "--", "–", "—", "null", "n/a", "#n/a", "na", "nan", "none"})
_PLAIN = re.compile(r"-?\d{1,18}(\.\d{1,24})?", re.ASCII)
_DECORATION = re.compile(r"[\s'’$€£¥₹\ufffd]|^[A-Z]{2,3}(?=[\s$\d])|(?<=[\s\d])[A-Z]{3}$")
_WRITTEN = re.compile(r"([+-]?)([\d.,]{1,40})(e[+-]?\d{1,2})?([kmb]?)", re.ASCII | re.IGNORECASE)
NUMERIC_DATE = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\b", re.ASCII)
_SCALES = {"": 0, "k": 3, "m": 6, "b": 9}
_SERIAL_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001 - a spreadsheet's times have no zone
_WITH_CLOCK = re.compile(r"(.*\d),? (\d\d?):(\d\d)(?::(\d\d))?", re.ASCII)


def is_blank(cell: str) -> bool:
    return len(cell) < 5 and cell.lower() in _BLANKS


def evident_mark(digits: str) -> str | None:
    marks = [character for character in digits if character in ".,"]
    if not marks:
        return None
    if len(set(marks)) == 2:
        return marks[-1]
    if len(marks) > 1:
        return "," if marks[0] == "." else "."
    whole, fraction = digits.split(marks[0])
    return marks[0] if len(fraction) != 3 or len(whole) > 3 or whole in ("", "0") else None


def read_number(cell: str, mark: str) -> Decimal | None:
    if mark == "." and _PLAIN.fullmatch(cell):
        return Decimal(cell)
    if is_blank(cell):
        return None
    bare = _DECORATION.sub("", cell).replace("−", "-")
    match = _WRITTEN.fullmatch(f"-{bare[1:-1]}" if bare.startswith("(") and bare.endswith(")") else bare)
    if not match:
        raise ValueError(cell)
    sign, digits, exponent, scale = match.groups("")
    whole, _, fraction = digits.partition(mark)
    groups = whole.split("," if mark == "." else ".")
    well_grouped = len(groups) == 1 or (
        len(groups[-1]) == 3 and 0 < len(groups[0]) <= 3 and all(len(group) in (2, 3) for group in groups[1:])
    )
    if not well_grouped or not f"{''.join(groups)}{fraction}".isdecimal():
        raise ValueError(cell)
    return Decimal(f"{sign}{''.join(groups) or 0}.{fraction}{exponent}").scaleb(_SCALES[scale.lower()])


def read_time(cell: str, day_first: bool) -> datetime:
    if len(cell) != 8 and _PLAIN.fullmatch(cell):
        number = float(cell)
        if 10_000 < number < 100_000:
            return _SERIAL_ZERO + timedelta(seconds=round(number * 86_400))
        if number < 10**8:
            raise ValueError(cell)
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

    def known_zone(name: str | None, offset: int | None) -> int | None:
        if name and offset is None:
            raise ValueError(f"{name} could be any of several zones")
        return offset

    numeric = NUMERIC_DATE.match(cell)
    if numeric and int(numeric[3 if day_first else 1]) > 12:  # dateutil would swap the two without a word
        raise ValueError(cell)
    cell = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", cell[:80])  # and would read GMT+2 as two hours west
    first, second = (
        parser.parse(
            cell,
            default=datetime.combine(default, datetime.min.time()),
            dayfirst=bool(numeric) and day_first,
            tzinfos=known_zone,
        )
        for default in (date(2000, 1, 1), date(2004, 3, 3))
    )
    if first != second:  # a part of the date came from the default
        raise ValueError(cell)
    return first
