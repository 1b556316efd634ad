"""A public page as Markdown."""

from typing import Any

import trafilatura
from trafilatura.utils import decode_file

from alice_cli.web.addresses import host_of
from alice_cli.web.download import INTERNET, Download, Downloader, Network
from gateway.api.errors import BadInput, NoData

SECONDS, MEGABYTES = 30, 10


def read(url: str, render: bool = False, chromium: str | None = None, network: Network = INTERNET) -> dict[str, Any]:
    downloader = Downloader(SECONDS, MEGABYTES, network=network)
    got = downloader.get(url).require_success()
    kind = got.headers.get("content-type", "text/html").partition(";")[0].strip().lower()
    if "html" not in kind:
        if not kind.startswith("text/") and not kind.endswith(("json", "xml")):
            raise BadInput(f"{host_of(got.url)} sent {kind[:60]}, which is not a page of text", code="not-a-page")
        return {"url": got.url, "text": decode_file(got.content)}
    if not render:
        return _article(got, decode_file(got.content), "try --render, if scripts draw it")
    from alice_cli.web.render import rendered

    return _article(got, rendered(got, downloader, chromium), "it may want a login")


def _article(got: Download, html: str, hint: str) -> dict[str, Any]:
    text = trafilatura.extract(html, got.url, output_format="markdown", include_links=True, include_comments=False)
    if not text:
        raise NoData(f"the page at {host_of(got.url)} has no text to read", hint)
    facts = trafilatura.extract_metadata(html, got.url, extensive=False)
    return {"url": got.url, "title": facts.title, "published": facts.date, "text": text}
