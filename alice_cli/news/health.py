"""What `alice doctor` says about the news."""

from collections.abc import Iterator

from alice_cli.news.feeds import Feeds
from gateway.api.errors import AliceError
from gateway.api.health import Finding
from gateway.api.services import Home, Services


def check(services: Services) -> Iterator[Finding]:
    try:
        if (services.get(Home) / "news/items").exists():
            from alice_cli.news.archive import Archive

            services.get(Archive).verify()
        feeds = services.get(Feeds)
        failing = [feed.name for feed in feeds.all() if (health := feeds.health().get(feed.url)) and health.error]
    except AliceError as error:
        yield Finding.of("news", error, "restore that file from a backup, or move it and its .head aside")
        return
    if failing:
        detail = f"{len(failing)} of {len(feeds.all())} feeds failed at the last fetch"
        yield Finding(status="note", check="news", detail=detail, fix="see: alice rss feeds")
    else:
        yield Finding(check="news", detail=f"{len(feeds.all())} feeds")
