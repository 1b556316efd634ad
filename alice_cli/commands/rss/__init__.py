from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated, Any, Self

from alice_cli.news.archive import Archive
from alice_cli.news.feeds import Feed, Feeds, Health
from alice_cli.news.index.regex_literals import fold
from alice_cli.news.index.segment import source_word
from alice_cli.news.item import OUTSIDE, Item
from alice_cli.news.patterns import Pattern, compiled
from alice_cli.news.query import Query
from alice_cli.web.addresses import host_of
from gateway.api import (
    DETAIL,
    Call,
    Clock,
    Group,
    Listing,
    Moment,
    NotFound,
    Page,
    Result,
    Row,
    Service,
    about,
    did_you_mean,
)
from gateway.api.since import MomentOrSpan, counted_back
from gateway.api.sourced import Sourced

rss = Group("News: the feeds that Alice follows, and the archive of all that they have brought.")


class FeedView(Row):
    name: str
    status: Annotated[str, about("new (not yet asked), ok or failed.")]
    added: Annotated[int | None, about("New items at the last fetch.")] = None
    succeeded: Moment | None = None
    checked: Annotated[Moment | None, DETAIL] = None
    failures: Annotated[int, DETAIL, about("In a row.")] = 0
    url: str
    error: str | None = None

    @classmethod
    def of(cls, feed: Feed, health: Health | None, call: Call) -> Self:
        """A paid feed's address can hold a key, so a workspace sees only its host."""
        url = feed.url if call.caller.is_owner else host_of(feed.url)
        if not health:
            return cls(name=feed.name, status="new", url=url)
        facts = health.model_dump(include={"added", "succeeded", "checked", "failures", "error"})
        return cls(name=feed.name, status="failed" if health.error else "ok", url=url, **facts)


class Subscription(Result):
    name: str
    url: str


Expression = Annotated[str, about("A regular expression (RE2). Case is ignored.")]
Since = Annotated[
    MomentOrSpan | None, about("A time, or a span such as 7d, which counts back from --as-of or from now.")
]
Sources = Annotated[list[str], about("Only items from this feed.")]
Symbols = Annotated[list[str], about("Only items that are tagged with this symbol, or that name it in capitals.")]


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
