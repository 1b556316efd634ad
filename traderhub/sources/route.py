"""One kind of data: who has it, how to ask, how long it keeps, and what becomes of the answer."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from typing import Any, NamedTuple

Record = dict[str, Any]


class Answer(NamedTuple):
    """What a provider gave, as JSON, with what it was asked. `today` is the day that --as-of names, if it was given."""

    rows: list[Record]
    metadata: Record
    params: Record
    today: date


# Gives `rows`, and where it can `as_of`, a `note`, and any other field of the command's result.
Shape = Callable[[Answer], Record]


class Route(NamedTuple):
    """`source` is an OpenBB fetcher, served at `path` by an OpenBB server; with no path it is a function of ours.

    With `days`, it is asked for a `start_date` and an `end_date` so many days from today, unless the caller gives them.
    """

    provider: str
    source: str
    path: str | None
    lifetime: timedelta
    shape: Shape
    days: tuple[int, int] | None = None
    fixed: Mapping[str, Any] = {}
    needs_key: bool = False
    is_bundled: bool = False  # the provider's package holds the data
    may_be_empty: bool = False  # as a week without IPOs is, which is an answer and is kept like one
