"""The event log: what happened, in order, for people to read and for other parts to act on."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from gateway.api.errors import AliceError
from gateway.api.results import Page
from gateway.api.services import Clock, Home, Service
from gateway.api.values import Value
from gateway.storage.projection import Projection

RECENT = 500

# What an issue can wait for before it has ever happened. Any other type counts once it is in the log.
_FAMILIES = {
    "account": "added changed halted locked offline online removed resumed",
    "agent": "done error",
    "authority": "refused",
    "commit": "created expired failed pushed refused rejected requested unknown withdrawn",
    "config": "changed",
    "cover": "lost",
    "cron": "done error fire",
    "evolution": "off on",
    "exit": "orphaned",
    "delivery": "failed",
    "grant": "added revoked",
    "guard": "removed set",
    "home": "restored",
    "inbox": "posted",
    "ledger": "repaired",
    "news": "arrived feed-failed pruned",
    "order": "cancelled expired filled partial rejected replaced settled",
    "passphrase": "reset set",
    "position": "adjusted",
    "secret": "removed set",
    "snapshot": "failed",
    "target": "lost",
    "telegram": "paired unpaired",
    "track": "added changed removed",
    "vault": "locked unlocked",
    "web": "signed-in",
    "workspace": "created removed restored",
}
TYPES = [f"{family}.{what}" for family, members in _FAMILIES.items() for what in members.split()]

log = logging.getLogger(__name__)


class Event(Value):
    """`by` is a workspace's name, "owner" or "alice". Every workspace may read events, so they hold no secret."""

    id: int
    at: datetime
    type: str
    by: str
    data: dict[str, Any]

    def is_a(self, kind: str | None) -> bool:
        """`order` and `order.*` both take in `order.filled`."""
        return not kind or f"{self.type}.".startswith(f"{kind.removesuffix('.*')}.")


class _Counts(BaseModel, defer_build=True):
    by_type: dict[str, int] = {}


class _Log(Projection[_Counts, Event]):
    state_type, record_type = _Counts, Event
    tables = """
        CREATE TABLE events (id INTEGER PRIMARY KEY, type TEXT, body TEXT);
        CREATE INDEX events_by_type ON events (type, id);
    """

    def apply(self, record: Event) -> None:
        self._state.by_type[record.type] = self._state.by_type.get(record.type, 0) + 1
        self.execute("INSERT INTO events VALUES (?, ?, ?)", record.id, record.type, record.model_dump_json())

    def read(self, clause: str, *values: object) -> list[Event]:
        return self.select(Event, f"SELECT body FROM events {clause}", *values)


class Events(Service):
    def __init__(self, home: Home, clock: Clock) -> None:
        self._clock = clock
        self._log = _Log(home / "events/events.jsonl", home / "cache/events.sqlite")
        self._arrival = threading.Condition()
        self._subscribers: list[tuple[str | None, Callable[[Event], object]]] = []

    @cached_property
    def _recent(self) -> deque[Event]:
        return deque(reversed(self._log.read("ORDER BY id DESC LIMIT ?", RECENT)), maxlen=RECENT)

    @property
    def last_id(self) -> int:
        with self._log.reading() as counts:
            return sum(counts.by_type.values())

    def record(self, kind: str, /, *, by: str = "alice", **data: object) -> Event:
        """Sync an event to disk, then tell subscribers. Raises if it could not be kept."""
        with self._arrival:
            event = Event(id=self.last_id + 1, at=self._clock.now(), type=kind, by=by, data=to_jsonable_python(data))
            self._log.append(event)
            if "_recent" in vars(self):
                self._recent.append(event)
            self._arrival.notify_all()
        for wanted, subscriber in list(self._subscribers):
            if event.is_a(wanted):
                try:
                    subscriber(event)
                except Exception:
                    log.exception("a subscriber to %s failed", kind)
        return event

    def announce(self, kind: str, /, *, by: str = "alice", **data: object) -> None:
        """Record something that has happened already, and that a broken event log must not turn into a failure."""
        try:
            self.record(kind, by=by, **data)
        except AliceError as error:
            log.error("could not record %s: %s", kind, error.message)

    def subscribe(self, kind: str | None, subscriber: Callable[[Event], object]) -> Callable[[], None]:
        """Call `subscriber` in the recording thread, so it must be quick. Returns what ends the subscription."""
        entry = (kind, subscriber)
        self._subscribers.append(entry)
        return lambda: self._subscribers.remove(entry)

    def after(self, event_id: int, *, wait: float = 0) -> list[Event]:
        """Up to 500 events that follow `event_id`, oldest first, waiting up to `wait` seconds for the first."""
        with self._arrival:
            self._arrival.wait_for(lambda: self.last_id > event_id, wait)
            if self._recent and event_id >= self._recent[0].id - 1:
                return [event for event in self._recent if event.id > event_id]
        return self._log.read("WHERE id > ? ORDER BY id LIMIT ?", event_id, RECENT)

    def history(self, kind: str | None, page: Page) -> tuple[list[Event], int]:
        """One page, newest first, and the total."""
        with self._log.reading() as counts:
            prefix = f"{kind.removesuffix('.*')}." if kind else ""
            types = [name for name in counts.by_type if f"{name}.".startswith(prefix)]
            newest = f"SELECT id FROM (SELECT id FROM events WHERE type = ? ORDER BY id DESC LIMIT {page.end or -1})"
            among = f"WHERE id IN ({' UNION ALL '.join([newest] * len(types))})" if kind else ""
            clause = f"{among} ORDER BY id DESC LIMIT {page.limit or -1} OFFSET {page.offset}"
            return self._log.read(clause, *(types if kind else ())), sum(counts.by_type[name] for name in types)

    def check(self) -> None:
        self._log.verify()

    def close(self) -> None:
        self._log.close()
