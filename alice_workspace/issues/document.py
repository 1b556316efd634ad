"""The text of an issue: front matter, a prompt and comments. An edit replaces one value and leaves every other byte."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import yaml

from gateway.api import BadInput

MAX_FRONT_MATTER = 16 << 10
COMMENTS = "<!-- comments: not part of the prompt -->"

Fields = dict[str, Any]  # every value is text, None, or for `when` such a mapping

_PARTS = re.compile(r"(\ufeff?\s*---[ \t]*\r?\n)(.*?)(^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z))(.*)", re.DOTALL | re.MULTILINE)
_COMMENTS = re.compile(rf"^{COMMENTS}[ \t]*\r?$", re.MULTILINE)
_PLAIN = re.compile(r"[^\W_][\w ./+()'-]*(?<! )")
_NULLS = ("", "~", "null", "Null", "NULL")
_FAST = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True)
class Document:
    opening: str = "---\n"
    front: str = ""
    closing: str = "---\n"
    rest: str = ""

    @classmethod
    def of(cls, content: bytes) -> Self:
        try:
            text = content.decode()
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise BadInput(f"line {line} is not UTF-8; save the file as UTF-8") from None
        if not (match := _PARTS.fullmatch(text)):
            raise BadInput("it does not start with front matter between two lines of ---")
        if len(match[2]) > MAX_FRONT_MATTER:
            raise BadInput(f"its front matter is over the limit of {MAX_FRONT_MATTER >> 10} KB")
        return cls(*match.groups())

    def encode(self) -> bytes:
        return f"{self.opening}{self.front}{self.closing}{self.rest}".encode()

    @property
    def body(self) -> str:
        return _COMMENTS.split(self.rest, 1)[0].replace("\r\n", "\n").strip()

    @property
    def comments(self) -> str:
        return "".join(_COMMENTS.split(self.rest, 1)[1:]).replace("\r\n", "\n").strip()

    def fields(self) -> Fields:
        return {key: pair.value for key, pair in self._pairs(_FAST).items()}

    def with_fields(self, changes: Mapping[str, Any]) -> Self:
        """None removes a field."""
        document = self
        for key, value in changes.items():
            document = replace(document, front=document._front_with(key, value))
        return document

    def with_body(self, body: str) -> Self:
        comments = _COMMENTS.search(self.rest)
        return self._with_rest(
            self._lines(body.strip()) + (self._newline + self.rest[comments.start() :] if comments else "")
        )

    def with_comment(self, heading: str, text: str) -> Self:
        rest = self.rest if self.rest.endswith("\n") or not self.rest else self.rest + self._newline
        marker = "" if _COMMENTS.search(rest) else f"\n{COMMENTS}\n"
        quoted = "\n".join(f"> {line}".rstrip() for line in text.splitlines())  # so that none can forge a heading
        return self._with_rest(rest + self._lines(f"{marker}\n**{heading}**\n{quoted}"))

    @property
    def _newline(self) -> str:
        return "\r\n" if self.opening.endswith("\r\n") else "\n"

    def _lines(self, text: str) -> str:
        return f"{text}\n".replace("\r\n", "\n").replace("\n", self._newline) if text else ""

    def _with_rest(self, rest: str) -> Self:
        return replace(self, closing=self.closing.rstrip("\r\n") + self._newline, rest=rest)

    def _pairs(self, loader: Any) -> dict[str, "_Pair"]:
        try:
            events = yaml.parse(self.front, Loader=loader)
            first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
            if first and not isinstance(first, yaml.MappingStartEvent):
                raise _Unreadable("write each field as `name: value`", first)
            pairs = _mapping(events, nested=False)[0] if first else {}
            for event in events:
                if isinstance(event, yaml.NodeEvent):
                    raise _Unreadable("the front matter goes on after its end", event)
        except yaml.MarkedYAMLError as error:
            index = error.problem_mark.line if error.problem_mark else 0
            line = "".join(self.front.splitlines()[index : index + 1]).strip()[:80]
            advice = "" if isinstance(error, _Unreadable) else "; put a value that has : @ * or # in quotes"
            where = f"line {self.opening.count(chr(10)) + index + 1}" + (f" ({line})" if line else "")
            raise BadInput(f"{where}: {error.problem}{advice}") from None
        except yaml.YAMLError:
            raise BadInput("its front matter has a control character") from None
        return pairs

    def _front_with(self, key: str, value: Any) -> str:
        pairs = self._pairs(yaml.BaseLoader)  # whose positions are sure to count characters
        front, pair = self.front, pairs.get(key)
        if not pair:
            indent = next((" " * each.column for each in pairs.values()), "")
            return front if value is None else front + self._lines(f"{indent}{key}: {_spell(value)}")
        if value is None:
            return front[: pair.start - pair.column] + front[front.index("\n", pair.end) + 1 :]
        if isinstance(value, dict) and pair.inner and value.keys() == pair.inner.keys():
            for name, inner in reversed(pair.inner.items()):
                front = inner.set_in(front, value[name])
            return front
        return pair.set_in(front, value)


@dataclass(frozen=True)
class _Pair:
    value: Any
    column: int
    start: int  # of the key
    key_end: int
    value_start: int
    end: int
    inner: dict[str, "_Pair"]

    def set_in(self, front: str, value: Any) -> str:
        if value == self.value:
            return front
        end = len(front[: self.end].rstrip())  # a block of text ends after its last line break
        gap = front[self.key_end : self.value_start]
        is_tidy = "\n" not in gap and gap.endswith(" ")
        return f"{front[: self.key_end]}{gap if is_tidy else ': '}{_spell(value)}{front[end:]}"


class _Unreadable(yaml.MarkedYAMLError):
    def __init__(self, problem: str, event: Any) -> None:
        super().__init__(problem=problem, problem_mark=event.start_mark)


def _mapping(events: Iterator[Any], *, nested: bool) -> tuple[dict[str, _Pair], Any]:
    """Reading events, and not nodes, means that no depth, alias or tag can cost more than the text's length."""
    pairs: dict[str, _Pair] = {}
    while not isinstance(key := next(events), yaml.MappingEndEvent):
        place = (key.start_mark.column, key.start_mark.index, key.end_mark.index)
        if not isinstance(key, yaml.ScalarEvent):
            raise _Unreadable("a field's name is a plain word", key)
        name, event, inner = key.value.strip().lower(), next(events), dict[str, _Pair]()
        if name in pairs:
            raise _Unreadable(f'"{name}" is given twice', key)
        value: Any
        end = event.end_mark.index - (getattr(event, "style", None) in ("|", ">"))
        start = event.start_mark.index
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NULLS else event.value.strip()
        elif isinstance(event, yaml.MappingStartEvent) and not nested:
            inner, closing = _mapping(events, nested=True)
            value = {each: pair.value for each, pair in inner.items()}
            end = closing.end_mark.index if event.flow_style else max(pair.end for pair in inner.values())
        elif isinstance(event, yaml.AliasEvent):
            raise _Unreadable("aliases are not read; put a value that starts with * in quotes", event)
        else:
            raise _Unreadable(f'"{name}" takes one value; put one that starts with [ or {{ in quotes', event)
        pairs[name] = _Pair(value, *place, start, end, inner)
    return pairs, key


def _spell(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {_spell(inner)}" for name, inner in value.items()) + "}"
    if _PLAIN.fullmatch(value) and value not in _NULLS:
        return str(value)
    if value.isprintable() and '"' in value and "'" not in value:
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False)
