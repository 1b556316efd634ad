"""One account: its settings, its ledger and its broker."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta, tzinfo
from decimal import Decimal
from typing import TYPE_CHECKING, Literal, cast

from alice_uta.accounts.clocks import RealTime, SimulatedTime
from alice_uta.brokers.catalog import SIMULATOR, broker_named
from alice_uta.brokers.interface import Broker, BrokerContext, PastBars
from alice_uta.core.account_state import AccountState
from alice_uta.core.commits import HASH_LENGTH, Commit
from alice_uta.core.holdings import Holdings
from alice_uta.core.prices import Mode, Quote
from alice_uta.ledger.ledger import Ledger
from alice_uta.settings import AccountSettings, Trading
from gateway.api import AliceError, Clock, Damaged, Home, NotFound, Refused, Services, Unavailable
from gateway.runtime.halt_notes import HaltNotes
from gateway.storage.config import Config
from gateway.storage.events import Events
from gateway.storage.vault import Vault
from traderhub.market.feed import Feed
from traderhub.market.instruments import identify

if TYPE_CHECKING:
    from alice_uta.brokers.sim.broker import Simulator

LOCK_SECONDS = 60
LONGEST_CLOSURE = timedelta(days=12)


class Account:
    """`exclusive` is the account's lock: whoever talks to the broker in order to write holds it.

    Staging, committing and reading take only the ledger's own brief lock, so a slow broker does not delay them.
    """

    def __init__(
        self, id: str, settings: Callable[[], AccountSettings], services: Services, is_taken: Callable[[str], bool]
    ) -> None:
        home = services.get(Home)
        self.id, self._settings, self._is_taken = id, settings, is_taken
        self.folder, self.cache = home / f"trading/{id}", home / f"cache/trading/{id}"
        self.clock, self.events, self.config = services.get(Clock), services.get(Events), services.get(Config)
        self._real, self._simulated = (
            RealTime(self.clock, self.config),
            SimulatedTime(self.clock, self.config, self._as_simulator),
        )
        self.ledger = Ledger(self.folder, self.cache)
        self.halt_notes, self._vault = services.get(HaltNotes), services.get(Vault)
        self.venue = BrokerContext(id, settings, self.folder / "venue", self.cache, services, self.ledger, self._keys)
        self.drift: dict[str, tuple[Decimal, datetime]] = {}  # from the ledger's position, and since when
        self.missing: dict[str, datetime] = {}  # the working orders that the broker does not know, and since when
        self.tried: dict[object, datetime] = {}  # what Alice did or said unasked, so that it is not repeated at once
        self.last_holdings: Holdings | None = None
        self.snapshots_owed: deque[Literal["push", "rejection"]] = deque()
        self._lock, self._connecting = threading.RLock(), threading.Lock()
        self._broker: tuple[object, Broker] | None = None

    @property
    def settings(self) -> AccountSettings:
        return self._settings()

    @property
    def trading(self) -> Trading:
        return self.config.get(Trading)

    @property
    def mode(self) -> Mode:
        return self.settings.mode

    @property
    def broker(self) -> Broker:
        """Built on first use, and again when the way to reach it changes."""
        settings = self.settings
        route = (settings.route, settings.currency)
        with self._connecting:
            if self.is_locked:
                self._disconnect()
                self._keys()
            if settings.mode != "sim" and not self._vault.has_passphrase and broker_named(settings.broker).is_outside:
                self._disconnect()  # one with no keys to lose would outlive a reset, or arrive by an edit of the config
                message = f"{self.id} is at an outside broker, and this home has no passphrase"
                raise Refused(message, "the owner can run: alice passphrase set", code="no-passphrase")
            if not self._broker or self._broker[0] != route:
                self._disconnect()
                kind = broker_named(settings.broker)
                if settings.mode not in kind.modes:
                    raise Damaged(f'the broker "{settings.broker}" of {self.id} has no mode "{settings.mode}"')
                self._broker = route, kind(self.venue)
            return self._broker[1]

    @property
    def time(self) -> RealTime:
        return self._simulated if self.settings.broker == SIMULATOR else self._real

    @property
    def simulator(self) -> "Simulator | None":
        """For an account whose prices and clock are its own, and not the market's."""
        return None if self.time.is_real else self._as_simulator()

    @property
    def is_locked(self) -> bool:
        return self.mode != "sim" and self._vault.is_locked and self._vault.has_sealed(self.id)

    @property
    def is_down(self) -> bool:
        connected = self._broker
        return connected is not None and connected[1].is_down

    def holdings(self) -> Holdings:
        """From the broker, and remembered so that a reader has something to see while it is away."""
        self.last_holdings = self.broker.holdings()
        return self.last_holdings

    @contextlib.contextmanager
    def exclusive(self, wait: float = LOCK_SECONDS) -> Iterator[None]:
        if not self._lock.acquire(timeout=wait):
            raise Unavailable(f"{self.id} is busy with its broker, so nothing was done", "try again", code="busy")
        try:
            yield
        finally:
            self._lock.release()

    def alice_id(self, symbol: str) -> str:
        return f"{self.id}:{symbol}"

    def as_traded(self, symbol: str) -> str:
        """The broker's spelling, which rules must have in order to match. It need not be known there yet."""
        symbol = symbol.strip().removeprefix(f"{self.id}:")
        try:
            return self.broker.instrument(symbol).symbol
        except NotFound:
            return identify(symbol).symbol

    def knows(self, symbol: str) -> bool:
        """Whether there is such an instrument. A simulated account can be given a price for any that is well known."""
        try:
            self.broker.instrument(symbol)
        except NotFound as error:
            is_awaited = error.code == "no-price-yet"
            return bool(self.simulator and (is_awaited or self.venue.services.get(Feed).well_known(symbol)))
        return True

    def as_known(self, symbol: str) -> str:
        """`as_traded`, for a limit, which would guard nothing under a mistyped name."""
        if not self.knows(traded := self.as_traded(symbol)):
            hint = f"see: alice-uta contract search --account {self.id} --query NAME"
            raise NotFound(f'nothing was changed: {self.id} has no instrument "{traded}"', hint, code="unknown-symbol")
        return traded

    def now(self) -> datetime:
        """The clock that cooldowns and daily limits follow, which in a replay is the replay's."""
        return self.time.now()

    def zone(self) -> tzinfo | None:
        return self.ledger.days.zone

    def follow_zone(self) -> None:
        """Read it afresh. The ledger's totals are by day, so a change has them added up again."""
        self.ledger.days.zone = self.time.zone()

    def today(self) -> date:
        return self.day_of(self.now())

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone()).date()

    def quote(self, symbol: str) -> Quote:
        """The last close is not stale while the market is shut."""
        quote = self.broker.quote(symbol)
        if quote.price <= 0:
            raise Unavailable(f"{self.id} quotes {symbol} at {quote.price}, which is no price", code="no-price")
        oldest = self.trading.max_price_age if quote.market_open else LONGEST_CLOSURE
        return quote.but(stale=True) if self.time.is_real and self.clock.now() - quote.as_of > oldest else quote

    def outside_quote(self, symbol: str) -> Quote:
        return self.quote(self._listed_outside(symbol))

    def outside_bars(self, symbol: str, length: timedelta, start: datetime, end: datetime) -> PastBars:
        return self.broker.bars(self._listed_outside(symbol), length, start, end)

    def _listed_outside(self, symbol: str) -> str:
        """For research, which never sees a simulator's price."""
        if not self.broker.is_outside:
            raise NotFound(f"{self.id} is simulated, so it is no source of prices", "name an account at a broker")
        return self.broker.instrument(symbol).symbol

    def quotes(self, symbols: Iterable[str]) -> dict[str, Quote]:
        """Those that can be had. What a missing one means is for the caller to say."""
        quotes = {}
        for symbol in dict.fromkeys(symbols):
            with contextlib.suppress(AliceError):
                quotes[symbol] = self.quote(symbol)
        return quotes

    def state(self, symbols: Iterable[str]) -> AccountState:
        """Working orders are read before holdings, so one that fills in between counts twice and never not at all."""
        working = self.ledger.working()
        holdings = self.holdings()
        quotes = self.quotes([*symbols, *(order.terms.symbol for order in working.values())])
        return AccountState(holdings, working, quotes, self.broker.cancels_legs_together)

    def has_guard(self, kind: str) -> bool:
        return any(rule.type == kind for rule in self.settings.guards)

    def with_unique_hash(self, commit: Commit) -> tuple[Commit, str]:
        """A commit whose short hash no account has used, and its digest."""
        while self._is_taken((digest := commit.digest())[:HASH_LENGTH]):
            commit = commit.but(nonce=commit.nonce + 1)
        return commit, digest

    def announce(self, kind: str, by: str = "alice", **data: object) -> None:
        self.events.announce(kind, by=by, account=self.id, mode=self.mode, **data)

    def disconnect(self) -> None:
        with self._connecting:
            self._disconnect()

    def close(self) -> None:
        self.disconnect()
        self.ledger.close()

    def _as_simulator(self) -> "Simulator":
        return cast("Simulator", self.broker)

    def _keys(self) -> dict[str, str]:
        try:
            return self._vault.unseal(self.id, bound_to=self.settings.route)
        except Refused as missing:
            hint = f"the owner can run: alice-uta account set --account {self.id} --new-keys"
            raise Refused(missing.message, hint, code=missing.code) from None

    def _disconnect(self) -> None:
        if self._broker:
            self._broker[1].close()
            self._broker = None
