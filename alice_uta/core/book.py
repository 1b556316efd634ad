"""The live state of an account, as a pure fold of its ledger. What is finished leaves it for the index."""

from typing import Literal

from pydantic import BaseModel, Field

from alice_uta.core import records
from alice_uta.core.commits import Entry, Operation, Outcome
from alice_uta.core.holdings import Activity, Adjustment, CashFlow, move
from alice_uta.core.instruments import ZERO
from alice_uta.core.orders import Order
from alice_uta.core.tally import Tally
from gateway.api.values import Number


class Book(BaseModel, defer_build=True):
    staged: dict[str, tuple[Operation, ...]] = {}  # by author
    pending: dict[str, Entry] = {}  # by hash, oldest first
    unsettled: dict[str, Entry] = {}  # being pushed, or with an unknown outcome
    working: dict[str, Order] = {}  # by order id
    cursor: str | None = None
    entries: int = 0
    positions: dict[str, Number] = {}  # as the recorded fills, splits and adjustments add up
    tally: Tally = Field(default_factory=Tally)
    halt: records.Halted | None = None
    void_up_to: int = 0  # the entries that a repair has made unsafe to push

    def having(self, status: Literal["pushing", "unknown"]) -> list[Entry]:
        return [entry for entry in self.unsettled.values() if entry.status == status]

    def apply(self, record: records.Record) -> Entry | None:
        """Fold one record in, and return the log entry that it made or changed."""
        entry = self._fold(record)
        if entry:
            for place, statuses in ((self.pending, ("pending",)), (self.unsettled, ("pushing", "unknown"))):
                if entry.status in statuses:
                    place[entry.hash] = entry
                else:
                    place.pop(entry.hash, None)
        return entry

    def _fold(self, record: records.Record) -> Entry | None:
        match record:
            case records.Staged(by=by):
                self.staged[by] = (*self.staged.get(by, ()), *record.operations)
            case records.Unstaged(by=by, index=index):
                operations = self.staged.pop(by, ())
                if index is not None and len(operations) > 1:
                    self.staged[by] = operations[:index] + operations[index + 1 :]
            case records.Committed(commit=commit):
                if record.from_stage:
                    self.staged.pop(commit.author, None)
                self.entries += 1
                outcomes = (Outcome(),) * len(commit.operations)
                return Entry(number=self.entries, digest=record.digest, commit=commit, outcomes=outcomes)
            case records.Synced():
                self.entries += 1
                return Entry(number=self.entries, digest=record.digest, commit=record.commit, status="synced")
            case records.OrderSeen(order=order) if order.is_working:
                self.working[order.order_id] = order
            case records.OrderSeen(order=order):
                self.working.pop(order.order_id, None)
            case records.CursorMoved():
                self.cursor = record.cursor
            case records.ActivitySeen():
                self._count(record.activity)
            case records.Marked():
                self.tally = self.tally.on(record.day)
                self.tally.see_equity(record.equity)
            case records.Halted():
                self.halt = record
            case records.Resumed():
                self.halt = None
            case records.Repaired():
                self.void_up_to, self.halt = self.entries, record.halt or self.halt
            case _:
                self._tally(record)
                return _advance(self.pending.get(record.hash) or self.unsettled[record.hash], record)
        return None

    def _count(self, activity: Activity) -> None:
        if isinstance(activity, CashFlow):
            if activity.kind == "transfer" and activity.fx:
                self.tally.see_transfer(activity.amount * activity.fx)
            return
        if isinstance(activity, Adjustment) and activity.reason == "transfer" and activity.value:
            self.tally.see_transfer(activity.value)
        move(self.positions, activity)

    def _tally(self, record: records.Record) -> None:
        if isinstance(record, records.Approved):
            self.tally = self.tally.on(record.day)
            if record.grant and record.value:
                self.tally.granted[record.grant] = self.tally.granted.get(record.grant, ZERO) + record.value
        elif isinstance(record, records.Intent):
            operation = self.unsettled[record.hash].commit.operations[record.index]
            if operation.kind != "cancel":
                self.tally.orders[operation.symbol] = self.tally.orders.get(operation.symbol, 0) + 1
                self.tally.last_order[operation.symbol] = record.market_time


def _advance(entry: Entry, record: records.Record) -> Entry:
    match record:
        case records.Requested():
            return entry.but(requested=True)
        case records.Shown():
            return entry.but(shown=record.prices)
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


def _with_outcome(entry: Entry, index: int, outcome: Outcome) -> Entry:
    return entry.but(outcomes=(*entry.outcomes[:index], outcome, *entry.outcomes[index + 1 :]))


def _concluded(entry: Entry) -> Entry:
    statuses = {outcome.status for outcome in entry.outcomes}
    return entry.but(status="unknown" if "unknown" in statuses else "pushed" if statuses == {"sent"} else "failed")
