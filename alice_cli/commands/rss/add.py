from typing import Annotated

from alice_cli.commands.rss import Subscription, rss
from alice_cli.news.feeds import Feeds
from alice_cli.web.addresses import web_url
from gateway.api import (
    WRITE,
    Text,
    about,
)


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
