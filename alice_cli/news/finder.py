"""Headlines from the archive, with how fresh it is."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated, Any, Self

from alice_cli.news.archive import Archive
from alice_cli.news.feeds import Feeds
from alice_cli.news.index.regex_literals import fold
from alice_cli.news.index.segment import source_word
from alice_cli.news.item import OUTSIDE, Item
from alice_cli.news.patterns import Pattern, compiled
from alice_cli.news.query import Query
from gateway.api import (
    DETAIL,
    Clock,
    Listing,
    Moment,
    NotFound,
    Page,
    Row,
    Service,
    about,
    did_you_mean,
)
from gateway.api.since import counted_back
from gateway.api.sourced import Sourced


class Headline(Row):
    id: str
    published: Moment
    date_note: Annotated[str | None, about('"first seen" where the feed gave no date that can be trusted.')] = None
    source: str
    title: str
    context: str | None = None
    url: Annotated[str | None, DETAIL] = None
    symbols: Annotated[list[str], DETAIL] = []

    @classmethod
    def of(cls, item: Item, context: str | None) -> Self:
        return cls(**facts(item), context=context)


class Headlines(Listing, Sourced):
    untrusted: Annotated[bool, DETAIL] = True
    items: list[Headline]


class Finder(Service):
    def __init__(self, archive: Archive, feeds: Feeds, clock: Clock) -> None:
        self._archive, self._feeds, self._clock = archive, feeds, clock

    def find(self, query: Query, since: datetime | timedelta | None, page: Page, around: int = 0) -> Headlines:
        now = self._clock.now()
        start = counted_back(since, query.as_of or now)
        items, total = self._archive.search(replace(query, since=start), page)
        if not total and not query.as_of:
            self._require_known(query.sources)
        pattern = compiled(query.pattern or "")
        checked, staleness = (query.as_of, None) if query.as_of and query.as_of < now else self._feeds.freshness()
        return Headlines(
            items=[Headline.of(item, context(pattern, item, around)) for item in items],
            total=total,
            source="archive",
            as_of=checked or now,
            stale=staleness is not None,
            stale_reason=staleness,
            note=OUTSIDE if total else "Nothing in the archive matches.",
        )

    def _require_known(self, sources: tuple[str, ...]) -> None:
        for name in sources:
            known = self._archive.sources() | {fold(source_word(feed.name)) for feed in self._feeds.all()}
            if fold(source_word(name)) not in known:
                raise NotFound(f'no source "{name}"{did_you_mean(name, known)}', "see: alice rss feeds")


def facts(item: Item) -> dict[str, Any]:
    shared = {name: getattr(item, name) for name in ("published", "source", "title", "url", "symbols")}
    return {**shared, "id": str(item.id), "date_note": None if item.dated else "first seen"}


def context(pattern: Pattern, item: Item, around: int) -> str | None:
    line = item.text.replace("\n", " ")
    span = pattern.span_in(line) if around and line else None
    if not span:
        return None
    start, end = max(0, span[0] - around), min(span[1], span[0] + 2 * around) + around
    return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))
