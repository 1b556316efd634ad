from typing import Annotated

from alice_cli.news.item import OUTSIDE, one_line
from alice_cli.web.addresses import host_of, require_public, web_url
from alice_cli.web.settings import BrowseSettings
from gateway.api import DETAIL, READ, BadInput, Clock, Refused, Row, Text, about, command
from gateway.api.results import QUOTED
from gateway.api.sourced import AsOf, Sourced
from gateway.api.values import harmless
from gateway.fetching.workers import Worker
from gateway.storage.config import Config
from gateway.storage.secrets import Secrets

LANE = "web"


class Hit(Row):
    title: str
    url: str
    snippet: str


class Browsed(Sourced):
    untrusted: Annotated[bool, DETAIL] = True
    url: str | None = None
    title: str | None = None
    published: Annotated[str | None, about("The date that the page gives for itself.")] = None
    results: list[Hit] = []
    text: Annotated[str | None, QUOTED, about("Markdown.")] = None


@command(effect=READ, example='--query "ECB deposit rate"')
def browse(
    worker: Worker,
    config: Config,
    secrets: Secrets,
    clock: Clock,
    query: Annotated[Text | None, about("Search the web for this.", max_length=400)] = None,
    url: Annotated[Text | None, about("Read this public page.")] = None,
    render: Annotated[bool, about("Run the page's scripts in Chromium first.")] = False,
    as_of: AsOf = None,
) -> Browsed:
    """Search the web, or read a public page as Markdown.

    Private, loopback and file addresses are refused, after redirects too. So is --as-of: the web has only a present.
    """
    if as_of:
        hint = "search the archive instead: alice rss grep --pattern … --as-of …"
        raise Refused("the web cannot be read as it was at an earlier time", hint, code="not-point-in-time")
    settings = config.get(BrowseSettings)
    if url and not query:
        url = web_url(url)
        require_public(host_of(url))
        wanted = {"url": url, "render": render, "chromium": settings.chromium}
        page = worker.run(LANE, "alice_cli.web.page:read", wanted)
        return Browsed(
            source=host_of(page["url"]),
            as_of=clock.now(),
            url=page["url"],
            title=one_line(page.get("title") or "") or None,
            published=page.get("published"),
            text=harmless(page["text"]),
            note=OUTSIDE,
        )
    if not query or url or render:
        raise BadInput("give either --query, or --url with or without --render", "see: alice browse --help")
    key = secrets.get("brave") if settings.engine == "brave" else None
    asked = {"engine": settings.engine, "query": query, "base_url": settings.engine_url, "key": key}
    hits = [
        Hit(**{name: one_line(text)[:2000] for name, text in hit.items()})
        for hit in worker.run(LANE, "alice_cli.web.engines:search", asked)
    ]
    return Browsed(source=settings.engine, as_of=clock.now(), results=hits, note=OUTSIDE if hits else "No results.")
