"""The feeds that are followed, and how each is doing."""

import contextlib
import itertools
import re
import threading
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Literal

from alice_cli.news.settings import NewsSettings
from alice_cli.web.addresses import host_of
from gateway.api.errors import BadInput, Damaged, NotFound, did_you_mean
from gateway.api.services import Clock, Home, Service
from gateway.api.values import Value
from gateway.storage import files
from gateway.storage.config import Config

MAX_FEEDS = 2000


class Feed(Value):
    name: str
    url: str


class _Followed(Value):
    version: Literal[1] = 1
    feeds: list[Feed]


class Health(Value):
    """`validators` are the headers that make the next request conditional."""

    checked: datetime
    succeeded: datetime | None = None
    added: int | None = None
    failures: int = 0
    error: str | None = None
    validators: dict[str, str] = {}


class _Checkups(Value):
    version: int = 1
    by_url: dict[str, Health] = {}


class Feeds(Service):
    def __init__(self, home: Home, config: Config, clock: Clock) -> None:
        self._health_path, self._config, self._clock = home / "cache/news/health.json", config, clock
        self._own = home / "news/feeds.json"  # not config, which every workspace can read: an address may hold a key
        self._lock = threading.Lock()
        self._checkups = _Checkups()
        with contextlib.suppress(Damaged):  # the next fetch tells it all again
            self._checkups = files.load(self._health_path, _Checkups) or self._checkups

    def all(self) -> list[Feed]:
        followed = files.load(self._own, _Followed) or files.load(Home.shipped("data/feeds.json"), _Followed)
        return followed.feeds if followed else []

    def find(self, name_or_url: str) -> Feed:
        for feed in self.all():
            if name_or_url == feed.url or _slug(name_or_url) == _slug(feed.name):
                return feed
        near = did_you_mean(name_or_url, (feed.name for feed in self.all()))
        raise NotFound(f'no feed "{name_or_url[:200]}"{near}', "see: alice rss feeds")

    def add(self, wanted: Iterable[tuple[str | None, str]], *, rename: bool) -> list[Feed]:
        """Follow the addresses that are new, and return those feeds. With `rename`, a taken name gets a number."""
        with self._lock:
            before = self.all()
            by_url, names = {feed.url: feed for feed in before}, {_slug(feed.name) for feed in before}
            for title, url in wanted:
                if url in by_url:
                    continue
                if len(by_url) >= MAX_FEEDS:
                    raise BadInput(f"that would pass the limit of {MAX_FEEDS} feeds, so none was added")
                stem = _slug(title or "") or _slug(host_of(url).removeprefix("www."))
                if stem in names and not rename:
                    raise BadInput(f'there is a feed "{stem}" already', "choose another --name")
                numbered = (f"{stem}-{number}" for number in itertools.count(2))
                name = next(name for name in itertools.chain([stem], numbered) if name not in names)
                names.add(name)
                by_url[url] = Feed(name=name, url=url)
            files.save(self._own, _Followed(feeds=list(by_url.values())))
            return list(by_url.values())[len(before) :]

    def remove(self, feed: Feed) -> None:
        with self._lock:
            files.save(self._own, _Followed(feeds=[kept for kept in self.all() if kept != feed]))
        self.note({})

    def health(self) -> Mapping[str, Health]:
        """By address."""
        return self._checkups.by_url

    def note(self, news: Mapping[Feed, Health]) -> None:
        with self._lock:
            known = {**self.health(), **{feed.url: health for feed, health in news.items()}}
            self._checkups = _Checkups(by_url={feed.url: known[feed.url] for feed in self.all() if feed.url in known})
            files.save(self._health_path, self._checkups)

    def freshness(self) -> tuple[datetime | None, str | None]:
        """When a feed last answered and, if that is too long ago, what to say."""
        last = max((health.succeeded for health in self.health().values() if health.succeeded), default=None)
        if not self.all() or (last and self._clock.now() - last <= 3 * self._config.get(NewsSettings).every):
            return last, None
        return last, f"no feed has answered {'lately' if last else 'yet'}; see: alice rss fetch"


def _slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name.lower()).strip("-")[:60]
