"""Each account's equity over time, in `trading/<account>/snapshots.jsonl`."""

import contextlib
import threading
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry, Survey
from alice_uta.core.holdings import Holdings
from alice_uta.ledger.periods import Days, Span
from alice_uta.orders.syncing import may_connect
from alice_uta.reconcile.differences import equity_mark, refresh
from gateway.api import AliceError, Number, Page, Service, Unavailable, Value, plain
from gateway.runtime.lifecycle import Lifecycle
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
        CREATE TABLE closes (day TEXT PRIMARY KEY, at REAL, equity TEXT) WITHOUT ROWID;
        CREATE INDEX snapshots_by_time ON snapshots (at);
    """

    def __init__(self, folder: Path, cache: Path, days: Days | None = None) -> None:
        super().__init__(folder / "snapshots.jsonl", cache / "snapshots.sqlite")
        self.repair_hint = f"restore it from a backup, or move it and {folder / 'snapshots.head'} aside"
        self._days = days or Days()

    def variant(self) -> str:
        return self._days.name

    def apply(self, record: Snapshot) -> None:
        self._state.snapshot = record
        cash = None if record.cash is None else plain(record.cash)
        row = (record.at.timestamp(), self._days.of(record.at).isoformat(), plain(record.equity), cash, record.trigger)
        self.execute("INSERT INTO snapshots VALUES (?, ?, ?, ?, ?)", *row)
        self.execute("INSERT OR REPLACE INTO closes VALUES (?2, ?1, ?3)", *row[:3])

    @property
    def latest(self) -> Snapshot | None:
        with self.reading() as state:
            return state.snapshot

    def newest(self, span: Span, page: Page) -> tuple[list[tuple[datetime, Decimal, Decimal | None, Trigger]], int]:
        """A page of times, equity, cash and triggers, and how many there are."""
        source, order = "FROM snapshots WHERE at >= ? AND at < ?", "ORDER BY at DESC, rowid DESC LIMIT ? OFFSET ?"
        with self.reading():
            sql = f"SELECT at, equity, cash, cause {source} {order}"
            rows = self.execute(sql, *(seconds := span.seconds(self._days.zone)), page.limit or -1, page.offset)
            ((total,),) = self.execute(f"SELECT count(*) {source}", *seconds)
        return [
            (datetime.fromtimestamp(at, UTC), Decimal(equity), Decimal(cash) if cash else None, cause)
            for at, equity, cash, cause in rows
        ], total


class Snapshots(Service):
    """One that follows a push or a rejection is only noted then, and taken just after, so that neither waits."""

    def __init__(self, registry: AccountRegistry, lifecycle: Lifecycle) -> None:
        self._registry, self._lifecycle = registry, lifecycle
        self._logs: dict[str, SnapshotLog] = {}
        self._failing: set[str] = set()
        self._lock = threading.Lock()

    def log(self, account: Account) -> SnapshotLog:
        with self._lock:
            if account.id not in self._logs:
                self._logs[account.id] = SnapshotLog(account.folder, account.cache, account.ledger.days)
            return self._logs[account.id]

    def first_day(self, account: Account) -> date:
        ((day,),) = self.log(account).execute("SELECT min(day) FROM closes")
        return account.settings.start or (date.fromisoformat(day) if day else account.today())

    @property
    def any_owed(self) -> bool:
        return any(account.snapshots_owed for account in self._registry.accounts())

    def take_owed(self, only: Account | None = None, *, retry: bool = True) -> None:
        for account in [only] if only else self._registry.accounts():
            with self._lock:
                triggers = [account.snapshots_owed.popleft() for _ in range(len(account.snapshots_owed))]
            if triggers:
                self.take([account], *triggers, retry=retry)

    def take(self, accounts: Sequence[Account], *triggers: Trigger, retry: bool = True) -> Survey[Snapshot]:
        """Those that fail get one more try, after the others have had theirs."""
        taken: dict[Account, Snapshot] = {}
        errors = self._try(accounts, triggers, taken)
        if errors and retry and not self._lifecycle.stopping.wait(RETRY_AFTER.total_seconds()):
            errors = self._try(list(errors), triggers, taken)
        for account, cause in errors.items():
            if account.id not in self._failing:
                self._failing.add(account.id)
                self._registry.events.announce("snapshot.failed", account=account.id, error=cause.message)
        return Survey(list(taken.items()), [f"{account.id}: {cause.message}" for account, cause in errors.items()])

    def take_scheduled(self) -> None:
        """An account that is locked, or offline by choice, is not even tried."""
        accounts = self._registry.in_use()
        self.take([one for one in accounts if one.simulator or (not one.is_locked and may_connect(one))], "schedule")

    def keep_replay(self, account: Account, closes: Sequence[Holdings]) -> None:
        """The closes that a replay passed through. Its day is measured from the last but one."""
        for holdings in closes[-2:]:
            account.ledger.append(*equity_mark(account, holdings, holdings.as_of))
        self._store(account, [Snapshot.of(holdings, holdings.as_of, "replay") for holdings in closes])

    def close(self) -> None:
        """A stop waits for no network, so only simulated accounts get what they are owed."""
        with contextlib.suppress(AliceError):
            for account in (one for one in self._registry.accounts() if not one.time.is_real):
                self.take_owed(account, retry=False)
        for log in self._logs.values():
            log.close()

    def _try(
        self, accounts: Sequence[Account], triggers: Sequence[Trigger], taken: dict[Account, Snapshot]
    ) -> dict[Account, AliceError]:
        errors = {}
        for account in accounts:
            try:
                taken[account] = self._take(account, triggers)
                self._failing.discard(account.id)
            except AliceError as error:
                errors[account] = error
        return errors

    def _take(self, account: Account, triggers: Sequence[Trigger]) -> Snapshot:
        """The ledger is synced first, since a deposit that it had not heard of would pass for a gain."""
        if trouble := refresh(account):
            raise Unavailable(trouble)
        holdings, at = account.holdings(), account.now()
        if doubt := doubt_about(holdings):
            raise Unavailable(f"no snapshot was stored, since {doubt}")
        taken = [Snapshot.of(holdings, at, trigger) for trigger in triggers]
        self._store(account, taken)
        account.ledger.append(*equity_mark(account, holdings))
        return taken[-1]

    def _store(self, account: Account, taken: Sequence[Snapshot]) -> None:
        """A replay's clock stands still, and then the schedule would only repeat itself."""
        log, opening = self.log(account), _opening(account, taken[0])
        with log.reading() as state:
            last = state.snapshot
            if last and taken[0].trigger in ("schedule", "replay") and last == taken[0].but(trigger=last.trigger):
                taken = taken[1:]
            in_order = (each for each in taken if not (last and each.trigger == "replay" and each.at < last.at))
            log.append(*([] if last else opening), *in_order)


def doubt_about(holdings: Holdings) -> str | None:
    """Why its equity would be a guess."""
    if holdings.stale:
        return "its holdings are stale"
    return f"its equity is incomplete ({'; '.join(holdings.gaps)})" if holdings.gaps else None


def _opening(account: Account, first: Snapshot) -> list[Snapshot]:
    """So that the cost of the very first trade is part of the curve."""
    with account.ledger.reading() as recorded:
        equity = recorded.tally.opening and recorded.tally.opening.equity
    if equity is None or equity == first.equity:
        return []
    return [Snapshot(at=first.at, trigger="opening", currency=first.currency, equity=equity)]
