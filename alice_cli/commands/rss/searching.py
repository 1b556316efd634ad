import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated, Any, Self

from alice_cli.commands.rss import rss
from alice_cli.news.archive import Archive
from alice_cli.news.feeds import Feeds
from alice_cli.news.index.clues import fold
from alice_cli.news.index.segment import source_word
from alice_cli.news.item import OUTSIDE, Item
from alice_cli.news.patterns import Pattern, compiled
from alice_cli.news.query import Query
from gateway.api import DETAIL, READ, Clock, Listing, Moment, NotFound, Page, Row, Service, about, did_you_mean
from gateway.api.results import QUOTED
from gateway.api.since import MomentOrSpan, counted_back
from gateway.api.sourced import AsOf, Sourced

Expression = Annotated[str, about("A regular expression (RE2). Case is ignored.")]
Since = Annotated[
    MomentOrSpan | None, about("A time, or a span such as 7d, which counts back from --as-of or from now.")
]
Sources = Annotated[list[str], about("Only items from this feed.")]
Symbols = Annotated[list[str], about("Only items that are tagged with this symbol, or that name it in capitals.")]
Around = Annotated[int, about("How many characters to show on each side of a match in the text.", ge=0, le=2000)]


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
        return cls(**_facts(item), context=context)


class Headlines(Listing, Sourced):
    untrusted: Annotated[bool, DETAIL] = True
    items: list[Headline]


class Article(Sourced):
    untrusted: Annotated[bool, DETAIL] = True
    id: str
    title: str
    published: Moment
    date_note: str | None = None
    url: str | None = None
    symbols: list[str] = []
    text: Annotated[str, QUOTED]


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
            items=[Headline.of(item, _context(pattern, item, around)) for item in items],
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


@rss.command(effect=READ, example='--pattern "rate (cut|hike)" --since 7d')
def grep(
    finder: Finder,
    page: Page,
    pattern: Expression,
    since: Since = None,
    as_of: AsOf = None,
    source: Sources = [],
    symbol: Symbols = [],
    context: Around = 60,
) -> Headlines:
    """Search the titles and the text of the whole archive, newest first."""
    return finder.find(Query(pattern, symbols=tuple(symbol), sources=tuple(source), as_of=as_of), since, page, context)


@rss.command(effect=READ, example="--pattern tariff --source ecb")
def glob(
    finder: Finder,
    page: Page,
    pattern: Expression = "",
    since: Since = None,
    as_of: AsOf = None,
    source: Sources = [],
    symbol: Symbols = [],
) -> Headlines:
    """Search the titles of the whole archive, newest first. With no pattern, list the latest.

    A pattern that starts with *, as no regular expression can, is read as a wildcard: *rate*cut*.
    """
    if pattern.startswith("*"):
        pattern = ".*".join(re.escape(part).replace(r"\?", ".") for part in pattern.strip("*").split("*"))
    query = Query(pattern, titles_only=True, symbols=tuple(symbol), sources=tuple(source), as_of=as_of)
    return finder.find(query, since, page)


@rss.command(effect=READ, example="--id 1042")
def read(archive: Archive, id: Annotated[int, about("As a search gave it.", ge=0)], as_of: AsOf = None) -> Article:
    """Show one item in full."""
    item = archive.get(id)
    if not item or (as_of and item.known > as_of):
        when = f" as of {as_of.isoformat(timespec='seconds')}" if as_of else ""
        raise NotFound(f"no news item {id}{when}", "find one with: alice rss grep --pattern …")
    return Article(**_facts(item), as_of=item.known, text=item.text, note=OUTSIDE)


def _facts(item: Item) -> dict[str, Any]:
    shared = {name: getattr(item, name) for name in ("published", "source", "title", "url", "symbols")}
    return {**shared, "id": str(item.id), "date_note": None if item.dated else "first seen"}


def _context(pattern: Pattern, item: Item, around: int) -> str | None:
    line = item.text.replace("\n", " ")
    span = pattern.span_in(line) if around and line else None
    if not span:
        return None
    start, end = max(0, span[0] - around), min(span[1], span[0] + 2 * around) + around
    return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))
