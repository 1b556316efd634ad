"""Items as JSON: one object a line, as in Alice's own archive, or one document that holds a list of them."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from alice_cli.news.item import Story
from alice_cli.web.markup import plain_text
from gateway.api.errors import BadInput
from gateway.formats.sheets import lines_of
from gateway.formats.times import Stamp, read_date

MAX_DOCUMENT_MB = 10

_NAMES = {
    "title": ("title", "headline"),
    "text": ("text", "content", "contenttext", "contenthtml", "body", "summary", "description"),
    "url": ("url", "link"),
    "source": ("source", "feed", "publisher"),
    "symbols": ("symbols", "tickers", "symbol", "ticker"),
    "published": (
        *("published", "publishedat", "publisheddate", "datepublished", "pubdate", "pubts"),
        *("date", "datetime", "time", "timestamp", "createdat"),
    ),
    "revised": ("revised", "updated", "updatedat", "datemodified"),
}
_MARKUP = re.compile(r"</[a-z]+>|<br|&\w+;")
_HINT = "mend it and import again; nothing was stored"


def stories(text: str, file: PurePath, source: str | None) -> Iterator[Story]:
    for place, record in _records(text, file.name):
        try:
            yield _story(record, source, file.stem)
        except ValueError as error:
            raise BadInput(f"{file.name}, {place}: {error}", _HINT) from None


def _records(text: str, name: str) -> Iterator[tuple[str, Any]]:
    is_first = True
    for number, line in enumerate(lines_of(text), 1):
        if not line.strip():
            continue
        if is_first and (listed := _document(text, line, name)) is not None:
            yield from ((f"item {count}", record) for count, record in enumerate(listed, 1))
            return
        is_first = False
        yield f"line {number}", _loaded(line, name, number)


def _document(text: str, first_line: str, name: str) -> list[Any] | None:
    """The items of a file that is one JSON document, and None for one with an item on each line."""
    start = first_line.strip()
    if start.startswith("{") and start.endswith("}") and not re.search(r'"(items|articles)": ?\[', start):
        return None
    if len(text) > MAX_DOCUMENT_MB << 20:
        raise BadInput(f"{name} is over the limit of {MAX_DOCUMENT_MB} MB for one document", "put an item on each line")
    document = _loaded(text, name, 1)
    listed = document.get("items", document.get("articles")) if isinstance(document, dict) else document
    return listed if isinstance(listed, list) else [document]


def _loaded(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        raise BadInput(f"{name}, line {first_line + error.lineno - 1}: it is not JSON ({error.msg})", _HINT) from None
    except (RecursionError, ValueError):
        raise BadInput(f"{name}, line {first_line}: it is nested too deeply, or a number is too long", _HINT) from None


def _story(record: Any, source: str | None, fallback: str) -> Story:
    if not isinstance(record, dict):
        raise ValueError("it is not an object")
    extra = record.get("metadata")
    pairs = (*(extra.items() if isinstance(extra, dict) else ()), *record.items())
    given = {key.strip().lower().replace("_", "").replace("-", "").replace(" ", ""): value for key, value in pairs}
    found = {field: next((given[name] for name in names if given.get(name)), "") for field, names in _NAMES.items()}
    if not found["title"] and not found["text"]:
        raise ValueError('it has no "title" and no "text"')
    symbols = found["symbols"] if isinstance(found["symbols"], list) else re.split("[,; ]", _words(found, "symbols"))
    published = _stamp(found["published"] or found["revised"]) if given.get("dated", True) else None
    latest = [stamp.latest for stamp in (published, _stamp(found["revised"])) if stamp]
    return Story(
        title=_words(found, "title"),
        text=_words(found, "text"),
        url=str(found["url"]),
        source=source or _words(found, "source") or fallback,
        symbols=tuple(map(str, symbols)),
        published=published.earliest if published else None,
        revised=max(latest, default=None),
    )


def _words(found: dict[str, Any], field: str) -> str:
    value = found[field].get("name", found[field]) if isinstance(found[field], dict) else found[field]
    if isinstance(value, dict | list):
        raise ValueError(f'its "{field}" is not text')
    return plain_text(str(value)) if _MARKUP.search(str(value)) else str(value)


def _stamp(written: Any) -> Stamp | None:
    try:
        return read_date(written) if written else None
    except ValueError as error:
        raise ValueError(f'"{str(written)[:60]}": {error}; write it like 2024-05-01T09:30Z') from None
