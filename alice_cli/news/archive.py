"""Every item that Alice has seen, once each, in journals under `news/items/`."""

import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice

from alice_cli.news.index import scanning
from alice_cli.news.index.segment import Segment, key_number
from alice_cli.news.item import Item, Story, spell_symbol
from alice_cli.news.patterns import compiled
from alice_cli.news.query import Query
from alice_cli.news.settings import NewsSettings
from alice_cli.news.tags import Tag, Tags
from alice_cli.news.volume import Volume
from gateway.api.errors import BadInput
from gateway.api.results import Page
from gateway.api.services import Clock, Home, Service
from gateway.fetching.workers import Worker
from gateway.storage import files
from gateway.storage.config import Config
from gateway.storage.events import Events

ARRIVED = "news.arrived"  # once a batch, with `count`, `first_id` and `last_id`
MAX_SEARCH_SECONDS = 30

_AT_ONCE = 5000


class Archive(Service):
    def __init__(self, home: Home, clock: Clock, events: Events, config: Config, worker: Worker) -> None:
        self._folder, cache = home / "news/items", home / "cache/news"
        self._volume = partial(Volume, cache=cache, worker=worker)
        self._clock, self._events, self._config, self._worker = clock, events, config, worker
        self._tags = Tags(home / "news/tags.jsonl", cache / "tags.sqlite")
        self._volumes = [self._volume(path) for path in sorted(self._folder.glob("[0-9]" * 10 + ".jsonl"))]
        self._lock, self._adding = threading.RLock(), threading.Lock()

    @property
    def last_id(self) -> int:
        with self._lock:
            return self._volumes[-1].last_id() if self._volumes else 0

    def add(self, stories: Iterable[Story]) -> range:
        """Keep those that are new and not past keeping, and return their ids."""
        return self._add(stories, Counter())

    def add_counting(self, stories: Iterable[Story]) -> Counter[str]:
        """`add`, which returns how many were new from each source."""
        by_source = Counter[str]()
        self._add(stories, by_source)
        return by_source

    def search(self, query: Query, page: Page) -> tuple[list[Item], int]:
        """One page, newest first, and the total."""
        compiled(query.pattern or "")
        names = (name for symbol in query.symbols for name in {symbol, symbol.partition("/")[0]})  # BTC/USD is BTC
        query = replace(query, symbols=tuple(map(spell_symbol, names)))
        with self._lock:
            tagged, total, newest = self._tags.ids(query.symbols), 0, list[tuple[int, int, int, Volume]]()
            parts = [(volume, part) for volume, part in self._segments() if part.may_answer(query)]
            until = (began := time.monotonic()) + MAX_SEARCH_SECONDS
            for volume, part in parts:
                with part.reading():
                    try:
                        rows = scanning.rows(self._worker, part, query, tagged, began, until)
                    except TimeoutError:
                        message = f"the search was stopped after {MAX_SEARCH_SECONDS} s"
                        raise BadInput(message, "put a plain word in the pattern, or add --since") from None
                    total, rows = total + len(rows), rows[::-1][: page.end]
                    columns = (column[rows].tolist() for column in (part.published, part.ids, part.offsets))
                    newest += zip(*columns, [volume] * len(rows), strict=True)
            newest.sort(reverse=True)
            return [self._item(volume, offset) for *_, offset, volume in page.of(newest)], total

    def get(self, id: int) -> Item | None:
        with self._lock:
            volume = next((volume for volume in reversed(self._volumes) if volume.first_id <= id), None)
            offset = volume.offset_of(id) if volume else None
            return None if not volume or offset is None else self._item(volume, offset)

    def sources(self) -> set[str]:
        """Their names, in lower case and with _ for a space."""
        with self._lock:
            return {name for _, part in self._segments() for name in part.sources()}

    def prune(self) -> int:
        """Delete what is past keeping, and return how many items that was. No id is ever used again."""
        horizon, gone = self._horizon(), 0
        if not horizon:
            return 0
        with self._adding, self._lock:
            for volume in list(self._volumes):
                if any(part.oldest < horizon.timestamp() for part in volume.segments()):
                    if volume is self._volumes[-1] and (last := self.get(self.last_id)) and last.published < horizon:
                        self._start_volume(last.id + 1)
                    gone += volume.keep_only(lambda item: item.published >= horizon)
                    if not volume.segments():
                        volume.delete()
                        self._volumes.remove(volume)
        if gone:
            self._events.announce("news.pruned", count=gone, before=horizon)
        return gone

    def verify(self) -> None:
        with self._lock:
            for volume in self._volumes:
                volume.verify()

    def close(self) -> None:
        self._tags.close()

    def _segments(self) -> Iterator[tuple[Volume, Segment]]:
        return ((volume, part) for volume in self._volumes for part in volume.segments())

    def _item(self, volume: Volume, offset: int) -> Item:
        item = volume.item_at(offset)
        later = self._tags.symbols(item.id)
        return item.but(symbols=(*item.symbols, *later)) if later else item

    def _horizon(self) -> datetime | None:
        keep = self._config.get(NewsSettings).keep
        return self._clock.now() - keep if keep else None

    def _add(self, stories: Iterable[Story], by_source: Counter[str]) -> range:
        with self._adding:
            first, rest = self.last_id + 1, iter(stories)
            try:
                while batch := [story.tidy() for story in islice(rest, _AT_ONCE)]:
                    with self._lock:
                        items = self._new_among(batch, first + by_source.total())
                        self._store(items)
                    by_source.update(item.source for item in items)
            finally:
                if ids := range(first, self.last_id + 1):
                    self._events.announce(ARRIVED, count=len(ids), first_id=ids[0], last_id=ids[-1])
        return ids

    def _new_among(self, stories: list[Story], first_id: int) -> list[Item]:
        """A story that is here already gives only its symbols."""
        now, horizon, by_key = self._clock.now(), self._horizon(), dict[int, Item]()
        for story in stories:
            item = Item.of(story, 0, now)
            if item.title and not (horizon and item.published < horizon):
                twin = by_key.setdefault(key_number(item.key), item)
                if twin.symbols != item.symbols:
                    by_key[key_number(item.key)] = twin.but(symbols=tuple(dict.fromkeys(twin.symbols + item.symbols)))
        tags = []
        for volume in self._volumes:
            for key, offset in volume.offsets_of(list(by_key)):
                if symbols := by_key.pop(key).symbols:
                    stored = self._item(volume, offset)
                    tags += [Tag(id=stored.id, symbol=symbol) for symbol in symbols if symbol not in stored.symbols]
        self._tags.append(*tags)
        return [item.but(id=number) for number, item in enumerate(by_key.values(), first_id)]

    def _store(self, items: list[Item]) -> None:
        rest = items
        while rest:
            count = self._volumes[-1].append(rest) if self._volumes else 0
            if not count:
                self._start_volume(rest[0].id)
            rest = rest[count:]

    def _start_volume(self, first_id: int) -> None:
        """Its file is made at once, since even an empty one records how far the ids have come."""
        path = self._folder / f"{first_id:010}.jsonl"
        files.replace(path, b"")
        if self._volumes:
            self._volumes[-1].seal()
        self._volumes.append(self._volume(path))
