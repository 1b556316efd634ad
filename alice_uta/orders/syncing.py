"""The job `__sync__`, which reconciles accounts unasked: at start-up, often while orders work, and seldom otherwise."""

import contextlib
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from urllib.parse import urlsplit

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.core.commits import LogEntry
from alice_uta.core.cover import Cover, loss
from alice_uta.core.holdings import Holdings
from alice_uta.core.prices import ZERO
from alice_uta.orders import exits
from alice_uta.orders.authority import has_expired
from alice_uta.reconcile.differences import Act, sync
from alice_uta.settings import Grants
from gateway import wire
from gateway.api import AliceError, Clock, Service, plain
from gateway.fetching.hosts import is_loopback
from gateway.runtime.jobs import Scheduler, back_off

UNSETTLED = timedelta(seconds=3)
IDLE = timedelta(minutes=5)


@dataclass
class _Turns:
    last: datetime | None = None
    last_with_positions: datetime | None = None
    failures: int = 0


class Syncing(Service):
    """Each account is synced in a thread of its own, so that a slow one holds up no other."""

    def __init__(self, registry: AccountRegistry, scheduler: Scheduler, clock: Clock) -> None:
        self._registry, self._scheduler, self._clock = registry, scheduler, clock
        self._turns: dict[str, _Turns] = {}
        self._heard_of: set[str] = set()  # a gateway starts locked, and the owner must know of that

    def begin(self) -> None:
        self._scheduler.every("__sync__", UNSETTLED, self._start_those_due)

    def _start_those_due(self) -> None:
        now = self._clock.now()
        for account in self._registry.in_use():
            turns = self._turns.setdefault(account.id, _Turns())
            if account.id not in self._heard_of and account.is_locked:
                account.announce("account.locked")
            self._heard_of.add(account.id)
            with contextlib.suppress(AliceError):  # a damaged ledger is for doctor to report
                interval, rest = _interval(account, is_first=turns.last is None), min(back_off(turns.failures), IDLE)
                if interval and _has_passed(max(interval, rest), turns.last, now):
                    self._scheduler.start(f"__sync__ {account.id}", partial(self._sync, account, turns))

    def _sync(self, account: Account, turns: _Turns) -> None:
        turns.last = now = self._clock.now()
        with_positions = _has_passed(IDLE, turns.last_with_positions, now)
        try:
            with account.exclusive(wait=0):
                reconcile(account, with_positions=with_positions)
        except AliceError as error:
            if error.code != "busy":
                turns.failures += 1
                if turns.failures == 1:
                    account.announce("account.offline", error=error.message)
            return
        if turns.failures:
            account.announce("account.online")
        turns.failures, turns.last_with_positions = 0, now if with_positions else turns.last_with_positions


def reconcile(account: Account, *, with_positions: bool = False, act: Act | None = None) -> LogEntry | None:
    """Sync, and then do what the news calls for. Returns the `[sync]` entry, if anything had changed."""
    with account.exclusive():
        entry = sync(account, with_positions=with_positions, act=act)
        exits.tend(account)
    for grant in account.config.get(Grants).grants:
        if grant.account == account.id:
            has_expired(account, grant)  # which notes it, should the clock be set back later
    if with_positions and account.last_holdings:
        _watch_stops(account, account.last_holdings)
    elif any(order.terms.type == "stop-limit" for order in account.ledger.working().values()):
        _watch_stops(account, account.holdings())
    return entry


def _watch_stops(account: Account, holdings: Holdings) -> None:
    """A gap past a stop's limit, or a liquidation price that moves, ends cover with no news of any order."""
    working = account.ledger.working()
    for position in holdings.positions:
        symbol, key = position.symbol, ("out of play", position.symbol)
        standing = Cover.of(symbol, position.qty, working)
        if not (lost := loss(symbol, standing, Cover.of_position(position, working))):
            account.tried.pop(key, None)
        elif key not in account.tried:
            account.tried[key] = account.clock.now()
            cause = f"it would be liquidated at {plain(position.liquidation_price or ZERO)}, before its stop"
            if loss(symbol, standing, Cover.of_position(position.but(liquidation_price=None), working)):
                cause = f"the price of {plain(position.price or ZERO)} is past the limit of its stop, which cannot fill"
            account.announce("cover.lost", symbol=symbol, loss=str(lost), cause=cause)


def _interval(account: Account, *, is_first: bool) -> timedelta | None:
    """None for an account that needs nothing or cannot be reached, whose broker is then not even loaded."""
    is_sim = not account.time.is_real
    if account.is_locked or not (account.ledger.journal.path.exists() if is_sim else may_connect(account)):
        return None
    with account.ledger.reading() as recorded:
        unsettled, working = bool(recorded.unsettled), bool(recorded.working or recorded.exits_removed)
    if is_sim:
        return UNSETTLED if unsettled or exits.needs_tending(account) else None
    if unsettled or is_first:
        return UNSETTLED
    return account.broker.poll if working else IDLE


def may_connect(account: Account) -> bool:
    address = urlsplit(account.settings.base_url or "")
    return not wire.is_offline() or address.scheme == "unix" or is_loopback(address.hostname)


def _has_passed(span: timedelta, since: datetime | None, now: datetime) -> bool:
    return since is None or not since <= now < since + span
