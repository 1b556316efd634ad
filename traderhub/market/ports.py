"""What market data needs from trading. `gateway/app.py` supplies it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Protocol

from gateway.api import Service


class BrokerQuote(Protocol):
    @property
    def price(self) -> Decimal: ...
    @property
    def bid(self) -> Decimal | None: ...
    @property
    def ask(self) -> Decimal | None: ...
    @property
    def currency(self) -> str: ...
    @property
    def as_of(self) -> datetime: ...


class BrokerBars(Protocol):
    """As a module of `remote/` gives them, and adjusted for splits."""

    @property
    def currency(self) -> str: ...
    @property
    def rows(self) -> list[list[float | None]]: ...


@dataclass(frozen=True)
class Brokers(Service):
    """Each call takes an account and a symbol."""

    quote: Callable[[str, str], BrokerQuote]
    bars: Callable[[str, str, timedelta, datetime, datetime], BrokerBars]  # of that length, from a time to a time
