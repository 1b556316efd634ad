"""The broker is the truth about orders. Differences from it are appended to the ledger; doing so twice adds nothing."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from alice_uta.accounts.account import Account
from alice_uta.brokers.interface import FORGOTTEN
from alice_uta.core import records
from alice_uta.core.commits import ALICE, HASH_LENGTH, Commit, LogEntry, Outcome
from alice_uta.core.cover import Loss
from alice_uta.core.holdings import Activity, Adjustment, Fill, Holdings, Split
from alice_uta.core.lost_cover import lost_cover
from alice_uta.core.orders import Order
from alice_uta.core.tally import DAY
from alice_uta.reconcile import drift, proof
from gateway.api import AliceError, plain
from gateway.api.values import rounded


class Act(NamedTuple):
    """What someone did to a simulated market, for the log.

    One that `is_routine` is logged only if anything came of it.
    """

    by: str
    what: str
    symbol: str | None = None
    is_routine: bool = False


class Differences:
    """Gathers what the broker says and the ledger does not, to be recorded in one write."""

    def __init__(self, account: Account) -> None:
        self._account, self._ledger = account, account.ledger
        self._orders: dict[str, records.OrderSeen] = {}
        self._activities: dict[str, Activity] = {}
        self._successors: list[Order] = []  # the orders whose successor is yet to be looked up
        self._others: list[records.Record] = []
        self._settled: list[tuple[LogEntry, int, Outcome]] = []

    def see(self, order: Order, hash: str | None = None, *, is_exit: bool | None = None) -> None:
        seen, legs = self._orders.get(order.order_id), order.legs
        known = seen.order if seen else self._ledger.order(order.order_id)
        order = with_links(order, known)
        if known is None or (order != known and known.may_become(order)):
            is_exit = seen.is_exit if seen and is_exit is None else is_exit
            hash = self._commit_behind(order) or hash
            self._orders[order.order_id] = records.OrderSeen(order=order, hash=hash, is_exit=is_exit)
            if order.replaced_by:
                self._successors.append(order)
        for leg in legs:
            self.see(leg, is_exit=True)

    def gather(self) -> None:
        """Activity is read first: an order is then never older than the fills that are recorded with it."""
        broker = self._account.broker
        with self._ledger.reading() as recorded:
            cursor, working = recorded.cursor, dict(recorded.working)
        is_new = cursor is None and broker.is_outside
        activities, following = drift.opening(self._account) if is_new else broker.activity(cursor)
        listed = {order.order_id: order for order in broker.open_orders()}
        for order in listed.values():
            if order != working.get(order.order_id):
                self.see(order)
        self._activities = {each.id: each for each in activities if not self._ledger.has_activity(each.id)}
        wanted = {order_id: order.terms.symbol for order_id, order in working.items()}
        wanted |= {
            order_id: seen.order.terms.symbol for order_id, seen in self._orders.items() if seen.order.is_working
        }
        wanted |= {fill.order_id: fill.symbol for fill in self._fills() if not self._is_filled(fill.order_id)}
        now, missing = self._account.clock.now(), {}  # one that is missing may only be listed late
        for order_id, symbol in wanted.items():
            if order_id not in listed and (found := broker.order(order_id, symbol)):
                self.see(found)
            elif order_id not in listed and order_id in working:
                missing[order_id] = self._account.missing.get(order_id, now)
                if broker.explains_within and now - missing[order_id] >= broker.explains_within:
                    self.see(working[order_id].but(status="cancelled", reason=FORGOTTEN))
        self._account.missing = missing
        while self._successors:
            old = self._successors.pop()
            if new := broker.order(old.replaced_by or "", old.terms.symbol):
                self.see(new.but(replaces=old.order_id, parent_id=new.parent_id or old.parent_id))
        if following and following != cursor:
            self._others.append(records.CursorMoved(cursor=following))

    def take_in_drift(self, holdings: Holdings) -> None:
        found = drift.settled_drift(self._account, holdings, self._activities.values())
        self._activities |= {adjustment.id: adjustment for adjustment in found}

    def settle(self, entry: LogEntry, index: int, outcome: Outcome) -> None:
        self._settled.append((entry, index, outcome))

    def look_up_unknowns(self) -> None:
        with self._ledger.reading() as recorded:
            entries = recorded.having("unknown")
        for entry in entries:
            for index, outcome in enumerate(entry.outcomes):
                if outcome.status == "unknown" and (found := self._look_up(entry, index)):
                    self.settle(entry, index, found)

    def record(
        self, *then: records.Record, first: Sequence[records.Record] = (), as_sync: bool = False, act: Act | None = None
    ) -> LogEntry | None:
        """Write it all. With `as_sync`, any change also gets a `[sync]` entry in the log, which is returned."""
        changes = list(self._describe()) if as_sync else []
        marker = [self._sync_marker(changes, act)] if changes or (act and not act.is_routine) else []
        lost = self._lost_cover()
        self._ledger.append(
            *first,
            *self._orders.values(),
            *(
                records.Answered(hash=entry.hash, index=index, outcome=outcome)
                for entry, index, outcome in self._settled
            ),
            *(records.ActivitySeen(activity=activity) for activity in self._activities.values()),
            *self._others,
            *marker,
            *then,
        )
        self._announce(settling=as_sync)
        for loss, cause in lost:
            self._account.announce("cover.lost", symbol=loss.symbol, loss=str(loss), cause=cause)
        return self._ledger.entry(marker[0].digest[:HASH_LENGTH]) if marker else None

    def _lost_cover(self) -> list[tuple[Loss, str]]:
        changed = {entry.commit.operations[index].order_id for entry, index, _ in self._settled}
        orders = [seen.order for seen in self._orders.values()]
        with self._ledger.reading() as recorded:
            return list(lost_cover(recorded, orders, list(self._activities.values()), changed))

    def _look_up(self, entry: LogEntry, index: int) -> Outcome | None:
        broker, operation, sent_at = self._account.broker, entry.commit.operations[index], entry.outcomes[index].at
        order = None if operation.kind == "cancel" else broker.find(entry.client_id(index), operation.symbol)
        if not order and operation.order_id and (target := broker.order(operation.order_id, operation.symbol)):
            self.see(target)
            if operation.kind == "cancel" and target.outran_its_cancel:
                reason = target.reason or "the order is filled"
                return Outcome(status="rejected", order_id=target.order_id, reason=reason)
            amended = all(
                getattr(target.terms, name) == getattr(operation.terms, name)
                for name in ("qty", "limit_price", "stop_price")
            )
            order = target if (amended if operation.kind == "modify" else not target.is_working) else None
        if order:
            self.see(order, entry.hash)
            return Outcome(status="sent", order_id=order.order_id)
        age = self._account.clock.now() - sent_at if sent_at else None
        if age is not None and broker.lists_within is not None and broker.lists_within <= age < broker.remembers_for:
            return Outcome(status="not-sent", reason="the broker has no record of it")
        return None

    def _fills(self) -> list[Fill]:
        return [activity for activity in self._activities.values() if isinstance(activity, Fill)]

    def _is_filled(self, order_id: str) -> bool:
        order = seen.order if (seen := self._orders.get(order_id)) else self._ledger.order(order_id)
        return order is not None and order.status == "filled"

    def _commit_behind(self, order: Order) -> str | None:
        for order_id in filter(None, (order.order_id, order.parent_id, order.replaces)):
            seen = self._orders.get(order_id)
            if hash := seen.hash if seen else self._ledger.commit_behind(order_id):
                return hash
        entry = self._ledger.entry(order.client_id[:HASH_LENGTH]) if order.client_id else None
        return entry.hash if entry and entry.client_id(0)[:-3] == (order.client_id or "")[:-3] else None

    def _describe(self) -> Iterator[tuple[str | None, str]]:
        for entry, index, outcome in self._settled:
            operation = entry.commit.operations[index]
            yield operation.symbol, f"{operation} of {entry.hash} was {outcome.status.replace('-', ' ')}"
        for order in (seen.order for seen in self._orders.values()):
            fill = f" {plain(order.filled_qty)} at {plain(order.avg_price)}" if order.avg_price else ""
            fate = order.reason if order.replaced_by else order.status
            yield order.terms.symbol, f"{order.order_id} {fate}{fill} ({order.terms})"
        for activity in self._activities.values():
            if isinstance(activity, Split):
                yield (
                    activity.symbol,
                    "{} split {} for {}".format(activity.symbol, *(activity.shares or (plain(activity.ratio), 1))),
                )
            elif isinstance(activity, Adjustment):
                yield activity.symbol, f"{activity.symbol} changed by {plain(activity.qty)} ({activity.reason})"
            elif not isinstance(activity, Fill):
                source = f" on {activity.symbol}" if activity.symbol else ""
                yield (
                    activity.symbol,
                    f"{activity.kind} of {plain(rounded(activity.amount, 8))} {activity.currency}{source}",
                )
            elif activity.order_id not in self._orders:
                yield activity.symbol, f"{activity.order_id} filled {plain(activity.qty)} at {plain(activity.price)}"

    def _sync_marker(self, changes: Sequence[tuple[str | None, str]], act: Act | None) -> records.Synced:
        changes = [(act.symbol, f"{act.by} {act.what}"), *changes] if act else changes
        account, more = self._account, f"; and {len(changes) - 10} more" if len(changes) > 10 else ""
        message = f"[sync] {'; '.join(text for _, text in changes[:10])}{more}"
        draft = Commit(
            account=account.id,
            mode=account.mode,
            author=act.by if act else ALICE,
            at=account.clock.now(),
            message=message,
        )
        commit, digest = account.with_unique_hash(draft)
        return records.Synced(digest=digest, commit=commit, symbols=tuple(sorted({s for s, _ in changes if s})))

    def _announce(self, *, settling: bool) -> None:
        announce = self._account.announce
        for seen in self._orders.values():
            order = seen.order
            if order.status != "submitted":
                what = {
                    "order_id": order.order_id,
                    "symbol": order.terms.symbol,
                    "side": order.terms.side,
                    "hash": seen.hash,
                }
                price = plain(order.avg_price) if order.avg_price else None
                kind = "order.replaced" if order.replaced_by else f"order.{order.status}"
                announce(kind, ALICE, **what, filled_qty=plain(order.filled_qty), avg_price=price)
        for activity in self._activities.values():
            if isinstance(activity, Adjustment) and activity.reason == "other":
                announce("position.adjusted", symbol=activity.symbol, qty=plain(activity.qty))
        for entry, index, outcome in self._settled if settling else ():
            announce("order.settled", hash=entry.hash, index=index + 1, outcome=outcome.status)


def with_links(order: Order, known: Order | None) -> Order:
    """A later report may say less about where the order came from. Its legs are orders of their own."""
    links = ("client_id", "parent_id", "replaces", "replaced_by") if known else ()
    return order.but(legs=(), **{name: getattr(order, name) or getattr(known, name) for name in links})


def sync(account: Account, *, with_positions: bool = False, act: Act | None = None) -> LogEntry | None:
    """Bring the ledger up to date, and return the `[sync]` entry if anything had changed. Sends nothing."""
    with account.exclusive():
        end_interrupted_pushes(account)
        differences = Differences(account)
        differences.look_up_unknowns()
        differences.gather()
        if with_positions and account.broker.explains_within is not None:
            differences.take_in_drift(account.holdings())
        entry = differences.record(as_sync=True, act=act)
        day = account.today()
        with account.ledger.reading() as recorded:
            is_day_wrong, needs_stake = recorded.tally.day and recorded.tally.day > day + DAY, recorded.stake is None
        if account.has_guard("max-daily-loss") or is_day_wrong:
            account.ledger.append(*equity_mark(account, account.holdings()))
        if needs_stake and (with_positions or not account.tried.get("stake")):
            account.tried["stake"] = account.clock.now()
            proof.note_stake(account)
        return entry


def equity_mark(account: Account, holdings: Holdings, at: datetime | None = None) -> list[records.Marked]:
    """The record of the account's equity now, or at an earlier time, if it is sound and says anything new."""
    at = at or account.now()
    with account.ledger.reading() as recorded:
        tally = recorded.tally.on(day := account.day_of(at))
        is_known = tally is recorded.tally and tally.last and tally.last.equity == holdings.equity
    if is_known or holdings.stale or holdings.gaps:
        return []
    return [records.Marked(day=day, equity=holdings.equity, at=at, currency=holdings.currency)]


def end_interrupted_pushes(account: Account) -> None:
    """A push holds the account's lock, so one that is under way while we hold it has died. Its rest is never sent."""
    with account.exclusive(), account.ledger.reading() as recorded:
        now, reason = account.clock.now(), "the push was interrupted"
        account.ledger.append(
            *(records.Pushed(at=now, hash=entry.hash, reason=reason) for entry in recorded.having("pushing"))
        )


def refresh(account: Account) -> str | None:
    """Sync before a read, without waiting for a push that is running. Returns what went wrong, if anything did."""
    try:
        with account.exclusive(wait=0):
            sync(account)
    except AliceError as error:
        return None if error.code == "busy" else error.message
    return None


def catch_up(account: Account) -> None:
    """Settle what a crash or a lost reply left open. With nothing open, the broker is not asked."""
    with account.ledger.reading() as recorded:
        unsettled = bool(recorded.unsettled)
    if unsettled:
        refresh(account)
