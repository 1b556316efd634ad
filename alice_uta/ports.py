"""What trading needs from other domains. `gateway/app.py` supplies each."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Literal, Protocol

from gateway.api import AliceError, Service
from gateway.formats.sheets import Dialect
from traderhub.market.sessions import Hours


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


class BarFile(Protocol):
    """Oldest first, never none, and with every price above 0."""

    @property
    def span(self) -> tuple[date, date]: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Bar]: ...


@dataclass(frozen=True)
class BarReader(Service):
    read: Callable[[bytes, str, Dialect], BarFile]


class Figure(Protocol):
    """Where a number came from, and the source's own time for it."""

    @property
    def source(self) -> str: ...
    @property
    def as_of(self) -> datetime: ...
    @property
    def stale(self) -> bool: ...


class Listed(Protocol):
    @property
    def symbol(self) -> str: ...
    @property
    def name(self) -> str | None: ...
    @property
    def kind(self) -> str: ...
    @property
    def currency(self) -> str | None: ...


class MarketQuote(Figure, Listed, Protocol):
    """Prices are in whole units of `currency`, never pence."""

    @property
    def price(self) -> Decimal: ...
    @property
    def bid(self) -> Decimal | None: ...
    @property
    def ask(self) -> Decimal | None: ...
    @property
    def market_open(self) -> bool | None: ...


class Series(Figure, Protocol):
    """Closed bars, oldest first, and never none."""

    @property
    def adjusted(self) -> str: ...
    @property
    def currency(self) -> str | None: ...
    def __iter__(self) -> Iterator[Bar]: ...


class Action(Protocol):
    """`amount` is new shares for each old one, or cash for each of today's shares."""

    @property
    def kind(self) -> Literal["split", "dividend"]: ...
    @property
    def on(self) -> date: ...
    @property
    def amount(self) -> Decimal: ...


@dataclass(frozen=True)
class MarketData(Service):
    """Public prices. Each call raises `NotFound` or `Unavailable` where it has no answer."""

    daily: Callable[[str, date, date], Series]  # from a day to a day; the owner's imported bars come first
    # The rest never come from an imported file.
    quotes: Callable[[Iterable[str]], Mapping[str, MarketQuote | AliceError]]  # by each symbol as it was given
    rate: Callable[[str, str], MarketQuote]  # whose price is one unit of the first currency, in the second
    bars_since: Callable[[str, datetime], Series]  # intraday: the shortest that reach back so far
    actions_since: Callable[[str, date], Sequence[Action]]  # after that day
    hours: Callable[[str], Hours]
    search: Callable[[str], Sequence[Listed]]
    is_well_known: Callable[[str], bool]  # without asking any source


@dataclass(frozen=True)
class Confinement(Service):
    """`gap` says why some agent could see the home's secrets, if one could."""

    gap: Callable[[], str | None]
