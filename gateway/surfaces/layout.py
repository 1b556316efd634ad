"""A result as a run of blocks: facts, tables and prose. Plain text, CSV and the terminal each draw the blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, get_args

from gateway.api.errors import BadInput, did_you_mean
from gateway.api.results import (
    DETAIL,
    IF_ANY,
    MARKDOWN,
    PICTURE,
    QUOTED,
    VERBATIM,
    Listing,
    Result,
    Row,
    Shown,
    main_list,
)
from gateway.api.values import harmless

_PAGING = frozenset({"note", "total", "offset", "next_offset"})


@dataclass
class Facts:
    pairs: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]
    total: int | None = None  # set on the table that --offset pages
    offset: int = 0
    pages_back: bool = False

    def records(self) -> list[dict[str, str]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def omission(self, shown: int) -> str:
        """What to say where only `shown` rows are drawn."""
        if self.total is None:
            return f"{shown} of {len(self.rows)} rows; all: --out FILE" if shown < len(self.rows) else ""
        end = self.offset + shown
        if shown == self.total:
            return ""
        onward = f"; next: --offset {end}" if end < self.total else ""
        whence = ", counted from the end" if self.pages_back else ""
        return f"rows {self.offset + 1}-{end} of {self.total}{whence}{onward}; all: --out FILE"


@dataclass
class Prose:
    text: str
    style: Shown | None = None  # None for a note


@dataclass
class Divider:
    pass


Block = Facts | Table | Prose | Divider


def lay_out(result: Row, fields: Sequence[str] = (), *, terminal: bool = False) -> list[Block]:
    data = choose(type(result), result.model_dump(mode="json"), fields)
    return list(_blocks(result, data, (DETAIL,) if terminal else (DETAIL, PICTURE), chosen=bool(fields)))


def choose(model: type[Row], data: dict[str, Any], fields: Sequence[str]) -> dict[str, Any]:
    """Apply --fields, which names columns of the main table, or else fields of the result itself."""
    if not fields:
        return data
    table, columns = main_list(model), columns_of(model)
    if table and columns and all(name in columns for name in fields):
        return {**data, table: [{name: row.get(name) for name in fields} for row in data[table]]}
    return {name: data[name] for name in fields}


def check_fields(model: type[Row], fields: Sequence[str]) -> None:
    """Before a command runs, so that a typo cannot hide the result of a write."""
    columns = columns_of(model)
    if not (set(fields) <= set(columns) or set(fields) <= set(model.model_fields)):
        known = columns or list(model.model_fields)
        wrong = next(name for name in fields if name not in known)
        raise BadInput(f'no field "{wrong}"{did_you_mean(wrong, known)}', f"the fields are: {', '.join(known)}")


@cache
def columns_of(model: type[Row]) -> list[str]:
    """The fields of a row of the main table, of every kind that it may hold."""
    table = main_list(model)
    rows = get_args(model.model_fields[table].annotation) if table else ()
    kinds = (kind for row in rows for kind in get_args(row) or [row])
    known = (kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Row))
    return list(dict.fromkeys(name for kind in known for name in kind.model_fields))


def cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case list():
            items = [cell(item) for item in value]
            return ("; " if any(" " in item for item in items) else ", ").join(items)
        case dict():
            return " ".join(f"{key}={cell(item)}" for key, item in value.items() if item not in (None, [], {}))
    return str(value)


def _line(value: Any) -> str:
    text = value if isinstance(value, str) else cell(value)
    return text if text.isprintable() else harmless(text, one_line=True)


@cache
def _styles(model: type[Row]) -> dict[str, Shown]:
    fields = model.model_fields.items()
    return {name: mark for name, info in fields for mark in info.metadata if isinstance(mark, Shown)}


def _blocks(
    result: Row, data: dict[str, Any], hidden: Sequence[Shown], *, chosen: bool = False, prefix: str = ""
) -> Iterator[Block]:
    """Facts come first, then tables and prose in the order of their fields, then the note."""
    styles, facts, rest = _styles(type(result)), Facts(), list[Block]()
    for name, value in data.items():
        own, style = getattr(result, name), styles.get(name)
        is_paged = isinstance(result, Listing) and name == main_list(type(result))
        if name == "note" or (isinstance(result, Listing) and name in _PAGING and "note" in data):
            continue
        if is_paged and not value:
            assert isinstance(result, Listing)
            if result.total or not (result.note or style is IF_ANY):
                rest.append(
                    Prose(f"no {name.replace('_', ' ')}" + (f" past row {result.total}" if result.total else ""))
                )
        elif value in (None, [], {}) or (style is DETAIL and (not chosen or "note" in data)):
            continue
        elif style is QUOTED:
            rest.append(Prose("".join(f"> {line}\n" for line in harmless(value).splitlines()), VERBATIM))
        elif style in (MARKDOWN, VERBATIM):
            rest.append(Prose(harmless(value if isinstance(value, str) else "\n".join(map(_line, value))), style))
        elif isinstance(own, Row):
            rest += _blocks(own, value, hidden, prefix=f"{prefix}{name}.")
        elif isinstance(own, list) and isinstance(own[0], Result) and not chosen:
            for index, (section, content) in enumerate(zip(own, value, strict=True)):
                rest += [*([Divider()] if index else []), *_blocks(section, content, hidden)]
        elif isinstance(own, list) and (is_paged or isinstance(value[0], dict)):
            table = _table(name, own[0], value, hidden, chosen=chosen)
            if is_paged and isinstance(result, Listing):
                table.total, table.offset, table.pages_back = result.total, result.offset, result.pages_back
            rest.append(table)
        elif isinstance(value, dict):
            facts.pairs += [(_line(f"{prefix}{name}.{key}"), _line(item)) for key, item in value.items()]
        else:
            facts.pairs.append((prefix + name, _line(value)))
    yield from [facts] if facts.pairs else []
    yield from rest
    if data.get("note"):
        yield Prose(harmless(data["note"]))


def _table(title: str, sample: object, values: list[Any], hidden: Sequence[Shown], *, chosen: bool) -> Table:
    rows = [value if isinstance(value, dict) else {title: value} for value in values]
    styles = _styles(type(sample)) if isinstance(sample, Row) else {}
    columns = list(rows[0] if isinstance(sample, Row) else dict.fromkeys(name for row in rows for name in row))
    if not chosen:
        shown = (name for name in columns if styles.get(name) not in hidden)
        columns = [name for name in shown if any(row.get(name) not in (None, [], {}) for row in rows)]
    return Table(title, [_line(name) for name in columns], [[_line(row.get(name)) for name in columns] for row in rows])
