"""The index of a run of items: flat arrays in one file, with rows in order of time.

The file is mapped and never loaded, and its pages are handed back after each use, so memory does not grow with history.
"""

import contextlib
import json
import mmap
import re
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from alice_cli.news.index.regex_literals import Strings
from alice_cli.news.index.words import Array, Mask, Words, arrange
from alice_cli.news.item import Item, spell_symbol
from alice_cli.news.patterns import Pattern, compiled
from alice_cli.news.query import Query
from gateway.storage.journal import Mark

LAYOUT = 1

_COLUMNS = ("id", "key", "published", "known", "offset")
_FIELDS = ("title", "text", "symbols", "source")
_TICKER = re.compile(r"\$[A-Z]\b|\b[A-Z0-9]{1,6}(?:\.[A-Z]{1,2}|-[A-Z])\b|\b[A-Z]{2,6}\b", re.ASCII)
_CAPITALS = re.compile(r"[A-Z$.-][A-Z]")
_LOOK_UP_ROWS = 100


class _Row(NamedTuple):
    published: int
    id: int
    known: int
    key: int
    offset: int
    title: str
    text: str
    symbols: str
    source: str


def key_number(key: str) -> int:
    return int(key, 16) - (1 << 63)


def source_word(source: str) -> str:
    return "_".join(source.split())


def write(file: BinaryIO, items: Iterable[tuple[Item, int]], end: Mark) -> None:
    """Index items, each given with its offset in the journal that they fill up to `end`."""
    rows = sorted(_row(item, offset) for item, offset in items)
    contents = {}

    def put(name: str, values: Array) -> None:
        contents[name] = (values.dtype.str, len(values), file.tell())
        file.write(values.data)
        file.write(bytes(-file.tell() % 8))

    for column in _COLUMNS:
        put(column, np.array(list(map(attrgetter(column), rows)), np.int64))
    fields = {field: list(map(attrgetter(field), reversed(rows))) for field in _FIELDS}
    del rows
    for field, lines in fields.items():
        for name, values in arrange(lines.pop() for _ in range(len(lines))):
            put(f"{field}.{name}", values)
    footer = json.dumps([LAYOUT, end, contents]).encode()
    file.write(footer + len(footer).to_bytes(4))


def _row(item: Item, offset: int) -> _Row:
    text = item.text.replace("\n", " ")
    named = [found for line in (item.title, text) if _CAPITALS.search(line) for found in _TICKER.findall(line)]
    symbols = " ".join([*item.symbols, *map(spell_symbol, set(named))][:1000])
    times = int(item.published.timestamp()), item.id, int(item.known.timestamp())
    return _Row(*times, key_number(item.key), offset, item.title, text, symbols, source_word(item.source))


class Segment:
    def __init__(self, content: bytes | mmap.mmap, path: Path | None = None) -> None:
        """Raises ValueError if it is not what `write` writes."""
        self._content, self.path = content, path
        layout, end, contents = json.loads(content[-4 - int.from_bytes(content[-4:]) : -4])
        if layout != LAYOUT:
            raise ValueError("the index has another layout")
        self.end = Mark(*end)
        arrays = {name: np.frombuffer(content, *place) for name, place in contents.items()}
        self.ids, self._keys, self.published, self._known, self.offsets = (arrays[column] for column in _COLUMNS)
        self._titles, self._texts, self._symbols, self._sources = (
            Words({name.partition(".")[2]: values for name, values in arrays.items() if name.startswith(f"{field}.")})
            for field in _FIELDS
        )
        with self.reading():
            self.last_id = int(self.ids.max(initial=0))
            self.oldest, self.newest = map(int, self.published[[0, -1]] if self.last_id else (0, 0))

    @classmethod
    def mapped(cls, path: Path) -> "Segment":
        with open(path, "rb") as file:
            return cls(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), path)

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        finally:
            if isinstance(self._content, mmap.mmap):
                self._content.madvise(mmap.MADV_DONTNEED)

    def sources(self) -> list[str]:
        with self.reading():
            return self._sources.listed()

    def offset_of(self, id: int) -> int | None:
        with self.reading():
            return next(iter(self.offsets[self.ids == id].tolist()), None) if id <= self.last_id else None

    def offsets_of(self, keys: list[int]) -> list[tuple[int, int]]:
        with self.reading():
            rows = np.isin(self._keys, keys)
            return list(zip(self._keys[rows].tolist(), self.offsets[rows].tolist(), strict=True))

    def may_answer(self, query: Query) -> bool:
        too_old = query.since and self.newest < query.since.timestamp()
        too_new = query.as_of and self.oldest > query.as_of.timestamp()
        return self.last_id > query.after_id and not too_old and not too_new

    def rows(self, query: Query, tagged: list[int], until: float) -> Array:
        """Those that answer, oldest first. The ids in `tagged` count as having the symbols that are asked for."""
        among = np.ones(len(self.ids), bool)
        if query.since:
            among &= self.published >= query.since.timestamp()
        if query.as_of:
            among &= self._known <= query.as_of.timestamp()
        if query.after_id:
            among &= self.ids > query.after_id
        if query.sources:
            among &= self._sources.having(map(source_word, query.sources))
        if query.symbols:
            among &= self._symbols.having(query.symbols) | np.isin(self.ids, tagged)
        if not query.pattern:
            return np.flatnonzero(among)
        pattern = compiled(query.pattern)
        found = _matching(self._titles, pattern, among, until)
        if not query.titles_only:
            found |= _matching(self._texts, pattern, among & ~found, until)
        return np.flatnonzero(found)


def _matching(field: Words, pattern: Pattern, among: Mask, until: float) -> Mask:
    is_settled = pattern.clues.exact
    for phrases in pattern.clues.needs:
        if np.count_nonzero(among) > _cost_in_rows(phrases):
            among = among & field.holding(phrases)
        else:
            is_settled = False
    return among if is_settled else field.passing(pattern.matches, among, until)


def _cost_in_rows(phrases: Strings) -> int:
    """How many rows RE2 reads in the time that these take to look up. A lone letter is in a great many words."""
    return sum(_LOOK_UP_ROWS * (30 if len(phrase) == 1 and phrase.isascii() else 1) for phrase in phrases)
