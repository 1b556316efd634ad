"""Markdown and results as Telegram messages. Styles travel beside the text, so nothing in it can be read as markup."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from gateway.api import AliceError, Result
from gateway.api.values import harmless
from gateway.surfaces import reading
from gateway.surfaces.layout import Facts, Prose, Table, lay_out

LONGEST = 4096  # in UTF-16 units, in which an emoji counts as two

# Lists and quotes read well as they are typed.
_MARKDOWN = MarkdownIt("zero").enable(
    ["backticks", "code", "emphasis", "escape", "fence", "heading", "image", "link", "table"]
)
_STYLES = {"strong": "bold", "em": "italic"}


class Span(NamedTuple):
    text: str
    style: str | None = None  # the type of a MessageEntity


def of_markdown(markdown: str) -> tuple[list[Span], list[str]]:
    """The text, and the path of each picture that it shows. A link's address is spelt out."""
    source = harmless(markdown)
    spans, pictures, lines, within = list[Span](), list[str](), source.split("\n"), ""
    for token in _MARKDOWN.parse(source):
        within = token.tag if token.nesting == 1 and not token.level else within
        if token.type == "table_open" and token.map:
            spans += [Span("\n".join(lines[slice(*token.map)]), "pre"), Span("\n\n")]
        elif token.type in ("fence", "code_block"):
            spans += [Span(token.content.rstrip("\n"), "pre"), Span("\n\n")]
        elif token.type == "inline" and within != "table":
            spans += [*_inline(token.children or [], "bold" if within.startswith("h") else None), Span("\n\n")]
        shown = (str(child.attrs["src"]) for child in token.children or [] if child.type == "image")
        pictures += map(_MARKDOWN.normalizeLinkText, shown)
    return spans, list(dict.fromkeys(pictures))


def _inline(tokens: Iterable[Token], style: str | None) -> Iterator[Span]:
    styles, link = [style], ""
    for token in tokens:
        if token.tag in _STYLES:
            styles = [*styles, _STYLES[token.tag]] if token.nesting == 1 else styles[:-1]
        elif token.type == "link_open":
            link = str(token.attrs["href"])
        elif token.type == "link_close":
            yield Span(f" ({link})")
        else:
            yield Span(token.content, "code" if token.type == "code_inline" else styles[-1])


def of_result(result: Result, without: Iterable[str] = ()) -> list[Span]:
    """A phone is too narrow for a table, so each row is a line of its own, in words."""
    spans, hidden = list[Span](), {"index", *without}
    for block in lay_out(result):
        match block:
            case Facts(pairs):
                spans += [Span(f"{_worded(name, value)}\n") for name, value in pairs if name not in hidden]
            case Table(title):
                spans += [Span("\n"), Span(title.replace("_", " ").capitalize(), "underline"), Span("\n")]
                for record in block.records():
                    first, *rest = [pair for pair in record.items() if pair[1] and pair[0] not in hidden] or [("", "")]
                    details = "".join(f" · {_worded(*pair)}" for pair in rest)
                    spans += [Span("• "), Span(_value(*first), "bold"), Span(f"{details}\n")]
                if block.total and block.total > len(block.rows):
                    spans.append(Span(f"and {block.total - len(block.rows)} more\n"))
            case Prose(text):
                spans.append(Span(f"\n{text}\n"))
    return spans


def of_error(error: AliceError) -> list[Span]:
    message = harmless(error.message, one_line=True)
    return [Span(f"⚠️ {message[:1].upper()}{message[1:]}\n{harmless(error.hint)}")]


def _worded(name: str, value: str) -> str:
    return f"{name.replace('_', ' ')}: {_value(name, value)}"


def _value(name: str, value: str) -> str:
    return reading.grouped(value) if reading.is_amount(name, value) else reading.TIME.sub(r"\1 \2\3", value)


def parts(spans: Iterable[Span], heading: Span | None = None) -> Iterator[dict[str, Any]]:
    """The `text` and `entities` of each message, cut at the end of a line or a word where one is near.

    Every one starts with the heading, or an agent could pad its text until a message began with words of its choice.
    """
    top = f"{heading.text}\n" if heading else ""
    below = _units(top)
    room, headed = LONGEST - below, [_entity(heading.style, 0, below - 1)] if heading and heading.style else []
    whole, styled = bytearray(), list[tuple[str, int, int]]()
    for text, style in spans:
        start = len(whole) // 2
        whole += text.encode("utf-16-le", "replace")
        styled += [(style, start, len(whole) // 2)] if style else []
    start = 0
    while 2 * start < len(whole):
        text = whole[2 * start : 2 * (start + room)].decode("utf-16-le", "ignore")  # drops half an emoji
        if 2 * (start + room) < len(whole):
            near = len(text) // 2
            text = text[: (text.rfind("\n", near) + 1) or (text.rfind(" ", near) + 1) or len(text)]
        blank = re.match(r"\n*", text).end()  # type: ignore[union-attr]
        if shown := text[blank:].rstrip():
            first, last = start + blank, start + blank + _units(shown)
            within = ((style, max(begin, first), min(end, last)) for style, begin, end in styled)
            entities = [_entity(style, below + a - first, b - a) for style, a, b in within if a < b]
            yield {"text": top + shown, "entities": headed + entities}
        start += _units(text)


def _entity(style: str, offset: int, length: int) -> dict[str, Any]:
    return {"type": style, "offset": offset, "length": length}


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
