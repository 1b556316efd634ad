"""What market data needs from trading. `gateway/app.py` supplies it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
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


@dataclass(frozen=True)
class BrokerQuotes(Service):
    quote: Callable[[str, str], BrokerQuote]  # account, symbol
