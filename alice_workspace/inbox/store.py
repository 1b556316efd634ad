"""The inbox's journal, and the copy of each document as it was when pushed."""

import hashlib
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from gateway.api import Clock, Damaged, Home, NotFound, Page, Refused, Service, Value, Workspace
from gateway.storage import files
from gateway.storage.events import Events
from gateway.storage.projection import Projection

MAX_PUSHES_AN_HOUR = 1000
SUMMARY_LENGTH = 200

Kind = Literal["report", "note", "approval", "fill", "failure", "notice"]


class Document(Value):
    name: str
    size: int
    sha256: str


class InboxEntry(Value):
    """`author` is a workspace's name, "owner" or "alice"; `workspace` is an id. `subject` is what it tells of."""

    type: Literal["entry"] = "entry"
    id: int
    at: datetime
    kind: Kind
    author: str
    workspace: str | None = None
    issue: str | None = None
    run: str | None = None
    subject: str | None = None
    event: int | None = None  # the event that this tells of
    comments: str
    documents: tuple[Document, ...] = ()

    @property
    def hash(self) -> str | None:
        return self.subject if self.subject and self.subject.isalnum() else None

    @property
    def summary(self) -> str:
        first = self.comments.strip().partition("\n")[0].lstrip("# ") or ", ".join(each.name for each in self.documents)
        return first[:SUMMARY_LENGTH]


class _Marked(Value):
    type: Literal["marked"] = "marked"
    ids: tuple[int, ...]
    unread: bool


class _Passed(Value):
    """No event up to this one is still to be told."""

    type: Literal["passed"] = "passed"
    event: int


_Record = InboxEntry | _Marked | _Passed


class _Counts(BaseModel, defer_build=True):
    entries: int = 0
    unread: int = 0
    event: int = 0


class _Log(Projection[_Counts, _Record]):
    state_type, record_type = _Counts, Annotated[_Record, Field(discriminator="type")]
    tables = """
        CREATE TABLE entries (id INTEGER PRIMARY KEY, at REAL, author TEXT, kind TEXT, unread INTEGER, subject TEXT);
        CREATE TABLE bodies (id INTEGER PRIMARY KEY, body TEXT);
        CREATE INDEX by_author ON entries (author, id);
        CREATE INDEX by_kind ON entries (kind, id);
        CREATE INDEX by_unread ON entries (unread, id);
        CREATE INDEX by_subject ON entries (subject) WHERE subject IS NOT NULL;
    """

    def apply(self, record: _Record) -> None:
        counts = self._state
        if isinstance(record, _Marked):
            for id in record.ids:
                self.execute("UPDATE entries SET unread = ? WHERE id = ?", record.unread, id)
            counts.unread += len(record.ids) * (1 if record.unread else -1)
            return
        if record.event is not None:
            counts.event = record.event
        if isinstance(record, InboxEntry):
            counts.entries, counts.unread = record.id, counts.unread + 1
            row = (record.id, record.at.timestamp(), record.author, record.kind, record.subject)
            self.execute("INSERT INTO entries VALUES (?, ?, ?, ?, 1, ?)", *row)
            self.execute("INSERT INTO bodies VALUES (?, ?)", record.id, record.model_dump_json())


class Inbox(Service):
    def __init__(self, home: Home, clock: Clock, events: Events) -> None:
        self._clock, self._events = clock, events
        self._copies = home / "inbox/documents"
        self._log = _Log(home / "inbox/inbox.jsonl", home / "cache/inbox.sqlite")

    def post(
        self,
        comments: str,
        *,
        kind: Kind = "note",
        workspace: Workspace | None = None,
        author: str | None = None,
        issue: str | None = None,
        run: str | None = None,
        documents: Mapping[str, bytes] | None = None,
        subject: str | None = None,
        event: int | None = None,
    ) -> InboxEntry:
        """Add an entry, whose comments are Markdown, and announce it as `inbox.posted`."""
        copies = tuple(self._keep(name, content) for name, content in (documents or {}).items())
        with self._log.reading() as counts:
            entry = InboxEntry(
                id=counts.entries + 1,
                at=self._clock.now(),
                kind=kind,
                author=author or (workspace.name if workspace else "alice"),
                workspace=workspace.id if workspace else None,
                issue=issue,
                run=run,
                subject=subject,
                event=event,
                comments=comments,
                documents=copies,
            )
            self._log.append(entry)
        told = {"entry": str(entry.id), "kind": kind, "issue": issue, "run": run, "summary": entry.summary}
        self._events.announce("inbox.posted", by=entry.author, **told)
        return entry

    def check_rate(self, author: str) -> None:
        """An agent in a loop must not fill the disk or bury the owner."""
        query = "SELECT at FROM entries WHERE author = ? ORDER BY id DESC LIMIT 1 OFFSET ?"
        for (at,) in self._log.execute(query, author, MAX_PUSHES_AN_HOUR - 1):
            if at > (self._clock.now() - timedelta(hours=1)).timestamp():
                message = f"{author} has pushed {MAX_PUSHES_AN_HOUR} entries within an hour, so this one was not added"
                raise Refused(message, "gather what is left into one report, and push it later", code="slow-down")

    def get(self, id: int) -> InboxEntry:
        for entry in self._log.select(InboxEntry, "SELECT body FROM bodies WHERE id = ?", id):
            return entry
        raise NotFound(f"no inbox entry {id}", "see: alice-workspace inbox read")

    def content(self, document: Document) -> bytes:
        path = self._copies / document.sha256
        content = path.read_bytes() if path.is_file() else None
        if content is None or hashlib.sha256(content).hexdigest() != document.sha256:
            raise Damaged(f"the inbox's copy of {document.name} is missing or changed", f"restore {path} from a backup")
        return content

    def newest(
        self, page: Page, *, unread: bool = False, kind: Kind | None = None, author: str | None = None
    ) -> tuple[list[tuple[InboxEntry, bool]], int]:
        """One page of entries, each with whether it is unread, and the total."""
        wanted = {name: value for name, value in {"unread": unread, "kind": kind, "author": author}.items() if value}
        among = f"FROM entries WHERE {' AND '.join([f'{name} = ?' for name in wanted] or ['1'])}"
        chosen = f"SELECT id, unread {among} ORDER BY id DESC LIMIT {page.limit or -1} OFFSET {page.offset}"
        with self._log.reading() as counts:
            query = f"SELECT body, unread FROM ({chosen}) JOIN bodies USING (id) ORDER BY id DESC"
            rows = self._log.execute(query, *wanted.values())
            total = counts.unread if unread else counts.entries
            if kind or author:
                ((total,),) = self._log.execute(f"SELECT count(*) {among}", *wanted.values())
        return [(InboxEntry.model_validate_json(body), bool(mark)) for body, mark in rows], total

    @property
    def last_id(self) -> int:
        with self._log.reading() as counts:
            return counts.entries

    @property
    def unread(self) -> int:
        with self._log.reading() as counts:
            return counts.unread

    def mark(self, ids: Iterable[int] | None, *, unread: bool = False) -> int:
        """Mark these entries, or with None all of them. Returns how many changed."""
        with self._log.reading():
            query = "SELECT id FROM entries WHERE unread = ?"
            if ids is None:
                rows = self._log.execute(query, not unread)
            else:
                rows = [row for id in set(ids) for row in self._log.execute(f"{query} AND id = ?", not unread, id)]
            if rows:
                self._log.append(_Marked(ids=tuple(id for (id,) in rows), unread=unread))
        return len(rows)

    def approvals_of(self, hash: str) -> list[int]:
        return [
            id for (id,) in self._log.execute("SELECT id FROM entries WHERE subject = ? AND +kind = 'approval'", hash)
        ]

    def has_told(self, subject: str | None, *, since: datetime) -> bool:
        query = "SELECT 1 FROM entries WHERE subject = ? AND at > ? LIMIT 1"
        return bool(self._log.execute(query, subject, since.timestamp()))

    @property
    def last_event(self) -> int:
        with self._log.reading() as counts:
            return counts.event

    def pass_events(self, up_to: int) -> None:
        self._log.append(_Passed(event=up_to))

    def close(self) -> None:
        self._log.close()

    def _keep(self, name: str, content: bytes) -> Document:
        document = Document(name=name, size=len(content), sha256=hashlib.sha256(content).hexdigest())
        if not (self._copies / document.sha256).exists():
            files.replace(self._copies / document.sha256, content)
        return document
