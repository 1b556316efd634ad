"""Web search engines. Each gives titles, addresses and snippets, or says why it could not."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

from alice_cli.web.addresses import host_of
from alice_cli.web.download import Download, Downloader
from alice_cli.web.markup import plain_text
from gateway.api.errors import BadInput, NoKey, RateLimited, Unavailable

SECONDS, MEGABYTES = 20, 5

Hits = Iterator[tuple[str, str, str]]


def _duckduckgo(got: Download) -> Hits:
    import lxml.html

    if got.status == 202:
        raise RateLimited("duckduckgo wants proof of a person", "wait, or choose another engine: see browse.engine")
    page = lxml.html.fromstring(got.content.decode(errors="replace") or "<p>")
    results = [result for result in page.find_class("result") if result.find_class("result__a")]
    if not results and not page.find_class("no-results"):
        raise LookupError
    for result in results:
        link, snippets = result.find_class("result__a")[0], result.find_class("result__snippet")
        url = parse_qs(urlsplit(link.get("href")).query).get("uddg", [link.get("href")])[0]
        if "duckduckgo.com/y.js" not in url:  # an advertisement
            yield link.text_content(), url, snippets[0].text_content() if snippets else ""


def _brave(got: Download) -> Hits:
    answer = json.loads(got.content)
    if answer["type"] != "search":
        raise LookupError
    for result in answer.get("web", {}).get("results", []):
        yield plain_text(result["title"]), result["url"], plain_text(result.get("description", ""))


def _searxng(got: Download) -> Hits:
    answer = json.loads(got.content)
    if not answer["results"] and answer.get("unresponsive_engines"):
        raise Unavailable("the engines behind searxng did not answer", "try again later")
    for result in answer["results"]:
        yield result["title"], result["url"], result.get("content") or ""


class _Engine(NamedTuple):
    home: str | None
    path: str
    asks: dict[str, str]
    hits: Callable[[Download], Hits]


_ENGINES = {
    "duckduckgo": _Engine("https://html.duckduckgo.com", "/html/", {}, _duckduckgo),
    "brave": _Engine("https://api.search.brave.com", "/res/v1/web/search", {"count": "20"}, _brave),
    "searxng": _Engine(None, "/search", {"format": "json"}, _searxng),
}


def search(engine: str, query: str, base_url: str | None, key: str | None) -> list[dict[str, str]]:
    home, path, asks, hits = _ENGINES[engine]
    base = base_url or home
    if not base:
        raise BadInput(f"{engine} needs its address", "alice config set --key browse.engine_url --value URL")
    key_hint = "store one with: alice secret set --name brave"
    if engine == "brave" and not key:
        raise NoKey("brave needs a key", key_hint)
    headers = {"X-Subscription-Token": key, "Accept": "application/json"} if key else {}
    url = f"{base.rstrip('/')}{path}?{urlencode({'q': query, **asks})}"
    got = Downloader(SECONDS, MEGABYTES, trusted=host_of(base)).get(url, headers)
    if key and got.status in (401, 403, 422):
        raise NoKey(f"brave refused the key or the query (HTTP {got.status})", key_hint)
    if engine == "searxng" and got.status == 403:
        raise Unavailable("searxng refused to answer in JSON", "add json to search.formats in its settings.yml")
    try:
        found = list(hits(got.require_success()))
    except (LookupError, ValueError, TypeError, AttributeError):
        raise Unavailable(f"{engine} sent something that is no list of results", "try again later") from None
    return [{"title": title, "url": link, "snippet": snippet} for title, link, snippet in found]
