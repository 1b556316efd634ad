from typing import Annotated, Self

from alice_cli.news.feeds import Feed, Health
from alice_cli.web.addresses import host_of
from gateway.api import (
    DETAIL,
    Call,
    Group,
    Moment,
    Result,
    Row,
    about,
)
from gateway.api.since import MomentOrSpan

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
