"""The live state of an account, as a pure fold of its ledger. What is finished leaves it for the index."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, Field

from alice_uta.core import records
from alice_uta.core.commits import HASH_LENGTH, LogEntry, Operation, Outcome
from alice_uta.core.holdings import Activity, Adjustment, CashFlow, Split, move
from alice_uta.core.orders import Order
from alice_uta.core.prices import ZERO
from alice_uta.core.tally import Mark, Tally
from gateway.api.values import Number


def stage_of(author: str) -> str:
    return f"staged by {author}"


class LedgerState(BaseModel, defer_build=True):
    staged: dict[str, tuple[Operation, ...]] = {}  # by author
    pending: dict[str, LogEntry] = {}  # by hash, oldest first
    unsettled: dict[str, LogEntry] = {}  # being pushed, or with an unknown outcome
    working: dict[str, Order] = {}  # by order id
    cursor: str | None = None
    entries: int = 0
    positions: dict[str, Number] = {}  # as the recorded fills, splits and adjustments add up
    tally: Tally = Field(default_factory=Tally)
    halt: records.Halted | None = None
    void_up_to: int = 0  # the entries that a repair has made unsafe to push
    split_since: dict[str, tuple[str, ...]] = {}  # the symbols that have split, by pending hash or `stage_of` author
    is_exit: dict[str, bool] = {}  # by working order, once it is known whether it is there to leave a position
    cancelling: dict[str, None] = {}  # the working orders whose cancel has been sent
    exits_removed: dict[str, None] = {}  # the commits that removed exits for a sale which may yet fail
    lapsed: dict[str, None] = {}  # grants
    in_pence: dict[str, None] = {}  # the symbols whose prices format 0.1 recorded so
    currency: str | None = None
    stake: Number | None = None

    def having(self, status: Literal["pushing", "unknown"]) -> list[LogEntry]:
        return [entry for entry in self.unsettled.values() if entry.status == status]

    def leaving(self) -> set[str | None]:
        """The working orders that Alice has cancelled or replaced, which the broker is yet to confirm."""
        return {*self.cancelling, *(order.replaces for order in self.working.values())}

    def apply(self, record: records.Record) -> LogEntry | None:
        """Fold one record in, and return the log entry that it made or changed."""
        entry = self._fold(record)
        if entry:
            for place, statuses in ((self.pending, ("pending",)), (self.unsettled, ("pushing", "unknown"))):
                if entry.status in statuses:
                    place[entry.hash] = entry
                else:
                    place.pop(entry.hash, None)
            if entry.status != "pending":
                self.split_since.pop(entry.hash, None)
        return entry

    def _fold(self, record: records.Record) -> LogEntry | None:
        match record:
            case records.Staged(by=by):
                self.staged[by] = (*self.staged.get(by, ()), *record.operations)
            case records.Unstaged(by=by, index=index):
                operations = self.staged.pop(by, ())
                if index is not None and len(operations) > 1:
                    self.staged[by] = operations[:index] + operations[index + 1 :]
                else:
                    self.split_since.pop(stage_of(by), None)
            case records.Committed(commit=commit):
                if record.from_stage:
                    self.staged.pop(commit.author, None)
                    if split := self.split_since.pop(stage_of(commit.author), None):
                        self.split_since[record.digest[:HASH_LENGTH]] = split
                self.entries += 1
                outcomes = (Outcome(),) * len(commit.operations)
                return LogEntry(number=self.entries, digest=record.digest, commit=commit, outcomes=outcomes)
            case records.Synced():
                self.entries += 1
                return LogEntry(number=self.entries, digest=record.digest, commit=record.commit, status="synced")
            case records.OrderSeen():
                self._see(record)
            case records.CursorMoved():
                self.cursor = record.cursor
            case records.ActivitySeen():
                self._count(record.activity)
            case records.Marked():
                self.tally = self.tally.on(record.day)
                self.tally.see_equity(Mark(equity=record.equity, at=record.at))
                self.currency = record.currency or self.currency
            case records.Staked():
                self.stake = record.amount
            case records.Lapsed():
                self.lapsed[record.grant] = None
            case records.ExitsSettled():
                self.exits_removed.pop(record.hash, None)
            case records.Shown():
                pass
            case records.Halted():
                self.halt = record
            case records.Resumed():
                self.halt = None
            case records.Repaired():
                self.void_up_to, self.halt = self.entries, record.halt or self.halt
            case _:
                entry = self.pending.get(record.hash) or self.unsettled[record.hash]
                advanced = _advance(entry, record)
                self._note_progress(entry, record)
                return advanced
        return None

    def _see(self, record: records.OrderSeen) -> None:
        order, id = record.order, record.order.order_id
        if not order.is_working:
            for place in (self.working, self.is_exit, self.cancelling):
                place.pop(id, None)
            self._find_exits(self.working.values())
            return
        self.working[id] = order
        if record.is_exit is not None:
            self.is_exit[id] = record.is_exit
        self._find_exits([order])

    def _find_exits(self, orders: Iterable[Order]) -> None:
        """One that no push vouched for is an exit once it has been seen to stand against a position."""
        for order in (each for each in orders if each.order_id not in self.is_exit):
            terms, closable = order.terms, -order.terms.sign * self.positions.get(order.terms.symbol, ZERO)
            if closable <= 0:
                continue
            is_guard = terms.is_stop or terms.reduce_only
            if (order.remaining or ZERO) <= closable or (is_guard and not self._awaits_an_entry(order)):
                self.is_exit[order.order_id] = True

    def _awaits_an_entry(self, order: Order) -> bool:
        other_side = (order.terms.symbol, -order.terms.sign)
        earlier = (each for each in self.working.values() if each.placed_at <= order.placed_at)
        return any((each.terms.symbol, each.terms.sign) == other_side for each in earlier)

    def _count(self, activity: Activity) -> None:
        if isinstance(activity, CashFlow):
            if activity.kind == "transfer" and activity.fx:
                self.tally.see_transfer(activity.amount * activity.fx, activity.at)
            return
        if isinstance(activity, Adjustment) and activity.reason == "transfer" and activity.value:
            self.tally.see_transfer(activity.value, activity.at)
        if isinstance(activity, Split):
            unsent = {stage_of(author): operations for author, operations in self.staged.items()}
            unsent |= {hash: entry.commit.operations for hash, entry in self.pending.items()}
            for key in (key for key in unsent if any(each.symbol == activity.symbol for each in unsent[key])):
                self.split_since[key] = (*self.split_since.get(key, ()), activity.symbol)
        move(self.positions, activity)
        self._find_exits(self.working.values())

    def _note_progress(self, entry: LogEntry, record: records.Record) -> None:
        match record:
            case records.Approved():
                self.tally = self.tally.on(record.day)
                if record.grant and record.value:
                    self.tally.granted[record.grant] = self.tally.granted.get(record.grant, ZERO) + record.value
                if record.removes_exits:
                    self.exits_removed[entry.hash] = None
            case records.Intent() if (operation := entry.commit.operations[record.index]).kind != "cancel":
                self.tally.orders[operation.symbol] = self.tally.orders.get(operation.symbol, 0) + 1
                self.tally.last_order[operation.symbol] = record.market_time
            case records.Answered() if record.outcome.status in ("sent", "unknown"):
                operation = entry.commit.operations[record.index]
                if operation.kind == "cancel" and operation.order_id in self.working:
                    self.cancelling[operation.order_id] = None
            case records.Answered():
                self.cancelling.pop(entry.commit.operations[record.index].order_id or "", None)
            case records.Pushed(after=after) if after:
                self.currency = after.currency


def _advance(entry: LogEntry, record: records.Record) -> LogEntry:
    match record:
        case records.Requested():
            return entry.but(requested=True)
        case records.Dropped():
            outcome = Outcome(status="user-rejected" if record.type == "rejected" else "not-sent")
            decided = entry.but(decided_by=record.by, decided_at=record.at, reason=record.reason)
            return decided.but(status=record.type, outcomes=(outcome,) * len(entry.outcomes))
        case records.Approved():
            decided = entry.but(decided_by=record.by, decided_at=record.at)
            return decided.but(status="pushing", overrides=record.overrides, grant=record.grant)
        case records.Intent():
            return _with_outcome(entry, record.index, Outcome(status="unknown", at=record.at))
        case records.Answered():
            answered = _with_outcome(entry, record.index, record.outcome)
            return answered if entry.status == "pushing" else _concluded(answered)
        case records.Pushed():
            left = Outcome(status="not-sent", reason=record.reason)
            outcomes = tuple(left if outcome.status == "pending" else outcome for outcome in entry.outcomes)
            return _concluded(entry.but(outcomes=outcomes, after=record.after))
    raise AssertionError(record)


def _with_outcome(entry: LogEntry, index: int, outcome: Outcome) -> LogEntry:
    return entry.but(outcomes=(*entry.outcomes[:index], outcome, *entry.outcomes[index + 1 :]))


def _concluded(entry: LogEntry) -> LogEntry:
    statuses = {outcome.status for outcome in entry.outcomes}
    return entry.but(status="unknown" if "unknown" in statuses else "pushed" if statuses == {"sent"} else "failed")
