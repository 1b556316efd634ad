"""Flags that several commands take."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import AfterValidator

from gateway.api import about, form
from gateway.api.since import Day, DayOrSpan
from traderhub.market.symbols import spelled
from traderhub.sources.route import Record

Symbol = Annotated[str, AfterValidator(spelled), about("Such as AAPL, BRK.B or, outside the US, VOD.L.")]
Since = Annotated[
    DayOrSpan | None, about("The first day, or a span such as 30d; the result says what the default was.")
]
Until = Annotated[Day | None, about("The last day. Figures are as revised since, and not as they were known then.")]
Words = Annotated[str, about("Words to find, in any order.", pattern=form(r"\w", "at least one word"), max_length=200)]


def split(given: Iterable[str]) -> list[str]:
    """A repeatable flag may also be given commas."""
    return list(dict.fromkeys(part.strip() for one in given for part in one.split(",") if part.strip()))


def matching(rows: Sequence[Record], words: str, *fields: str) -> list[Record]:
    """Rows that have every word in those fields. One whose first field is the whole query comes first."""
    columns = [[row[field] or "" for row in rows] for field in fields]
    texts = [" ".join(cells).lower() for cells in zip(*columns, strict=True)]
    places: Iterable[int] = range(len(rows))
    for word in words.lower().split():
        places = [place for place in places if word in texts[place]]
    return sorted((rows[place] for place in places), key=lambda row: row[fields[0]].lower() != words.lower().strip())
