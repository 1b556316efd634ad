"""Every item that Alice has seen, once each."""

import threading
from collections.abc import Iterable

from alice_cli.news.item import Item, Story, spell_symbol
from alice_cli.news.patterns import compiled
from alice_cli.news.query import Query
from gateway.api.events import Events
from gateway.api.results import Page
from gateway.api.services import Clock, Home, Service
from gateway.storage.journal import Journal

ARRIVED = "news.arrived"  # once a batch, with `count`, `first_id` and `last_id`


class Archive(Service):
    def __init__(self, home: Home, clock: Clock, events: Events) -> None:
        self._clock, self._events = clock, events
        self._lock = threading.RLock()
        self._journal = Journal(home / "news/items/0000000001.jsonl")
        self._journal.open()
        self._items = [Item.model_validate_json(line) for line, _ in self._journal.read()]

    @property
    def last_id(self) -> int:
        return len(self._items)

    def add(self, stories: Iterable[Story]) -> range:
        """Keep those that are new, and return their ids."""
        with self._lock:
            known, first, new = {item.key for item in self._items}, self.last_id + 1, list[Item]()
            for story in stories:
                item = Item.of(story.tidy(), first + len(new), self._clock.now())
                if item.title and item.key not in known:
                    known.add(item.key)
                    new.append(item)
            if new:
                self._journal.append([item.model_dump_json(exclude_defaults=True).encode() for item in new])
                self._items += new
        ids = range(first, first + len(new))
        if ids:
            self._events.announce(ARRIVED, count=len(ids), first_id=ids[0], last_id=ids[-1])
        return ids

    def search(self, query: Query, page: Page) -> tuple[list[Item], int]:
        """One page, newest first, and the total."""
        pattern = compiled(query.pattern or "")
        found = [
            item
            for item in self._items[query.after_id :]
            if (pattern.span_in(item.title) or (not query.titles_only and pattern.span_in(item.text)))
            and (not query.symbols or set(map(spell_symbol, query.symbols)) & {*item.symbols, *item.title.split()})
            and (not query.sources or item.source in query.sources)
            and (not query.since or item.published >= query.since)
            and (not query.as_of or item.known <= query.as_of)
        ]
        return page.of(sorted(found, key=lambda item: (item.published, item.id), reverse=True)), len(found)
