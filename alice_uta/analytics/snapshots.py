"""Each account's equity over time, in `trading/<account>/snapshots.jsonl`."""

import contextlib
import threading
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from alice_uta.account import Account
from alice_uta.analytics.periods import day_of
from alice_uta.core.holdings import Holdings
from alice_uta.desk import Desk, Survey
from alice_uta.reconciliation import refresh
from gateway.api import AliceError, Number, Service, Unavailable, Value, plain
from gateway.api.lifecycle import Lifecycle
from gateway.storage.projection import Projection

RETRY_AFTER = timedelta(seconds=3)

Trigger = Literal["schedule", "push", "rejection", "manual", "replay", "opening"]


class Snapshot(Value):
    """`at` is on the account's own clock. Of an `opening`, which is before the first push, only equity is known."""

    at: datetime
    trigger: Trigger
    currency: str
    equity: Number
    cash: Number | None = None
    positions: dict[str, tuple[Number, Number | None]] = {}  # quantity and price

    @classmethod
    def of(cls, holdings: Holdings, at: datetime, trigger: Trigger) -> Self:
        positions = {position.symbol: (position.qty, position.price) for position in holdings.positions}
        balance = {"currency": holdings.currency, "equity": holdings.equity, "cash": holdings.cash}
        return cls.model_validate({**balance, "at": at, "trigger": trigger, "positions": positions})


class _Latest(BaseModel, defer_build=True):
    snapshot: Snapshot | None = None


class SnapshotLog(Projection[_Latest, Snapshot]):
    state_type, record_type = _Latest, Snapshot
    tables = """
        CREATE TABLE snapshots (at REAL, day TEXT, equity TEXT, cash TEXT, cause TEXT);
        CREATE TABLE closes (day TEXT PRIMARY KEY, at REAL, equity TEXT, cash TEXT, cause TEXT) WITHOUT ROWID;
        CREATE INDEX snapshots_by_time ON snapshots (at);
    """

    def __init__(self, folder: Path, cache: Path) -> None:
        super().__init__(folder / "snapshots.jsonl", cache / "snapshots.sqlite")
        self.repair_hint = f"restore it from a backup, or move it and {folder / 'snapshots.head'} aside"

    def apply(self, record: Snapshot) -> None:
        self._state.snapshot = record
        cash = None if record.cash is None else plain(record.cash)
        row = (record.at.timestamp(), day_of(record.at).isoformat(), plain(record.equity), cash, record.trigger)
        self.execute("INSERT INTO snapshots VALUES (?, ?, ?, ?, ?)", *row)
        self.execute("INSERT OR REPLACE INTO closes VALUES (?2, ?1, ?3, ?4, ?5)", *row)

    @property
    def latest(self) -> Snapshot | None:
        with self.reading() as state:
            return state.snapshot


class Snapshots(Service):
    """One that follows a push or a rejection is only noted then, and taken just after, so that neither waits."""

    def __init__(self, desk: Desk, lifecycle: Lifecycle) -> None:
        self._desk, self._lifecycle = desk, lifecycle
        self._logs: dict[str, SnapshotLog] = {}
        self._owed: dict[str, list[Trigger]] = {}
        self._failing: set[str] = set()
        self._lock = threading.Lock()

    def log(self, account: Account) -> SnapshotLog:
        with self._lock:
            if account.id not in self._logs:
                self._logs[account.id] = SnapshotLog(account.folder, account.cache)
            return self._logs[account.id]

    def owe(self, account_id: str, trigger: Trigger) -> None:
        with self._lock:
            self._owed.setdefault(account_id, []).append(trigger)

    @property
    def is_owing(self) -> bool:
        return bool(self._owed)

    def pay(self, only: str | None = None, *, retry: bool = True) -> None:
        """Take those that are owed."""
        with self._lock:
            owed = {id: self._owed.pop(id) for id in list(self._owed) if only in (None, id)}
        for id, triggers in owed.items():
            with contextlib.suppress(AliceError):
                self.take(id, *triggers, retry=retry)

    def take(self, only: str | None, *triggers: Trigger, retry: bool = True) -> Survey[Snapshot]:
        """Of one account or all. Those that fail get one more try, after the others have had theirs."""
        accounts, taken, errors = self._desk.accounts(only), list[tuple[Account, Snapshot]](), {}
        for attempt in range(1 + retry):
            if attempt and (not errors or self._lifecycle.stopping.wait(RETRY_AFTER.total_seconds())):
                break
            accounts, errors = list(errors) if attempt else accounts, dict[Account, AliceError]()
            for account in accounts:
                try:
                    taken.append((account, self._take(account, triggers)))
                    self._failing.discard(account.id)
                except AliceError as error:
                    errors[account] = error
        for account, cause in errors.items():
            if account.id not in self._failing:
                self._failing.add(account.id)
                self._desk.events.announce("snapshot.failed", account=account.id, error=cause.message)
        return Survey(taken, [f"{account.id}: {cause.message}" for account, cause in errors.items()])

    def keep_replay(self, account: Account, closes: Sequence[Holdings]) -> None:
        """The closes that a replay passed through."""
        self._store(account, [Snapshot.of(holdings, holdings.as_of, "replay") for holdings in closes])

    def close(self) -> None:
        self.pay(retry=False)
        for log in self._logs.values():
            log.close()

    def _take(self, account: Account, triggers: Sequence[Trigger]) -> Snapshot:
        """The ledger is synced first, since a deposit that it had not heard of would pass for a gain."""
        if trouble := refresh(account):
            raise Unavailable(trouble)
        holdings, at = account.broker.holdings(), account.now()
        if doubt := doubt_about(holdings):
            raise Unavailable(f"no snapshot was stored, since {doubt}")
        taken = [Snapshot.of(holdings, at, trigger) for trigger in triggers]
        self._store(account, taken)
        return taken[-1]

    def _store(self, account: Account, taken: Sequence[Snapshot]) -> None:
        """A replay's clock stands still, and then the schedule would only repeat itself."""
        log, opening = self.log(account), _opening(account, taken[0])
        with log.reading() as state:
            last = state.snapshot
            if last and taken[0].trigger in ("schedule", "replay") and last == taken[0].but(trigger=last.trigger):
                taken = taken[1:]
            log.append(*([] if last else opening), *(each for each in taken if not last or each.at >= last.at))


def doubt_about(holdings: Holdings) -> str | None:
    """Why its equity would be a guess."""
    if holdings.stale:
        return "its holdings are stale"
    return f"its equity is incomplete ({'; '.join(holdings.gaps)})" if holdings.gaps else None


def _opening(account: Account, first: Snapshot) -> list[Snapshot]:
    """So that the cost of the very first trade is part of the curve."""
    with account.ledger.reading() as book:
        equity = book.tally.opening_equity
    if equity is None or equity == first.equity:
        return []
    return [Snapshot(at=first.at, trigger="opening", currency=first.currency, equity=equity)]
