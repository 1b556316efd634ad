"""One journal of the archive, named after the first id that it was given, and its index.

The index on disk covers the journal up to a mark. The few items that follow are indexed in memory.
"""

import contextlib
import io
import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from alice_cli.news.index import segment
from alice_cli.news.index.segment import Segment, key_number
from alice_cli.news.index.words import ROW_BITS
from alice_cli.news.item import Item
from gateway.api.errors import Unavailable, explain
from gateway.fetching.workers import Worker
from gateway.storage import files
from gateway.storage.journal import START, BrokenJournal, Journal, Mark

LANE = "news-index"
MAX_BYTES = 32 << 20
MAX_ITEMS = 1 << ROW_BITS
MAX_TAIL_BYTES = 1 << 20

log = logging.getLogger(__name__)


class Volume:
    """Not safe across threads: the archive holds a lock."""

    def __init__(self, path: Path, cache: Path, worker: Worker) -> None:
        self.first_id, self._worker = int(path.stem), worker
        self._journal, self._index_path = Journal(path), cache / f"{path.stem}.index"
        self._is_open = False
        self._indexed: Segment | None = None
        self._tail: Segment | None = None
        self._unindexed: dict[int, int] = {}  # offsets by key, of what was appended since the last search

    def segments(self) -> list[Segment]:
        self._open()
        self._catch_up(MAX_TAIL_BYTES)
        return self._parts()

    def seal(self) -> None:
        """No more will be appended."""
        self._open()
        self._catch_up(0)

    def offsets_of(self, keys: list[int]) -> list[tuple[int, int]]:
        """Those of the keys that are here, each with its offset. It indexes nothing that was just appended."""
        self._open()
        found = [(key, self._unindexed[key]) for key in keys if key in self._unindexed]
        for part in self._parts():
            found += part.offsets_of(keys)
        return found

    def offset_of(self, id: int) -> int | None:
        return next((offset for part in self.segments() if (offset := part.offset_of(id)) is not None), None)

    def last_id(self) -> int:
        return max([self.first_id - 1, *(part.last_id for part in self.segments())])

    def append(self, items: Sequence[Item]) -> int:
        """Store as many as there is room for, and return how many that was."""
        self._open()
        records, room = [], MAX_BYTES - self._journal.end.offset
        for item in items[: MAX_ITEMS - self._journal.end.seq]:
            if room <= 0:
                break
            records.append(_encode(item))
            room -= len(records[-1])
        if records:
            before = self._journal.end
            self._journal.append(records)
            for item, (_, after) in zip(items, self._journal.read(before), strict=False):
                self._unindexed[key_number(item.key)], before = before.offset, after
        return len(records)

    def item_at(self, offset: int) -> Item:
        with open(self._journal.path, "rb") as file:
            file.seek(offset)
            return Item.model_validate_json(file.readline())

    def keep_only(self, wanted: Callable[[Item], bool]) -> int:
        """Returns how many items went."""
        self._open()
        before = self._journal.end.seq
        self._journal.rewrite([_encode(item) for item, _ in _read(self._journal, START) if wanted(item)])
        self._is_open = False
        self._index_path.unlink(missing_ok=True)
        return before - self._journal.end.seq

    def delete(self) -> None:
        self._journal.delete()
        self._index_path.unlink(missing_ok=True)

    def verify(self) -> None:
        self._journal.verify()

    def _open(self) -> None:
        if self._is_open and not self._journal.changed_outside:
            return
        self._is_open, self._indexed, self._tail = False, None, None
        self._journal.open()
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):  # then it is made again
            indexed = Segment.mapped(self._index_path)
            self._indexed = indexed if self._journal.holds(indexed.end) else None
        self._catch_up(MAX_TAIL_BYTES)
        self._is_open = True

    def _parts(self) -> list[Segment]:
        return [part for part in (self._indexed, self._tail) if part]

    def _catch_up(self, most_in_memory: int) -> None:
        start, end = self._indexed.end if self._indexed else START, self._journal.end
        if end.offset - start.offset > most_in_memory:
            self._indexed, self._tail = self._index_on_disk(), None
        elif end != (self._tail.end if self._tail else start):
            self._tail = self._index_in_memory(start)
        self._unindexed = {}

    def _index_in_memory(self, after: Mark) -> Segment:
        content = io.BytesIO()
        segment.write(content, _read(self._journal, after), self._journal.end)
        return Segment(content.getvalue())

    def _index_on_disk(self) -> Segment:
        try:
            paths = {"journal": str(self._journal.path), "index": str(self._index_path)}
            self._worker.run(LANE, f"{__name__}:write_index", {**paths, "end": list(self._journal.end)})
            return Segment.mapped(self._index_path)
        except (Unavailable, OSError) as error:  # a full disk must not make the news unreadable
            log.warning("indexing %s in memory: %s", self._journal.path, error)
            return self._index_in_memory(START)


def write_index(journal: str, index: str, end: tuple[int, int, str]) -> None:
    """Runs in the worker, since it takes seconds and 100 MB that the gateway owes to orders."""
    with files.replacing(Path(index)) as file:
        segment.write(file, _read(Journal(Path(journal)), START), Mark(*end))


def _read(journal: Journal, after: Mark) -> Iterator[tuple[Item, int]]:
    for line, following in journal.read(after):
        try:
            yield Item.model_validate_json(line), after.offset
        except ValidationError as error:
            cause = f"record {following.seq} cannot be read ({explain(error)})"
            raise BrokenJournal(journal.path, cause, after) from None
        after = following


def _encode(item: Item) -> bytes:
    return item.model_dump_json(exclude_defaults=True).encode()
