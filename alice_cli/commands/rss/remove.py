from typing import Annotated

from alice_cli.commands.rss import Subscription, rss
from alice_cli.news.feeds import Feeds
from alice_cli.web.addresses import web_url
from gateway.api import (
    WRITE,
    BadInput,
    Text,
    about,
)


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
