"""What was said: one journal a workspace. Compacting changes what a model is shown, and never what is stored."""

import threading
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from gateway.api import Clock, Home, Page, Service, Value, Workspace
from gateway.storage.projection import Projection

CLEARED = "[This result was cleared to save room. Call the tool again if you need it.]"
NOTICES_SHOWN = 20  # they pile up while the owner is away, and the inbox has them all

Role = Literal["user", "assistant", "tool", "notice", "summary"]


class Message(Value):
    """`by` is a caller, a provider or a tool. A summary stands for the messages up to `through`."""

    conversation: str
    id: int
    at: datetime
    role: Role
    by: str
    text: str
    arguments: dict[str, Any] | None = None  # of a tool
    session: str | None = None  # the provider's own, which has seen everything up to here
    briefing: str | None = None  # tells sessions that were opened with other instructions apart
    through: int | None = None
    clears: int | None = None  # from here on, results of tools up to this id are left out


class _Nothing(BaseModel, defer_build=True):
    pass


class _Log(Projection[_Nothing, Message]):
    state_type, record_type = _Nothing, Message
    tables = """
        CREATE TABLE messages (conversation TEXT, id INTEGER, body TEXT, PRIMARY KEY (conversation, id));
        CREATE TABLE conversations (name TEXT PRIMARY KEY, last INTEGER, summary INTEGER, cleared INTEGER);
    """

    def apply(self, record: Message) -> None:
        name, id = record.conversation, record.id
        self.execute("INSERT OR REPLACE INTO messages VALUES (?, ?, ?)", name, id, record.model_dump_json())
        self.execute(
            "INSERT INTO conversations VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET last = excluded.last, "
            "summary = max(summary, excluded.summary), cleared = max(cleared, excluded.cleared)",
            *(name, id, id if record.role == "summary" else 0, record.clears or 0),
        )


@dataclass(frozen=True)
class Conversation:
    workspace: Workspace
    name: str
    _log: _Log
    _clock: Clock

    @property
    def length(self) -> int:
        return self._marks()[0]

    def add(self, role: Role, by: str, text: str, **details: Any) -> Message:
        with self._log.reading():
            place = {"conversation": self.name, "id": self.length + 1, "at": self._clock.now()}
            message = Message(role=role, by=by, text=text.encode(errors="replace").decode(), **place, **details)
            self._log.append(message)
        return message

    def after(self, id: int, through: int | None = None) -> list[Message]:
        query = "SELECT body FROM messages WHERE conversation = ? AND id > ? AND id <= ? ORDER BY id"
        return self._log.select(Message, query, self.name, id, self.length if through is None else through)

    def latest(self, page: Page) -> list[Message]:
        """A page counted back from the newest message, in the order in which they were said."""
        length = self.length
        return self.after(length - (page.end or length), length - page.offset)

    def context(self) -> list[Message]:
        """What a model is shown: the latest summary, and what it does not cover."""
        _, summarised, cleared = self._marks()
        summary = self.after(summarised - 1, summarised)
        rest = self.after(summary[0].through or 0 if summary else 0)
        notices = [message.id for message in rest if message.role == "notice" and not message.clears]
        outdated = set(notices[:-NOTICES_SHOWN])
        return summary + [
            message.but(text=CLEARED) if message.role == "tool" and message.id <= cleared else message
            for message in rest
            if message.role != "summary" and not message.clears and message.id not in outdated
        ]

    def _marks(self) -> tuple[int, int, int]:
        rows = self._log.execute("SELECT last, summary, cleared FROM conversations WHERE name = ?", self.name)
        return rows[0] if rows else (0, 0, 0)


class Conversations(Service):
    def __init__(self, home: Home, clock: Clock) -> None:
        self._home, self._clock = home, clock
        self._logs: dict[str, _Log] = {}
        self._lock = threading.Lock()

    def of(self, workspace: Workspace, name: str) -> Conversation:
        with self._lock:
            if workspace.id not in self._logs:
                paths = (self._home / f"chat/{workspace.id}.jsonl", self._home / f"cache/chat/{workspace.id}.sqlite")
                self._logs[workspace.id] = _Log(*paths)
            return Conversation(workspace, name, self._logs[workspace.id], self._clock)

    def close(self) -> None:
        for log in self._logs.values():
            log.close()
