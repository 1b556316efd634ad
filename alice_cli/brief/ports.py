"""What the brief needs that no command gives. `gateway/app.py` supplies it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol

from gateway.api import AliceError, Service


class Report(Protocol):
    @property
    def symbol(self) -> str: ...
    @property
    def time(self) -> datetime: ...
    @property
    def estimated(self) -> bool: ...
    @property
    def stale_reason(self) -> str | None: ...


@dataclass(frozen=True)
class NextEarnings(Service):
    """`upcoming(symbols, within, seconds to wait)` gives the reports, soonest first, and the symbols that failed."""

    upcoming: Callable[[Iterable[str], timedelta, float], tuple[Sequence[Report], Mapping[str, AliceError]]]
