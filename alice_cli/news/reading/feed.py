"""RSS and Atom as stories. This runs in the worker, since a large feed takes seconds to parse."""

import base64
import contextlib
import io
import re
from typing import Any

import feedparser

from alice_cli.news.item import MAX_TEXT, Story
from alice_cli.web.addresses import host_of
from alice_cli.web.download import Downloader
from alice_cli.web.markup import plain_text
from gateway.api.errors import BadInput
from gateway.formats.times import Stamp, read_date

_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_DECLARED = re.compile(r"declared as ([\w-]+)")


def fetch(url: str, source: str, validators: dict[str, str], seconds: float, megabytes: int) -> dict[str, Any]:
    got = Downloader(seconds, megabytes, trusted=host_of(url)).get(url, validators)
    if got.status == 304:
        return {"stories": [], "validators": validators}
    charset = got.require_success().headers.get("content-type", "").partition(";")[2]
    base = re.sub(r"(?<=//)[^/]*@|\?.*", "", got.url)  # a key in the feed's address stays out of its items'
    headers = {"content-location": base, "content-type": f"application/xml;{charset}"}
    kept = {asked: value for given, asked in _VALIDATORS.items() if (value := got.headers.get(given, "")).isascii()}
    return {
        "stories": parse(got.content, f"the answer of {host_of(url)}", source, headers)[0],
        "validators": {name: value for name, value in kept.items() if value},
    }


def read_file(encoded: str, name: str, source: str | None) -> list[Story]:
    stories, fault = parse(base64.b64decode(encoded), name, source, {"content-type": "application/xml"})
    if fault:
        raise BadInput(f"{name} is cut short ({fault})", "save the whole feed again")
    return stories


def parse(content: bytes, name: str, source: str | None, headers: dict[str, str]) -> tuple[list[Story], str | None]:
    """The stories and, if the document ends before it should, what the parser said."""
    parsed = _parsed(content, headers)
    fault = parsed.get("bozo_exception")
    if not parsed.entries and not parsed.get("version"):
        raise BadInput(f"{name} is not an RSS or Atom feed", "check that it is the feed, and not a page about it")
    source = source or _text(parsed.feed.get("title_detail")) or name
    stories = [story for entry in parsed.entries if (story := _story(entry, source).tidy()).title]
    return stories, str(fault) if re.search("no element found|unclosed", str(fault)) else None


def _parsed(content: bytes, headers: dict[str, str]) -> Any:
    """For one bad byte, feedparser drops the declared encoding for Latin-1, which garbles all the rest."""
    options = {"sanitize_html": False, "resolve_relative_uris": False}
    encodings: dict[str, Any] = {}
    feedparser.encodings.convert_to_utf8(headers, content, encodings)
    declared = _DECLARED.search(str(encodings.get("bozo_exception")))
    if declared and encodings["encoding"] != "utf-8":
        with contextlib.suppress(LookupError):
            text = content.decode(declared[1], "replace")
            if 4 * text.count("\ufffd") < len(re.findall(r"[^\0-\x7f]", text)):
                content, headers = text.encode(), {**headers, "content-type": "application/xml; charset=utf-8"}
    return feedparser.parse(io.BytesIO(content), response_headers=headers, **options)


def _story(entry: Any, source: str) -> Story:
    texts = [_text(detail) for detail in (entry.get("summary_detail"), *entry.get("content", ()))]
    stamps = [stamp for field in ("published", "created", "updated") if (stamp := _stamp(dict.get(entry, field)))]
    return Story(
        title=_text(entry.get("title_detail")),
        source=source,
        text=max(texts, key=len),
        url=entry.get("link"),
        published=stamps[0].earliest if stamps else None,
        revised=max((stamp.latest for stamp in stamps), default=None),
    )


def _text(detail: Any) -> str:
    value: str = detail["value"][: 20 * MAX_TEXT] if detail else ""
    return plain_text(value) if value and "html" in detail["type"] else value


def _stamp(written: str | None) -> Stamp | None:
    with contextlib.suppress(ValueError):
        return read_date(written) if written else None
    return None
