from typing import Annotated

from alice_cli.commands.rss import FeedView, rss
from alice_cli.news.collector import Collector
from alice_cli.news.feeds import Feeds
from gateway.api import (
    ANYONE,
    WRITE,
    BadInput,
    Call,
    Result,
    Unavailable,
    about,
)


class Round(Result):
    added: int
    failed: int
    feeds: list[FeedView]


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
