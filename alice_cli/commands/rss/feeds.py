from alice_cli.commands.rss import FeedView, rss
from alice_cli.news.feeds import Feeds
from gateway.api import (
    READ,
    Call,
    Listing,
)


class FeedList(Listing):
    feeds: list[FeedView]


@rss.command(effect=READ)
def feeds(call: Call, followed: Feeds) -> FeedList:
    """List the feeds, and how each is doing."""
    health = followed.health()
    return FeedList(feeds=[FeedView.of(feed, health.get(feed.url), call) for feed in followed.all()])
