"""What Alice asks of a broker.

A read that fails raises `Unavailable` or `NotFound`, and is never an empty answer. A write raises `Rejected` only
when the venue has definitely not acted; any other exception leaves the outcome unknown. No write is ever retried.
"""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import ClassVar, NamedTuple

from alice_uta.core.holdings import Activity, Holdings
from alice_uta.core.order_rules import Abilities
from alice_uta.core.orders import Order, Terms
from alice_uta.core.prices import MarketClock, Mode, Quote
from alice_uta.ledger.ledger import Ledger
from alice_uta.settings import AccountSettings
from gateway.api import Services
from gateway.api.errors import NoData
from traderhub.market.instruments import Instrument, TimeInForce

FORGOTTEN = "the broker no longer knows it"  # the reason of an order that could be neither cancelled nor found


class Rejected(Exception):
    """The venue said no, for the reason given."""


class PastBars(NamedTuple):
    """Adjusted for splits. A row is its start in seconds since 1970, then open, high, low, close and volume.

    A day starts at midnight UTC of its date.
    """

    currency: str
    rows: list[list[float | None]]


@dataclass(frozen=True)
class BrokerContext:
    """What a broker is built from."""

    account: str
    settings: Callable[[], AccountSettings]  # as they are now
    folder: Path  # for files of its own
    cache: Path
    services: Services
    ledger: Ledger  # to read: what Alice has seen of this account so far
    keys: Callable[[], dict[str, str]]  # those that `Broker.needs` asked for


class Reader(ABC):
    """The half that reads an account.

    Called from several threads. Symbols, in and out, are those that `instrument` returns.
    """

    modes: ClassVar[tuple[Mode, ...]]  # the first is the default
    is_outside: ClassVar[bool] = True

    # How long a position may differ from the ledger's before it is taken in as an adjustment. None for never.
    explains_within: timedelta | None = None

    # How often it is synced in the background while orders work.
    poll = timedelta(seconds=30)

    def __init__(self, venue: BrokerContext) -> None:
        """Contacts nothing."""
        self.venue = venue

    @classmethod
    def needs(cls, settings: AccountSettings) -> dict[str, str]:
        """The secrets to ask the owner for, each with its prompt. Raises for settings that cannot work."""
        return {}

    @property
    def is_down(self) -> bool:
        """Whether the last request went unanswered."""
        return False

    def is_unbooked_fee(self, symbol: str, shortfall: Decimal) -> bool:
        """Whether a holding that is this much below the ledger's is a fee that the venue reports later."""
        return False

    def bars(self, symbol: str, length: timedelta, start: datetime, end: datetime) -> PastBars:
        """For research. `length` is 1, 5 or 30 minutes, or a day."""
        raise NoData(f"{self.venue.account} gives no bars", "a crypto venue's are public: use ccxt:EXCHANGE")

    @abstractmethod
    def instrument(self, symbol: str) -> Instrument:
        """From any of the ways in which people write it."""

    @abstractmethod
    def search(self, query: str) -> list[Instrument]: ...

    @abstractmethod
    def quote(self, symbol: str) -> Quote: ...

    @abstractmethod
    def clock(self) -> MarketClock: ...

    @abstractmethod
    def holdings(self) -> Holdings: ...

    @abstractmethod
    def open_orders(self) -> list[Order]:
        """All of them, stops and legs included."""

    @abstractmethod
    def order(self, order_id: str, symbol: str) -> Order | None: ...

    @abstractmethod
    def activity(self, cursor: str | None) -> tuple[list[Activity], str | None]:
        """Fills, cash flows and splits after a cursor, oldest first, and the next cursor. Repeats are harmless.

        With no cursor, an outside broker begins at about now: what it holds already is taken in as an opening.
        """

    def close(self) -> None:  # noqa: B027 - most brokers hold nothing
        """Let go of files and connections."""


class Broker(Reader):
    """A reader that also trades. Only `orders/execution.py` calls `place`, `amend` and the cancels."""

    # How long after an order is sent that `find` not finding it proves that it never arrived. None for never.
    lists_within: timedelta | None = None

    # And for how long it does, before the venue may have forgotten it.
    remembers_for = timedelta.max

    # Whether cancelling one order of a bracket or a linked pair cancels them all.
    cancels_legs_together = False

    @classmethod
    def barred(cls, venue: BrokerContext) -> str | None:
        """Why this account has to be read-only, if it has."""
        return None

    def default_tif(self, instrument: Instrument, terms: Terms) -> TimeInForce:
        return instrument.default_tif

    def objection(self, instrument: Instrument, terms: Terms) -> str | None:
        """What the venue would not take in terms that its abilities allow one by one."""
        return None

    def objection_to_amending(self, order: Order, qty: Decimal) -> str | None:
        """Why a venue that amends would not give this order a new quantity."""
        return None

    def hurried(self) -> contextlib.AbstractContextManager[object]:
        """For a halt: within it, this thread's requests wait for no rate limit of Alice's own."""
        return contextlib.nullcontext()

    def quantities(self, symbols: Collection[str]) -> dict[str, Decimal]:
        """How much of each there is for a sale to close, negative if short, in as few requests as the venue allows."""
        holdings = self.holdings()
        return {symbol: holdings.qty(symbol) for symbol in symbols}

    def cancel_all(self, orders: Sequence[Order]) -> list[Order | Exception]:
        """For each order, what `cancel` would return or raise."""
        answers: list[Order | Exception] = []
        for order in orders:
            try:
                answers.append(self.cancel(order))
            except Exception as error:
                answers.append(error)
        return answers

    @abstractmethod
    def abilities(self, instrument: Instrument) -> Abilities: ...

    @abstractmethod
    def find(self, client_id: str, symbol: str) -> Order | None: ...

    @abstractmethod
    def place(self, terms: Terms, client_id: str) -> Order: ...

    @abstractmethod
    def amend(self, order: Order, terms: Terms, client_id: str) -> Order:
        """`terms.qty` is the new total, counting what has filled."""

    @abstractmethod
    def cancel(self, order: Order) -> Order:
        """The order as it then stands, which may be filled, cancelled already, or not cancelled yet."""
