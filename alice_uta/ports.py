"""What trading needs from other domains. `gateway/app.py` supplies each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Protocol

from gateway.api import Service
from gateway.api.sheets import Dialect


class Bar(Protocol):
    """`time` is a date for a daily or longer bar, and otherwise a datetime with a zone."""

    @property
    def time(self) -> date: ...
    @property
    def open(self) -> Decimal: ...
    @property
    def high(self) -> Decimal: ...
    @property
    def low(self) -> Decimal: ...
    @property
    def close(self) -> Decimal: ...
    @property
    def volume(self) -> Decimal | None: ...


@dataclass(frozen=True)
class BarReader(Service):
    read: Callable[[bytes, str, Dialect], Sequence[Bar]]
