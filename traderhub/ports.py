"""What traderhub needs from other domains. `gateway/app.py` supplies each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from gateway.api import Service


class Closes(NamedTuple):
    """Daily, oldest first. `days` are the seconds from 1970 to each one's midnight UTC."""

    days: Sequence[int]
    prices: Sequence[float]
    source: str
    as_of: datetime
    adjusted: str
    stale_reason: str | None
    warnings: Sequence[str]


@dataclass(frozen=True)
class Prices(Service):
    """`closes(symbol, count, as_of)` gives the newest that had closed by then."""

    closes: Callable[[str, int, datetime | None], Closes]


@dataclass(frozen=True)
class NewsArchive(Service):
    """A story has a title, source, text, url, published time and symbols."""

    add: Callable[[Iterable[Mapping[str, Any]]], object]
