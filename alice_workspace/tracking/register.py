"""What is tracked, and by whom."""

import unicodedata
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from gateway.api import Call, Clock, Home, NotFound, Page, Refused, Service, Value, did_you_mean
from gateway.storage.events import Events
from gateway.storage.projection import Projection

MAX_TRACKED = 100_000

Type = Literal["asset", "topic", "thesis"]


class Tracked(Value):
    """`author` is a workspace's name or "owner"; `workspace` is an id."""

    change: Literal["set"] = "set"
    name: str
    type: Type
    description: str
    author: str
    workspace: str
    at: datetime


class _Dropped(Value):
    change: Literal["dropped"] = "dropped"
    name: str
    by: str
    at: datetime


def key_of(name: str) -> str:
    """Letter case and spacing make no difference to a name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class _Counts(BaseModel, defer_build=True):
    tracked: int = 0


class _Log(Projection[_Counts, Tracked | _Dropped]):
    state_type, record_type = _Counts, Annotated[Tracked | _Dropped, Field(discriminator="change")]
    tables = """
        CREATE TABLE tracked (number INTEGER PRIMARY KEY, key TEXT UNIQUE, body TEXT);
        CREATE TABLE words (number INTEGER PRIMARY KEY, type TEXT, words TEXT);
    """

    def apply(self, record: Tracked | _Dropped) -> None:
        key = key_of(record.name)
        for (number,) in self.execute("SELECT number FROM tracked WHERE key = ?", key):
            for table in ("tracked", "words"):
                self.execute(f"DELETE FROM {table} WHERE number = ?", number)
            self._state.tracked -= 1
        if isinstance(record, Tracked):
            self.execute("INSERT INTO tracked VALUES (NULL, ?, ?)", key, record.model_dump_json())
            words = key_of(f"{record.name} {record.description}")
            self.execute("INSERT INTO words VALUES (last_insert_rowid(), ?, ?)", record.type, words)
            self._state.tracked += 1


class Register(Service):
    def __init__(self, home: Home, clock: Clock, events: Events) -> None:
        self._clock, self._events = clock, events
        self._log = _Log(home / "tracking/tracked.jsonl", home / "cache/tracked.sqlite")

    def add(self, call: Call, name: str, type: Type | None, description: str | None) -> tuple[Tracked, bool]:
        """Track a name, or change what is said of it. Returns it, and whether anything changed."""
        mine = Tracked(
            name=name,
            type="topic",
            description="",
            author=call.author,
            workspace=call.workspace.id,
            at=self._clock.now(),
        )
        with self._log.reading() as counts:
            before = self._find(name)
            was = before or mine
            after = was.but(type=type or was.type, description=was.description if description is None else description)
            if after == before:
                return after, False
            if before:
                _require_author(call, before)
            elif counts.tracked >= MAX_TRACKED:
                raise Refused(f"{MAX_TRACKED:,} names are tracked already", "see: alice-workspace track remove --help")
            after = after.but(at=mine.at)
            self._log.append(after)
        self._events.announce("track.changed" if before else "track.added", by=call.author, name=after.name)
        return after, True

    def remove(self, call: Call, name: str) -> Tracked:
        with self._log.reading():
            tracked = self.get(name)
            _require_author(call, tracked)
            self._log.append(_Dropped(name=tracked.name, by=call.author, at=self._clock.now()))
        self._events.announce("track.removed", by=call.author, name=tracked.name)
        return tracked

    def get(self, name: str) -> Tracked:
        if tracked := self._find(name):
            return tracked
        near = did_you_mean(name, (each.name for each in self.search(name.strip()[:3], None, Page(500))[0]))
        raise NotFound(f'"{name}" is not tracked{near}', "see: alice-workspace track search")

    def search(self, query: str, type: Type | None, page: Page) -> tuple[list[Tracked], int]:
        """One page of those that have every word of the query, last changed first, and the total."""
        words = key_of(query).split()
        conditions, values = ["instr(words, ?)"] * len(words) + ["type = ?"] * bool(type), words + [type] * bool(type)
        among = f"FROM words WHERE {' AND '.join(conditions) or 1}"
        chosen = f"SELECT number {among} ORDER BY number DESC LIMIT {page.limit or -1} OFFSET {page.offset}"
        with self._log.reading() as counts:
            query = f"SELECT body FROM tracked WHERE number IN ({chosen}) ORDER BY number DESC"
            total = self._log.execute(f"SELECT count(*) {among}", *values)[0][0] if values else counts.tracked
            return self._log.select(Tracked, query, *values), total

    def close(self) -> None:
        self._log.close()

    def _find(self, name: str) -> Tracked | None:
        return next(iter(self._log.select(Tracked, "SELECT body FROM tracked WHERE key = ?", key_of(name))), None)


def _require_author(call: Call, tracked: Tracked) -> None:
    if not call.caller.is_owner and (tracked.author, tracked.workspace) != (call.author, call.workspace.id):
        hint = f"write your view in a note that links to [[{tracked.name}]]"
        raise Refused(f'"{tracked.name}" is {tracked.author}\'s to change', hint, code="not-yours")
