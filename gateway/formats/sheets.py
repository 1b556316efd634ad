"""Tables as people and spreadsheets save them: any separator, a title above the header, local dates and numbers.

A spelling is worked out from a whole column, never a cell at a time. Where it could mean two things, reading stops.
"""

import contextlib
import csv
import io
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, tzinfo
from decimal import Decimal
from itertools import islice
from typing import Annotated, Literal, NamedTuple

from gateway.api import zones
from gateway.api.errors import BadInput
from gateway.api.values import about
from gateway.formats.cells import evident_mark, read_number
from gateway.formats.text import decoded
from gateway.formats.times import NUMERIC_DATE, read_time

MAX_ROWS = 5_000_000
HEADER_WITHIN = 50

DateOrder = Annotated[Literal["mdy", "dmy"] | None, about("How to read 01/02/2024, where the file does not show.")]
DecimalMark = Annotated[Literal["point", "comma"] | None, about("How to read 1,234, where the file does not show.")]
Zone = Annotated[zones.Zone | None, about("The zone of times that have none; UTC by default.")]
Recogniser = Callable[[list[str]], Mapping[str, int] | None]


class Dialect(NamedTuple):
    """What the user said about a file that does not say it itself."""

    date_order: Literal["mdy", "dmy"] | None = None
    decimal: Literal["point", "comma"] | None = None
    timezone: tzinfo | None = None


@dataclass
class Sheet:
    """`columns` holds the cells of each wanted column that the file has, and `lines` each row's line number."""

    name: str
    separator: str
    headings: dict[str, str]
    lines: list[int]
    columns: dict[str, list[str]]

    def fault(self, row: int, problem: str, hint: str = "mend that line") -> BadInput:
        return BadInput(f"{self.name}, line {self.lines[row]}: {problem}", hint)

    def keep(self, wanted: Callable[[int], bool]) -> None:
        rows = [row for row in range(len(self.lines)) if wanted(row)]
        if len(rows) < len(self.lines):
            self.lines = [self.lines[row] for row in rows]
            self.columns = {key: [cells[row] for row in rows] for key, cells in self.columns.items()}

    def decimal_mark(self, keys: Iterable[str], dialect: Dialect) -> str:
        if dialect.decimal:
            return "." if dialect.decimal == "point" else ","
        doubtful = None
        for key in keys:
            for row, cell in enumerate(self.columns.get(key, ())):
                digits = re.sub(r"[^\d.,]", "", cell)
                if mark := evident_mark(digits):
                    return mark
                if doubtful is None and ("," in digits or ("." in digits and self.separator != ",")):
                    doubtful = (row, cell)
        if doubtful:
            problem = f'"{doubtful[1]}" could have a decimal mark or a thousands mark'
            raise self.fault(doubtful[0], problem, "add --decimal point or --decimal comma")
        return "."

    def numbers(self, key: str, mark: str) -> list[Decimal | None]:
        """None for a blank cell."""
        numbers = []
        for row, cell in enumerate(self.columns[key]):
            try:
                numbers.append(read_number(cell, mark))
            except ValueError:
                raise self.fault(
                    row, f'{self.headings[key]} is "{cell[:40]}", which is not a number as the others are written'
                ) from None
        return numbers

    def floats(self, key: str, mark: str) -> list[float]:
        """NaN for a blank cell."""
        joined = " ".join(self.columns[key])
        if not re.search(f"[^0-9 {mark}]", joined) and joined.count(" ") < len(self.lines):
            with contextlib.suppress(ValueError):
                return list(map(float, joined.replace(mark, ".").split(" ")))
        return [math.nan if number is None else float(number) for number in self.numbers(key, mark)]

    def times(self, key: str, dialect: Dialect) -> list[datetime]:
        """Those with no zone of their own are left without one."""
        cells, times = self.columns[key], []
        with contextlib.suppress(ValueError):
            if not any(map(str.isdecimal, cells)):  # 1705101200 would pass for 12 October 1705
                return list(map(datetime.fromisoformat, cells))
        day_first = self._day_comes_first(cells, dialect)
        for row, cell in enumerate(cells):
            try:
                times.append(read_time(cell, day_first))
            except (ValueError, OverflowError, OSError):
                raise self.fault(row, f'"{cell[:40]}" is not a whole date', "write it like 2024-05-31") from None
        return times

    def _day_comes_first(self, cells: list[str], dialect: Dialect) -> bool:
        if dialect.date_order:
            return dialect.date_order == "dmy"
        for match in filter(None, map(NUMERIC_DATE.match, cells)):
            if max(int(match[1]), int(match[3])) > 12:
                return int(match[1]) > 12
        for row, cell in enumerate(cells):
            if (date := NUMERIC_DATE.match(cell)) and date[2] != "." and int(date[1]) != int(date[3]):
                raise self.fault(
                    row, f'"{date[0]}" could be month first or day first', "add --date-order mdy or --date-order dmy"
                )
        return True


class Outline(NamedTuple):
    """A file whose header has been found. `places` says where each wanted column is."""

    name: str
    text: str
    separator: str
    header_line: int
    header: list[str]
    places: Mapping[str, int]

    def blank(self) -> Sheet:
        headings = {key: self.header[at] or key for key, at in self.places.items()}
        return Sheet(self.name, self.separator, headings, [], {key: [] for key in self.places})

    def sheet(self, limit: int | None = None) -> Sheet:
        sheet, rows = self.blank(), _rows(self.text[: limit and limit * 1000], self.separator, self.name)
        _fill(sheet, islice((pair for pair in rows if pair[0] > self.header_line), limit), self.header, self.places)
        return sheet


def read_sheet(content: bytes, name: str, recognise: Recogniser, expected: str) -> Sheet:
    return find_header(content, name, recognise, expected).sheet()


def find_header(content: bytes, name: str, recognise: Recogniser, expected: str) -> Outline:
    """`recognise` is given each early row, in lower case, and says where the wanted columns are if it is the header."""
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadInput(f"{name} is a workbook, not a text file", "save the sheet as CSV")
    text = decoded(content)
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS + 1:
        raise BadInput(f"{name} has more than {MAX_ROWS:,} rows", "split it into smaller files")
    for separator in ",;\t| ":
        for line, header in islice(_rows(text[:200_000], separator, name, lenient=True), HEADER_WITHIN):
            if places := recognise([" ".join(re.findall(r"[^\W_]+|%", cell.lower())) for cell in header]):
                return Outline(name, text, separator, line, header, places)
    raise BadInput(f"{name} has no header row in its first {HEADER_WITHIN} lines", f"it needs {expected}")


def place_of(headings: list[str], names: Collection[str]) -> int | None:
    """The column with the first of `names` that any has, with or without a unit or remark after it."""
    exact = (at for name in names for at, heading in enumerate(headings) if heading == name)
    leading = (at for name in names for at, heading in enumerate(headings) if heading.startswith(f"{name} "))
    return next(exact, next(leading, None))


def lines_of(text: str) -> Iterator[str]:
    """With any line ending. `StringIO` would take four bytes for each character."""
    return io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8")


def _rows(text: str, separator: str, name: str, *, lenient: bool = False) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines_of(text), delimiter=separator, skipinitialspace=separator != "\t")
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        if not lenient:
            raise BadInput(
                f"{name}, line {reader.line_num}: {error}", "look for a quote that is never closed"
            ) from None


def _fill(sheet: Sheet, rows: Iterable[tuple[int, list[str]]], header: list[str], places: Mapping[str, int]) -> None:
    wanted = [(sheet.columns[key].append, at) for key, at in places.items()]
    for line, cells in rows:
        if cells == header or cells[0].startswith("#"):
            continue
        sheet.lines.append(line)
        if any(cells[len(header) :]):
            raise sheet.fault(
                -1,
                f"it has {len(cells)} cells, and the header has {len(header)}",
                "quote any value that holds the separator",
            )
        cells += [""] * (len(header) - len(cells))
        for add, at in wanted:
            add(cells[at])
