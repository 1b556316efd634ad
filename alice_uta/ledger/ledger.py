"""One account's journal, folded into a `LedgerState`, with its finished commits, orders and fills in an index."""

import contextlib
from decimal import Decimal
from pathlib import Path
from typing import Any

from alice_uta.core import records
from alice_uta.core.commits import LogEntry, Operation
from alice_uta.core.holdings import Fill
from alice_uta.core.ledger_state import LedgerState
from alice_uta.core.orders import Order
from alice_uta.ledger import bookkeeping, older_records
from alice_uta.ledger.periods import Days
from gateway.api import AliceError
from gateway.storage.projection import Projection


class Ledger(Projection[LedgerState, records.Record]):
    state_type, record_type = LedgerState, records.TaggedRecord

    # `members` lists the rows of each table under each filter, newest last, so a page and its total cost the same
    # however long the history is.
    tables = f"""
        CREATE TABLE entries (number INTEGER PRIMARY KEY, hash TEXT UNIQUE, author TEXT, status TEXT, body TEXT);
        CREATE TABLE orders (number INTEGER PRIMARY KEY, id TEXT UNIQUE, client_id TEXT, hash TEXT, body TEXT);
        CREATE TABLE activities (number INTEGER PRIMARY KEY, id TEXT UNIQUE, kind TEXT, at REAL, body TEXT);
        CREATE TABLE members (list TEXT, place INTEGER, number INTEGER, PRIMARY KEY (list, place)) WITHOUT ROWID;
        CREATE INDEX orders_by_client_id ON orders (client_id);
        CREATE INDEX orders_by_hash ON orders (hash);
        {bookkeeping.TABLES}
    """

    def __init__(self, folder: Path, cache: Path) -> None:
        super().__init__(folder / "ledger.jsonl", cache / "ledger.sqlite")
        self.repair_hint = f"the owner can run: alice-uta git repair --account {folder.name}"
        self.days = Days()
        self._bookkeeper = bookkeeping.Bookkeeper(self.execute, self.days.of)

    def variant(self) -> str:
        return self.days.name

    def append(self, *new: records.Record) -> None:
        super().append(*map(older_records.marked, new))

    def apply(self, record: records.Record) -> None:
        if symbol := older_records.newly_in_pence(record, self._state):
            self._restate_orders(symbol)
        record = older_records.in_whole_units(record, self._state)
        if entry := self._state.apply(record):
            row = (
                entry.number,
                entry.hash,
                entry.commit.author,
                entry.status,
                entry.model_dump_json(exclude_none=True),
            )
            self.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", *row)
            self._bookkeeper.see_entry(record, entry)
            if isinstance(record, records.Committed | records.Synced):
                symbols = record.symbols if record.type == "synced" else [op.symbol for op in entry.commit.operations]
                self._enlist("entries", entry.number, *symbols)
        elif isinstance(record, records.OrderSeen):
            order = record.order
            fields = (order.client_id, record.hash, order.model_dump_json(exclude_none=True), order.order_id)
            if not self.execute("UPDATE orders SET client_id=?, hash=?, body=? WHERE id=? RETURNING 1", *fields):
                sql = "INSERT INTO orders (client_id, hash, body, id) VALUES (?, ?, ?, ?) RETURNING number"
                self._enlist("orders", self.execute(sql, *fields)[0][0], order.terms.symbol)
        elif isinstance(record, records.ActivitySeen):
            activity = record.activity
            sql = "INSERT OR IGNORE INTO activities (id, kind, at, body) VALUES (?, ?, ?, ?) RETURNING number"
            added = self.execute(sql, activity.id, activity.kind, activity.at.timestamp(), activity.model_dump_json())
            if added:
                self._bookkeeper.see_activity(added[0][0], activity)
            if added and activity.kind == "fill":
                self._enlist("activities", added[0][0], activity.symbol)

    def _restate_orders(self, symbol: str) -> None:
        self._state.in_pence[symbol] = None
        for order in self.select(
            Order, "SELECT body FROM orders WHERE json_extract(body, '$.terms.symbol') = ?", symbol
        ):
            order = older_records.order_in_whole_units(order)
            self.execute(
                "UPDATE orders SET body = ? WHERE id = ?", order.model_dump_json(exclude_none=True), order.order_id
            )
            if order.order_id in self._state.working:
                self._state.working[order.order_id] = order

    def _enlist(self, table: str, number: int, *symbols: str) -> None:
        for name in {f"{table}:", *(f"{table}:{symbol.upper()}" for symbol in symbols)}:
            self.execute("INSERT INTO members VALUES (?, ?, ?)", name, self._length(name) + 1, number)

    def _length(self, name: str) -> int:
        return int(self.execute("SELECT max(place) FROM members WHERE list = ?", name)[0][0] or 0)

    def _newest(self, table: str, symbol: str | None, count: int | None, **equal: Any) -> tuple[list[str], int]:
        name, equal = f"{table}:{(symbol or '').upper()}", {key: value for key, value in equal.items() if value}
        source = f"FROM members JOIN {table} USING (number) WHERE list = ?" + "".join(
            f" AND {key} = ?" for key in equal
        )
        with self.reading():
            rows = self.execute(f"SELECT body {source} ORDER BY place DESC LIMIT ?", name, *equal.values(), count or -1)
            total = (
                self.execute(f"SELECT count(*) {source}", name, *equal.values())[0][0] if equal else self._length(name)
            )
        return [body for (body,) in rows], total

    @property
    def is_blank(self) -> bool:
        with contextlib.suppress(AliceError), self.reading() as recorded:  # a damaged ledger is not
            return not (recorded.entries or recorded.staged)
        return False

    def staged(self, author: str) -> tuple[Operation, ...]:
        with self.reading() as recorded:
            return recorded.staged.get(author, ())

    def working(self) -> dict[str, Order]:
        with self.reading() as recorded:
            return dict(recorded.working)

    def positions(self) -> dict[str, Decimal]:
        with self.reading() as recorded:
            return dict(recorded.positions)

    def entry(self, hash: str) -> LogEntry | None:
        return next(iter(self.select(LogEntry, "SELECT body FROM entries WHERE hash = ?", hash)), None)

    def order(self, order_id: str) -> Order | None:
        return next(iter(self.select(Order, "SELECT body FROM orders WHERE id = ?", order_id)), None)

    def order_sent_as(self, client_id: str) -> Order | None:
        return next(iter(self.select(Order, "SELECT body FROM orders WHERE client_id = ?", client_id)), None)

    def orders_of(self, hash: str) -> list[Order]:
        """Those that a commit placed, with their legs and replacements."""
        return self.select(Order, "SELECT body FROM orders WHERE hash = ? ORDER BY number", hash)

    def commit_behind(self, order_id: str | None) -> str | None:
        return next((hash for (hash,) in self.execute("SELECT hash FROM orders WHERE id = ?", order_id)), None)

    def author_of(self, order_id: str) -> str | None:
        """None for an order from outside Alice."""
        sql = "SELECT author FROM orders JOIN entries USING (hash) WHERE id = ?"
        return next((author for (author,) in self.execute(sql, order_id)), None)

    def latest(self, order: Order) -> Order:
        """The order that this one has become, by amendments or by triggering."""
        while order.replaced_by and (successor := self.order(order.replaced_by)):
            order = successor
        return order

    def unexplained_fills(self, *, anyones: bool = False) -> list[tuple[str, Decimal]]:
        """Alice's orders, or anyone's, that have filled more than their recorded fills, each with the difference."""
        sql = """
            SELECT orders.id, json_extract(orders.body, '$.filled_qty'), coalesce(fills.qty, '0')
            FROM orders LEFT JOIN (
                SELECT json_extract(body, '$.order_id') AS id, group_concat(json_extract(body, '$.qty')) AS qty
                FROM activities WHERE kind = 'fill' GROUP BY 1) AS fills USING (id)
            WHERE (? OR hash IS NOT NULL) AND json_extract(orders.body, '$.filled_qty') != coalesce(fills.qty, '0')
        """
        found = (
            (id, Decimal(filled) - sum(map(Decimal, parts.split(","))))
            for id, filled, parts in self.execute(sql, anyones)
        )
        return [(id, missing) for id, missing in found if missing > 0]

    def has_activity(self, activity_id: str) -> bool:
        return bool(self.execute("SELECT 1 FROM activities WHERE id = ?", activity_id))

    def log(
        self, count: int | None, symbol: str | None = None, author: str | None = None, status: str | None = None
    ) -> tuple[list[LogEntry], int]:
        """The newest entries, and how many there are. `orders` and `fills` work the same way."""
        bodies, total = self._newest("entries", symbol, count, author=author, status=status)
        return [LogEntry.model_validate_json(body) for body in bodies], total

    def orders(self, count: int | None, symbol: str | None = None) -> tuple[list[Order], int]:
        bodies, total = self._newest("orders", symbol, count)
        return [Order.model_validate_json(body) for body in bodies], total

    def fills(self, count: int | None, symbol: str | None = None) -> tuple[list[Fill], int]:
        bodies, total = self._newest("activities", symbol, count)
        return [Fill.model_validate_json(body) for body in bodies], total
