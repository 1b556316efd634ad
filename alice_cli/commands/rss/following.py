from typing import Annotated, Self

from alice_cli.commands.rss import rss
from alice_cli.news.collector import Collector
from alice_cli.news.feeds import Feed, Feeds, Health
from alice_cli.web.addresses import host_of, web_url
from gateway.api import (
    ANYONE,
    DETAIL,
    READ,
    WRITE,
    BadInput,
    Call,
    Listing,
    Moment,
    Result,
    Row,
    Text,
    Unavailable,
    about,
)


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


class FeedList(Listing):
    feeds: list[FeedView]


class Subscription(Result):
    name: str
    url: str


class Round(Result):
    added: int
    failed: int
    feeds: list[FeedView]


@rss.command(effect=WRITE, example="--url https://www.bls.gov/feed/bls_latest.rss --name bls")
def add(
    feeds: Feeds,
    url: Annotated[Text, about("An RSS or Atom feed.")],
    name: Annotated[Text | None, about("The source that its items will have. By default, its host.")] = None,
) -> Subscription:
    """Follow a feed."""
    url = web_url(url)
    is_new = bool(feeds.add([(name, url)], rename=name is None))
    feed = feeds.find(url)
    note = f"Added. Fetch it now with: alice rss fetch --name {feed.name}" if is_new else "It is followed already."
    return Subscription(name=feed.name, url=feed.url, note=note)


@rss.command(effect=WRITE, example="--name cointelegraph")
def remove(
    feeds: Feeds,
    name: Annotated[Text | None, about("The feed's name.")] = None,
    url: Annotated[Text | None, about("Or its address.")] = None,
) -> Subscription:
    """Stop following a feed. Its items stay in the archive."""
    if bool(name) == bool(url):
        raise BadInput("give either --name or --url", "see: alice rss feeds")
    feed = feeds.find(name or web_url(url or ""))
    feeds.remove(feed)
    return Subscription(name=feed.name, url=feed.url, note="Removed. Its items stay in the archive.")


@rss.command(effect=READ)
def feeds(call: Call, followed: Feeds) -> FeedList:
    """List the feeds, and how each is doing."""
    health = followed.health()
    return FeedList(feeds=[FeedView.of(feed, health.get(feed.url), call) for feed in followed.all()])


@rss.command(effect=WRITE, caller=ANYONE, example="--name fed")
def fetch(
    call: Call, feeds: Feeds, collector: Collector, name: Annotated[list[str], about("Only this feed.")] = []
) -> Round:
    """Fetch the feeds now. It fails only if every one of them does."""
    chosen = list(dict.fromkeys(map(feeds.find, name))) or feeds.all()
    if not chosen:
        raise BadInput("there is no feed to fetch", "follow one with: alice rss add --url …")
    call.channel.progress(f"fetching {len(chosen)} feeds")
    views = [FeedView.of(feed, health, call) for feed, health in collector.fetch(chosen).items()]
    errors = [view.error for view in views if view.error]
    result = Round(added=sum(view.added or 0 for view in views), failed=len(errors), feeds=views)
    if len(errors) == len(views):
        raise Unavailable(f"no feed could be fetched: {errors[0]}", "see: alice rss feeds", result=result)
    return result
