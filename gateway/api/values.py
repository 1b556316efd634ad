"""The kinds of value that commands take and give: numbers, durations, times and text."""

import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import ROUND_HALF_EVEN, Context, Decimal
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, WithJsonSchema

MAX_TEXT = 10_000

_NUMBER = re.compile(r"[+-]?(\d{1,12}(\.\d{0,12})?|\.\d{1,12})", re.ASCII)
_SPAN = re.compile(r"(\d{1,9}(?:\.\d{1,6})?)\s*([a-z]+)\s*", re.ASCII)
_UNITS = {
    "w": (604_800, "week weeks"),
    "d": (86_400, "day days"),
    "h": (3600, "hr hrs hour hours"),
    "m": (60, "min mins minute minutes"),
    "s": (1, "sec secs second seconds"),
}
_SECONDS = {name: size for unit, (size, words) in _UNITS.items() for name in (unit, *words.split())}
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDE = Context(prec=60, rounding=ROUND_HALF_EVEN)


class Value(BaseModel):
    """An immutable value. Its validator is built on first use, which keeps a cold start short."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


def about(text: str, **limits: Any) -> Any:
    """Describes an argument or field, for help and schemas: `Annotated[int, about("How many.", ge=1)]`."""
    return Field(description=text, **limits)


def plain(number: Decimal) -> str:
    """Exact, with no exponent and no trailing zeros."""
    return format(number.normalize(_WIDE), "f") if number else "0"


def rounded(number: Decimal, places: int) -> Decimal:
    result = number.quantize(Decimal(1).scaleb(-places), context=_WIDE)
    return result or abs(result)


def _two_places(number: Decimal) -> str:
    return format(rounded(number, 2), "f")


def parse_number(typed: object) -> Decimal:
    """Stricter than Decimal, which reads 1_0, 1e400 and NaN."""
    if isinstance(typed, Decimal):
        return typed
    if isinstance(typed, float):  # from JSON, where 0.00001 arrives as 1e-05
        typed = format(Decimal(repr(typed)), "f")
    if isinstance(typed, bool) or not _NUMBER.fullmatch(str(typed).strip()):
        raise ValueError("write a plain number such as 1500 or 0.25, with at most 12 digits on each side of the point")
    return Decimal(str(typed).strip())


def parse_duration(typed: object) -> timedelta:
    if isinstance(typed, timedelta):
        return typed
    text = str(typed).strip().lower()[:80]
    spans = _SPAN.findall(text)
    if not spans or _SPAN.sub("", text) or any(unit not in _SECONDS for _, unit in spans):
        raise ValueError("write a duration with its unit, such as 90s, 15m, 1h30m or 2d")
    seconds = sum(float(count) * _SECONDS[unit] for count, unit in spans)
    if seconds > 100 * 365 * 86_400:
        raise ValueError("a duration is at most 100 years")
    return timedelta(seconds=seconds)


def spell_duration(span: timedelta) -> str:
    rest, parts = span.total_seconds(), []
    for unit in "dhm":
        count, rest = divmod(rest, _SECONDS[unit])
        if count:
            parts.append(f"{count:.0f}{unit}")
    return "".join(parts) + (f"{rest:g}s" if rest or not parts else "")


def parse_moment(typed: object, *, end_of_day: bool = False) -> datetime:
    """An ISO 8601 time. One without a zone is UTC; a bare date is the start of that day, or its end."""
    if isinstance(typed, datetime):
        return typed if typed.tzinfo else typed.replace(tzinfo=UTC)
    text = str(typed).strip()
    try:
        if len(text) <= len("2024-05-01"):
            moment = datetime.combine(date.fromisoformat(text), time(23, 59, 59) if end_of_day else time())
        else:
            moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("write a date or time such as 2024-05-01 or 2024-05-01T09:30-04:00") from None
    if not 1800 <= moment.year <= 2200:
        raise ValueError("the year must be from 1800 to 2200")
    return parse_moment(moment)


def harmless(text: str, *, one_line: bool = False) -> str:
    """Text that cannot move the cursor, change direction or, on one line, forge a row or a column."""
    text = _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))
    return text.replace("\t", " ").replace("\n", " ⏎ ") if one_line else text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it may not be empty")
    return text.strip()


def _positive(number: Decimal) -> Decimal:
    if number <= 0:
        raise ValueError("it must be more than 0")
    return number


_AS_STRING = WithJsonSchema({"type": "string", "format": "decimal"})

# Given out. All are decimal strings in JSON; `Number` is exact, the others are shown to two places.
Number = Annotated[Decimal, PlainSerializer(plain, when_used="json"), _AS_STRING]
Money = Annotated[Decimal, PlainSerializer(_two_places, when_used="json"), _AS_STRING]
Percent = Money

# Taken in.
Typed = Annotated[Number, BeforeValidator(parse_number), _AS_STRING]
Positive = Annotated[Typed, AfterValidator(_positive)]
Text = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(_not_blank)]
Duration = Annotated[
    timedelta,
    BeforeValidator(parse_duration),
    PlainSerializer(spell_duration, when_used="json"),
    WithJsonSchema({"type": "string", "format": "span"}),
]

# Both.
Moment = Annotated[
    datetime,
    BeforeValidator(parse_moment),
    PlainSerializer(lambda moment: moment.isoformat(timespec="seconds"), when_used="json"),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
