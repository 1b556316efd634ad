"""Tables as people and spreadsheets save them: any separator, a title above the header, local dates and numbers.

A spelling is worked out from a whole column, never a cell at a time. Where it could mean two things, reading stops.
"""

import csv
import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import islice
from typing import Annotated, Literal, NamedTuple
from zoneinfo import ZoneInfo

from gateway.api.errors import BadInput
from gateway.api.values import about

MAX_ROWS = 5_000_000
HEADER_WITHIN = 50

DateOrder = Annotated[Literal["mdy", "dmy"] | None, about("How to read 01/02/2024, where the file does not show.")]
DecimalMark = Annotated[Literal["point", "comma"] | None, about("How to read 1,234, where the file does not show.")]
Zone = Annotated[ZoneInfo | None, about("The zone of times that have none; UTC by default.")]

_BLANKS = frozenset({"", "-", "--", "–", "—", "null", "n/a", "#n/a", "na", "nan", "none"})
_PLAIN = re.compile(r"-?\d{1,18}(\.\d{1,24})?", re.ASCII)
_DECORATION = re.compile(r"[\s'’$€£¥₹\ufffd]|^[A-Z]{2,3}(?=[\s$\d])|(?<=[\s\d])[A-Z]{3}$")
_WRITTEN = re.compile(r"([+-]?)([\d.,]{1,40})(e[+-]?\d{1,2})?([kmb]?)", re.ASCII | re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\b", re.ASCII)
_SCALES = {"": 0, "k": 3, "m": 6, "b": 9}
_SERIAL_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001 - a spreadsheet's times have no zone


class Dialect(NamedTuple):
    """What the user said about a file that does not say it itself."""

    date_order: Literal["mdy", "dmy"] | None = None
    decimal: Literal["point", "comma"] | None = None
    timezone: ZoneInfo | None = None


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
                if mark := _evident_mark(digits):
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
                numbers.append(Decimal(cell) if mark == "." and _PLAIN.fullmatch(cell) else _number(cell, mark))
            except ValueError:
                raise self.fault(
                    row, f'{self.headings[key]} is "{cell[:40]}", which is not a number as the others are written'
                ) from None
        return numbers

    def times(self, key: str, dialect: Dialect) -> list[datetime]:
        """Those with no zone of their own are left without one."""
        cells, times = self.columns[key], []
        day_first = self._day_comes_first(cells, dialect)
        for row, cell in enumerate(cells):
            try:
                times.append(_time(cell, day_first))
            except (ValueError, OverflowError, OSError):
                raise self.fault(row, f'"{cell[:40]}" is not a whole date', "write it like 2024-05-31") from None
        return times

    def _day_comes_first(self, cells: list[str], dialect: Dialect) -> bool:
        if dialect.date_order:
            return dialect.date_order == "dmy"
        found = [(row, match) for row, cell in enumerate(cells) if (match := _NUMERIC_DATE.match(cell))]
        for _, match in found:
            if max(int(match[1]), int(match[3])) > 12:
                return int(match[1]) > 12
        for row, match in found:
            if match[2] != "." and int(match[1]) != int(match[3]):
                raise self.fault(
                    row, f'"{match[0]}" could be month first or day first', "add --date-order mdy or --date-order dmy"
                )
        return True


def is_blank(cell: str) -> bool:
    return len(cell) < 5 and cell.lower() in _BLANKS


def read_sheet(
    content: bytes, name: str, recognise: Callable[[list[str]], Mapping[str, int] | None], expected: str
) -> Sheet:
    """`recognise` is given each early row, in lower case, and says where the wanted columns are if it is the header."""
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadInput(f"{name} is a workbook, not a text file", "save the sheet as CSV")
    text = content.decode(json.detect_encoding(content), "replace")
    for separator in ",;\t| ":
        rows = _rows(text[:200_000], separator, name, lenient=True)
        for header_line, header in islice(rows, HEADER_WITHIN):
            if places := recognise([" ".join(re.findall(r"[^\W_]+|%", cell.lower())) for cell in header]):
                sheet = Sheet(
                    name,
                    separator,
                    {key: header[at] or key for key, at in places.items()},
                    [],
                    {key: [] for key in places},
                )
                _fill(sheet, (pair for pair in _rows(text, separator, name) if pair[0] > header_line), header, places)
                return sheet
    raise BadInput(f"{name} has no header row in its first {HEADER_WITHIN} lines", f"it needs {expected}")


def place_of(headings: list[str], names: Collection[str]) -> int | None:
    """The column with the first of `names` that any has, with or without a unit or remark after it."""
    exact = (at for name in names for at, heading in enumerate(headings) if heading == name)
    leading = (at for name in names for at, heading in enumerate(headings) if heading.startswith(f"{name} "))
    return next(exact, next(leading, None))


def _rows(text: str, separator: str, name: str, *, lenient: bool = False) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=separator != "\t")
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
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
        if len(sheet.lines) > MAX_ROWS:
            raise BadInput(f"{sheet.name} has more than {MAX_ROWS} rows", "split it into smaller files")
        cells += [""] * (len(header) - len(cells))
        for add, at in wanted:
            add(cells[at])


def _evident_mark(digits: str) -> str | None:
    marks = [character for character in digits if character in ".,"]
    if not marks:
        return None
    if len(set(marks)) == 2:
        return marks[-1]
    if len(marks) > 1:
        return "," if marks[0] == "." else "."
    whole, fraction = digits.split(marks[0])
    return marks[0] if len(fraction) != 3 or len(whole) > 3 or whole in ("", "0") else None


def _number(cell: str, mark: str) -> Decimal | None:
    if is_blank(cell):
        return None
    bare = _DECORATION.sub("", cell).replace("−", "-")
    match = _WRITTEN.fullmatch(f"-{bare[1:-1]}" if bare.startswith("(") and bare.endswith(")") else bare)
    if not match:
        raise ValueError(cell)
    sign, digits, exponent, scale = match.groups("")
    whole, _, fraction = digits.partition(mark)
    groups = whole.split("," if mark == "." else ".")
    well_grouped = len(groups) == 1 or (
        len(groups[-1]) == 3 and 0 < len(groups[0]) <= 3 and all(len(group) in (2, 3) for group in groups[1:])
    )
    if not well_grouped or not f"{''.join(groups)}{fraction}".isdecimal():
        raise ValueError(cell)
    return Decimal(f"{sign}{''.join(groups) or 0}.{fraction}{exponent}").scaleb(_SCALES[scale.lower()])


def _time(cell: str, day_first: bool) -> datetime:
    if len(cell) != 8 and _PLAIN.fullmatch(cell):
        number = float(cell)
        if 10_000 < number < 100_000:
            return _SERIAL_ZERO + timedelta(seconds=round(number * 86_400))
        if number < 10**8:
            raise ValueError(cell)
        return datetime.fromtimestamp(
            next(number / unit for unit in (1, 10**3, 10**6, 10**9, 10**99) if number / unit < 10**10), UTC
        )
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        return _spelled_time(cell, day_first)


def _spelled_time(cell: str, day_first: bool) -> datetime:
    from dateutil import parser

    def known_zone(name: str | None, offset: int | None) -> int | None:
        if name and offset is None:
            raise ValueError(f"{name} could be any of several zones")
        return offset

    numeric = _NUMERIC_DATE.match(cell)
    if numeric and int(numeric[3 if day_first else 1]) > 12:  # dateutil would swap the two without a word
        raise ValueError(cell)
    cell = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", cell[:80])  # and would read GMT+2 as two hours west
    first, second = (
        parser.parse(
            cell,
            default=datetime.combine(default, datetime.min.time()),
            dayfirst=bool(numeric) and day_first,
            tzinfos=known_zone,
        )
        for default in (date(2000, 1, 1), date(2004, 3, 3))
    )
    if first != second:  # a part of the date came from the default
        raise ValueError(cell)
    return first
