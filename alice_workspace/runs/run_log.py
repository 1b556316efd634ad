"""The journal of runs, and of where each schedule stands. A run and the step that it takes are one record."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from gateway.api import Home, Number, Page, Service, Value
from gateway.storage.events import Event
from gateway.storage.projection import Projection

Trigger = Literal["schedule", "event", "news", "retry", "manual"]
Outcome = Literal["running", "done", "failed", "interrupted", "missed", "capped", "skipped"]

_OPEN_ENDED = 2**62


class Firing(Value):
    """Why a run starts. `chain` is the key of every issue whose run led to it, which is how a loop is seen."""

    trigger: Trigger
    due: datetime
    context: str = ""
    chain: frozenset[str] = frozenset()


class Run(Value):
    id: int = 0
    key: str
    workspace: str
    issue: str
    trigger: Trigger
    due: datetime
    at: datetime
    outcome: Outcome
    occurrences: int = 1  # those that were missed together, from `due` to `last_due`
    last_due: datetime | None = None
    finished: datetime | None = None
    reason: str | None = None
    reply: str | None = None
    agent: str | None = None
    sandbox: str | None = None
    session_id: str | None = None
    tokens: int | None = None
    cost_usd: Number | None = None
    commits: tuple[str, ...] = ()
    delivered: str | None = None  # the digest of what went to the inbox
    chain: frozenset[str] = frozenset()
    events_after: int | None = None
    events_until: int | None = None


class Standing(Value):
    """Every occurrence up to `cursor`, and every event up to `event`, has been run or accounted for."""

    schedule: str = ""
    anchor: datetime | None = None
    cursor: datetime | None = None
    event: int = 0
    held: bool = False  # the last answer to its `if`
    failures: int = 0
    not_before: datetime | None = None
    retry: Firing | None = None
    paused: bool = False
    error: str | None = None
    last: Outcome | None = None
    session: tuple[str, str] | None = None  # an agent, and its session's id


UNSEEN = Standing()


class _Step(Value):
    key: str
    standing: Standing | None = None
    run: Run | None = None


class _State(BaseModel, defer_build=True):
    runs: int = 0
    standings: dict[str, Standing] = {}


class _Log(Projection[_State, _Step]):
    state_type, record_type = _State, _Step
    tables = """
        CREATE TABLE runs (id INTEGER PRIMARY KEY, key TEXT, workspace TEXT, due REAL, at REAL, outcome TEXT,
            events_after INTEGER, events_until INTEGER, delivered TEXT, body TEXT);
        CREATE TABLE commits (hash TEXT, run INTEGER, PRIMARY KEY (hash, run)) WITHOUT ROWID;
        CREATE INDEX by_key ON runs (key, id);
        CREATE INDEX by_due ON runs (key, due);
        CREATE INDEX by_workspace ON runs (workspace, id);
        CREATE INDEX by_events ON runs (events_until) WHERE events_until IS NOT NULL;
        CREATE INDEX by_delivery ON runs (delivered, at) WHERE delivered IS NOT NULL;
    """

    def apply(self, record: _Step) -> None:
        if record.standing:
            self._state.standings[record.key] = record.standing
        if run := record.run:
            self._state.runs = max(self._state.runs, run.id)
            until = _OPEN_ENDED if run.outcome == "running" else run.events_until
            row = (run.id, run.key, run.workspace, run.due.timestamp(), run.at.timestamp(), run.outcome)
            rest = (run.events_after, until, run.delivered, run.model_dump_json(exclude_none=True))
            self.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *row, *rest)
            for hash in run.commits:
                self.execute("INSERT OR IGNORE INTO commits VALUES (?, ?)", hash, run.id)

    def runs(self, clause: str, *values: object) -> list[Run]:
        return self.select(Run, f"SELECT body FROM runs {clause}", *values)


class RunLog(Service):
    def __init__(self, home: Home) -> None:
        self._log = _Log(home / "scheduler/runs.jsonl", home / "cache/runs.sqlite")

    @property
    def revision(self) -> int:
        """Moves with every write."""
        with self._log.reading():
            return self._log.journal.end.seq

    @property
    def standings(self) -> Mapping[str, Standing]:
        """Live, so for looking up and not for iterating."""
        with self._log.reading() as state:
            return state.standings

    def standing(self, key: str) -> Standing:
        return self.standings.get(key, UNSEEN)

    def change(self, changes: Mapping[str, Mapping[str, Any]]) -> None:
        """Move several standings, by key, with one write."""
        with self._log.reading():
            self._log.append(*(_Step(key=key, standing=self.standing(key).but(**to)) for key, to in changes.items()))

    def save(self, run: Run, **standing: Any) -> Run:
        """Add a run, which gives it its id, or replace it."""
        with self._log.reading() as state:
            run = run if run.id else run.but(id=state.runs + 1)
            moved = self.standing(run.key).but(**standing) if standing else None
            self._log.append(_Step(key=run.key, standing=moved, run=run))
        return run

    def get(self, id: int) -> Run | None:
        return next(iter(self._log.runs("WHERE id = ?", id)), None)

    def newest(self, page: Page, *, key: str | None = None, workspace: str | None = None) -> tuple[list[Run], int]:
        """One page, and the total."""
        where, values = (
            ("WHERE key = ?", [key]) if key else ("WHERE workspace = ?", [workspace]) if workspace else ("", [])
        )
        with self._log.reading() as state:
            total = self._log.execute(f"SELECT count(*) FROM runs {where}", *values)[0][0] if where else state.runs
            return self._log.runs(
                f"{where} ORDER BY id DESC LIMIT {page.limit or -1} OFFSET {page.offset}", *values
            ), total

    def unfinished(self) -> list[Run]:
        return self._log.runs("WHERE events_until = ?", _OPEN_ENDED)

    def outcomes_at(self, key: str, due: datetime) -> set[Outcome]:
        query = "SELECT outcome FROM runs WHERE key = ? AND due = ?"
        return {outcome for (outcome,) in self._log.execute(query, key, due.timestamp())}

    def was_delivered(self, key: str, digest: str, since: datetime) -> bool:
        query = "SELECT 1 FROM runs WHERE delivered = ? AND at > ? AND +key = ?"
        return bool(self._log.execute(query, digest, since.timestamp(), key))

    def chain_behind(self, event: Event, commit: str | None) -> frozenset[str]:
        """The issues that may have caused an event: by its stamp, or else by its commit and by who was running."""
        runs: Iterable[Run]
        if event.data.get("run"):
            runs = self._log.runs("WHERE id = ?", event.data["run"])
        else:
            during = (event.id, event.id, event.by)
            runs = [
                *self._log.runs("WHERE id IN (SELECT run FROM commits WHERE hash = ?)", commit),
                *self._log.runs("WHERE events_until >= ? AND events_after < ? AND +workspace = ?", *during),
            ]
        return frozenset(key for run in runs for key in (run.key, *run.chain))

    def check(self) -> None:
        self._log.verify()

    def close(self) -> None:
        self._log.close()
