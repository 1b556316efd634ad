"""The values of `--since`, which is a date, a time or a span that counts back, and of flags that take a whole day."""

import contextlib
from datetime import date, datetime, time, timedelta
from typing import Annotated, TypeVar

from pydantic import BeforeValidator, WithJsonSchema

from gateway.api.values import parse_duration, parse_moment

When = TypeVar("When", date, datetime)


def _moment_or_span(typed: object) -> datetime | timedelta:
    with contextlib.suppress(ValueError):
        return parse_duration(typed)
    try:
        return parse_moment(typed)
    except ValueError as error:
        raise ValueError(f"{error}, or a span such as 7d or 12w") from None


def _day(typed: object) -> date:
    with contextlib.suppress(ValueError):
        if (moment := parse_moment(typed)).time() == time():
            return moment.date()
    raise ValueError("write a day such as 2024-05-01, in a year from 1800 to 2200")


def _day_or_span(typed: object) -> date | timedelta:
    found = _moment_or_span(typed)
    if isinstance(found, timedelta) and found % timedelta(days=1):  # 3m is minutes, and was meant as months
        raise ValueError("write whole days or weeks, such as 7d or 12w")
    return _day(found) if isinstance(found, datetime) else found


_TEXT = WithJsonSchema({"type": "string"})

Day = Annotated[date, BeforeValidator(_day)]
MomentOrSpan = Annotated[datetime | timedelta, BeforeValidator(_moment_or_span), _TEXT]
DayOrSpan = Annotated[date | timedelta, BeforeValidator(_day_or_span), _TEXT]


def counted_back(since: When | timedelta | None, end: When) -> When | None:
    return end - since if isinstance(since, timedelta) else since
