"""A journal, folded: a small live state in memory, and its history in a SQLite index.

The index and a checkpoint of the state share one file under `cache/` and one transaction, so opening costs the
same at any size of history. The file can be deleted at any time; it is rebuilt from the journal.
"""

import contextlib
import json
import logging
import sqlite3
import threading
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from gateway.api.errors import Unavailable, explain
from gateway.storage import files
from gateway.storage.journal import START, BrokenJournal, Journal, Mark

State = TypeVar("State", bound=BaseModel)
Record = TypeVar("Record", bound=BaseModel)
Model = TypeVar("Model", bound=BaseModel)

CHECKPOINT_EVERY = 250

log = logging.getLogger(__name__)


class Projection(ABC, Generic[State, Record]):
    """A subclass names its state, its records and its tables, and folds one record at a time. Safe across threads."""

    state_type: type[State]
    record_type: ClassVar[Any]  # a model, or a tagged union of them
    tables: ClassVar[str]  # any change to this text rebuilds the index

    repair_hint = ""

    _state: State

    def __init__(self, path: Path, index_path: Path) -> None:
        self.journal = Journal(path)
        self._index_path = index_path
        self._lock = threading.RLock()
        self._depth = 0
        self._index: sqlite3.Connection | None = None
        self._saved, self._variant = START, ""

    @abstractmethod
    def apply(self, record: Record) -> None:
        """Change `_state` and the tables. It must depend on nothing else but `variant`, and must not fail."""

    def variant(self) -> str:
        """Any setting that `apply` goes by. When it changes, the index is rebuilt."""
        return ""

    @contextlib.contextmanager
    def reading(self) -> Iterator[State]:
        """Hold the state still. Appending inside the block makes a check and its write one step."""
        with self._lock:
            if not self._depth and (
                self._index is None or self.journal.changed_outside or self.variant() != self._variant
            ):
                self._open()
            self._depth += 1
            try:
                yield self._state
            except sqlite3.Error as error:
                self._discard_index()
                message = f"the index {self._index_path} failed ({error}) and will be rebuilt"
                raise Unavailable(message, "check whether the command took effect, then run it again") from error
            finally:
                self._depth -= 1

    def append(self, *records: Record) -> None:
        if not records:
            return
        with self.reading():
            self.journal.append([_encode(record) for record in records])
            try:
                for record in records:
                    self.apply(record)
                if self.journal.end.seq - self._saved.seq >= CHECKPOINT_EVERY:
                    self._checkpoint()
            except sqlite3.Error as error:  # the records are safe, so their writer must not hear of a failure
                log.warning("rebuilding %s: %s", self._index_path, error)
                self._discard_index()
                self._open()

    def execute(self, sql: str, *values: object) -> list[Any]:
        with self._lock, contextlib.nullcontext() if self._depth else self.reading():
            assert self._index
            return self._index.execute(sql, values).fetchall()

    def select(self, model: type[Model], sql: str, *values: object) -> list[Model]:
        """Rows whose one column is the JSON of `model`."""
        return [model.model_validate_json(body) for (body,) in self.execute(sql, *values)]

    def verify(self) -> int:
        """Check the whole chain, and return how many records it has."""
        with self.reading():
            self.journal.verify()
            return self.journal.end.seq

    def repair(self, suffix: str, note: Callable[[BrokenJournal], Record]) -> Path | None:
        """Set a damaged journal aside, and carry on from its sound part and a note. Returns where it went."""
        with self._lock:
            self._discard_index()
            try:
                self.journal.verify()
                self._open()
            except BrokenJournal as damage:
                aside = self.journal.set_aside(damage.sound, suffix, [_encode(note(damage))])
                self._discard_index()
                self._open()
                return aside
            return None

    def intact_after(self, sound: Mark) -> Iterator[Record]:
        """The records that follow the damage in a journal that is yet to be repaired."""
        for line in self.journal.intact_after(sound):
            with contextlib.suppress(ValidationError):
                yield _adapter(self.record_type).validate_json(line)

    def close(self) -> None:
        with self._lock:
            if self._index:
                with contextlib.suppress(sqlite3.Error):
                    self._checkpoint()
                self._release_index()

    def _open(self) -> None:
        self._release_index()
        self._variant = self.variant()
        try:
            self.journal.open()
        except BrokenJournal as damage:
            damage.hint = self.repair_hint or damage.hint
            raise
        try:
            self._catch_up(self._index_path)
        except (sqlite3.Error, ValueError, LookupError):
            self._discard_index()
            try:
                self._catch_up(self._index_path)
            except (sqlite3.Error, OSError):  # a full disk must not make history unreadable
                self._catch_up(None)
        except OSError:
            self._catch_up(None)

    def _catch_up(self, path: Path | None) -> None:
        self._release_index()
        self._depth += 1
        try:
            mark = self._restore(path)
            for line, following in self.journal.read(mark):
                try:
                    record = _adapter(self.record_type).validate_json(line)
                except ValidationError as error:
                    cause = f"record {following.seq} cannot be read ({explain(error)})"
                    raise BrokenJournal(self.journal.path, cause, mark) from None
                self.apply(record)
                mark = following
            self._checkpoint()
        except BaseException:
            self._release_index()
            raise
        finally:
            self._depth -= 1

    def _restore(self, path: Path | None) -> Mark:
        """Connect, and load the checkpoint. Raises LookupError if it belongs to another layout or journal."""
        if path:
            files.make_folder(path.parent)
        index = self._index = sqlite3.connect(path or ":memory:", check_same_thread=False)
        index.executescript("PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;")
        index.create_function("decimal_add", 2, lambda one, other: str(Decimal(one) + Decimal(other)))
        layout = zlib.crc32(f"{self.tables}{list(self.state_type.model_fields)}{self._variant}".encode()) >> 1
        (found,) = index.execute("PRAGMA user_version").fetchone()
        if not found:
            checkpoint = "CREATE TABLE checkpoint (id INTEGER PRIMARY KEY, mark TEXT, state TEXT);"
            index.executescript(f"BEGIN; {checkpoint} {self.tables} PRAGMA user_version={layout}; COMMIT;")
        elif found != layout:
            raise LookupError("the index has another layout")
        self._saved, self._state = START, self.state_type()
        for mark, state in index.execute("SELECT mark, state FROM checkpoint").fetchall():
            self._saved, self._state = Mark(*json.loads(mark)), self.state_type.model_validate_json(state)
        if not self.journal.holds(self._saved):
            raise LookupError("the index is of another journal")
        return self._saved

    def _checkpoint(self) -> None:
        assert self._index
        if self.journal.end != self._saved:
            row = (json.dumps(self.journal.end), self._state.model_dump_json(exclude_none=True))
            self._index.execute("INSERT OR REPLACE INTO checkpoint VALUES (1, ?, ?)", row)
            self._index.commit()
            self._saved = self.journal.end

    def _release_index(self) -> None:
        if self._index:
            self._index.close()
            self._index = None

    def _discard_index(self) -> None:
        self._release_index()
        for suffix in ("", "-wal"):
            with contextlib.suppress(OSError):
                Path(f"{self._index_path}{suffix}").unlink()


def _encode(record: BaseModel) -> bytes:
    return record.model_dump_json(exclude_none=True).encode()


@cache
def _adapter(record_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(record_type)
