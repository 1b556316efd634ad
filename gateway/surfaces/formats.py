"""A result for a program to read: compact text, JSON or CSV."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from gateway.api.errors import AliceError
from gateway.api.results import IF_ANY, Result, main_list
from gateway.api.values import harmless
from gateway.surfaces.layout import Block, Divider, Facts, Prose, Table, cell, choose, columns_of

TEXT_BUDGET = 7900
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?%?")

SHEETS = (".csv", ".tsv", ".tab", ".xls")  # the files that a spreadsheet opens as a table
_FORMULA = re.compile(r"""(?:^|(?<=[;\t]))[^\S\t\n]*"?[=+\-@][^;\t\n]*""", re.MULTILINE)
_LONGEST_CELL = 1500
_RAW_CONTROLS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def as_json(result: Result | None, fields: Sequence[str] = (), error: AliceError | None = None) -> str:
    if result and not fields and not error:
        return _escaped(result.model_dump_json())
    data = choose(type(result), result.model_dump(mode="json"), fields) if result else {}
    failure = (
        {name: harmless(part) if isinstance(part, str) else part for name, part in error.as_json().items()}
        if error
        else None
    )
    return dump_json({**data, "error": failure} if failure else data)


def dump_json(data: Any, indent: int | None = None) -> str:
    return _escaped(to_json(data, indent=indent, inf_nan_mode="null").decode())


def _escaped(text: str) -> str:
    return _RAW_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"


def as_csv(result: Result, fields: Sequence[str] = ()) -> str:
    """The main table, or a result that has none as one row."""
    data, table = choose(type(result), result.model_dump(mode="json"), fields), main_list(type(result))
    if table in data and (data[table] or IF_ANY not in type(result).model_fields[table].metadata):
        rows = [row if isinstance(row, dict) else {table: row} for row in data[table]]
    else:
        rows = [{name: value for name, value in data.items() if name != "note"}]
    columns = list(dict.fromkeys(name for row in rows for name in row)) or list(fields) or columns_of(type(result))
    lines = [columns, *([cell(row.get(name)) for name in columns] for row in rows)]
    return "".join((",".join(map(_field, line)) or '""') + "\n" for line in lines)


def inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, and may take a tab or a semicolon to start a cell."""
    return _FORMULA.sub(lambda match: match[0] if NUMBER.fullmatch(match[0].strip()) else f"'{match[0]}", text)


def _field(text: str) -> str:
    """Quoted wherever some spreadsheet would split it, which Python's writer does only for its own separator."""
    text = inert(harmless(text))
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;\t\n"]', text) else text


def as_text(blocks: Sequence[Block], budget: int | None = TEXT_BUDGET) -> str:
    """Tab-separated tables. Over budget, long tables and prose are cut, and say so."""
    whole = _draw(blocks, None, None)
    if budget is None or len(whole.encode()) <= budget:
        return whole
    low, high = 0, budget  # the most bytes that any one block may have
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (
            (middle, high) if len(_draw(blocks, middle, _LONGEST_CELL).encode()) <= budget else (low, middle - 1)
        )
        if high - low < 64:
            break
    return _clip(_draw(blocks, max(low, 200), _LONGEST_CELL), budget)


def _draw(blocks: Sequence[Block], room: int | None, longest: int | None) -> str:
    titled = len(blocks) > 1 and sum(isinstance(block, Table) for block in blocks) > 1
    lines = []
    for block in blocks:
        match block:
            case Facts(pairs):
                lines += [f"{name}: {_shorten(value, longest)}" for name, value in pairs]
            case Table():
                lines += [f"{block.title}:"] if titled else []
                lines += _table_lines(block, room, longest)
            case Prose(text, style):
                lines.append(_clip(text, room and max(room, 0 if style else 1000)).rstrip("\n"))
            case Divider():
                lines.append("")
    return "".join(f"{line}\n" for line in lines)


def _table_lines(table: Table, room: int | None, longest: int | None) -> list[str]:
    lines, step = list[str](), -1 if table.pages_back else 1
    for row in table.rows[::step]:
        line = "\t".join([_shorten(text, longest) for text in row] if longest else row)
        if room is not None:
            room -= len(line.encode()) + 1
            if room < 0 and lines:
                break
        lines.append(line)
    omission = table.omission(len(lines))
    return ["\t".join(table.columns), *lines[::step], *([f"({omission})"] if omission else [])]


def _shorten(text: str, longest: int | None) -> str:
    return f"{text[:longest]}… (cut; all: --json)" if longest and len(text) > longest else text


def _clip(text: str, room: int | None) -> str:
    encoded = text.encode()
    if room is None or len(encoded) <= room:
        return text
    return f"{encoded[:room].decode(errors='ignore')}…\n({len(encoded) - room} more bytes; all: --out FILE)\n"
