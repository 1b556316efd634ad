"""Bars from a file, as Yahoo, Nasdaq, TradingView and spreadsheets export them. It may list splits and dividends."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta

import numpy as np

from gateway.api import BadInput
from gateway.formats.cells import is_blank, read_number
from gateway.formats.sheets import Dialect, Outline, Sheet, find_header, lines_of, place_of
from traderhub.market.actions import Action, read_ratio
from traderhub.market.bars.intervals import DAY, Adjustment
from traderhub.market.bars.series import Bar, Floats, Times, as_bars, label_of, moment

_PRICES = ("open", "high", "low", "close")
_NUMBERS = (*_PRICES, "volume")
_NAMES = {
    "time": (
        "date",
        "datetime",
        "timestamp",
        "time",
        "open time",
        "trade date",
        "day",
        "datum",
        "gmt time",
        "local time",
    ),
    "open": ("open", "o", "opening"),
    "high": ("high", "h"),
    "low": ("low", "l"),
    "close": ("close", "c", "closing", "last", "price"),
    "volume": ("volume", "vol", "v"),
}
_ACTIONS = {
    "dividend": ("dividends", "dividend amount", "dividend", "divcash", "ex dividend"),
    "split": ("stock splits", "split coefficient", "split ratio", "splitfactor", "split factor", "splits", "split"),
}
_NOT_A_BAR = re.compile(r"dividend|split|capital gain", re.IGNORECASE)
_ROUNDING = 0.0001  # adjusted prices stray outside their own range by about this much
_SHORTEST_DAY = 20 * 3600
_LARGEST = 1e18
_SAMPLE_ROWS = 200
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class BarFile:
    """Oldest first, and never empty. `numbers` has a row each for open, high, low, close and volume."""

    time: Times
    numbers: Floats
    is_daily: bool
    actions: tuple[Action, ...] = ()
    adjusted: Adjustment = "unknown"

    def __len__(self) -> int:
        return len(self.time)

    def __iter__(self) -> Iterator[Bar]:
        return as_bars(self.time, list(self.numbers), is_daily=self.is_daily)

    @property
    def span(self) -> tuple[date, date]:
        return label_of(self.time[0], is_daily=self.is_daily), label_of(self.time[-1], is_daily=self.is_daily)


def read_bars(content: bytes, name: str, dialect: Dialect, *, above_zero: bool = False) -> BarFile:
    """A row with no prices, such as a holiday or a dividend, is passed over."""
    outline = find_header(content, name, _recognise, "columns for date, open, high, low and close")
    try:
        bars = _checked(*_read_plain(outline, dialect), dialect, above_zero)
    except (ValueError, BadInput):  # the careful way copes, or names the line
        bars = _checked(*_read_carefully(outline.sheet(), dialect), dialect, above_zero)
    headings = {heading.strip().lower() for heading in outline.header}
    is_yfinance_default = "stock splits" in headings and "adj close" not in headings
    return replace(bars, adjusted="splits-and-dividends") if is_yfinance_default else bars


def _read_plain(outline: Outline, dialect: Dialect) -> tuple[Sheet, Floats]:
    """Most large files are nothing but bare numbers, which numpy reads in a tenth of the time and memory."""
    sample, sheet, places = outline.sheet(_SAMPLE_ROWS), outline.blank(), outline.places
    if len(sample.lines) < _SAMPLE_ROWS or sample.decimal_mark(_NUMBERS, dialect) != ".":
        raise ValueError("not worth it, or not plain")
    keys = {at: key for key, at in places.items()}
    kinds = [
        (keys.get(at, f"{at}"), "U1" if at not in keys else "f8" if keys[at] in _NUMBERS else "O")
        for at in range(len(outline.header))
    ]
    table = np.loadtxt(
        lines_of(outline.text),
        kinds,
        comments=None,
        delimiter=outline.separator,
        skiprows=outline.header_line,
        quotechar='"',
    )
    numbers = np.array([table[key] if key in places else np.full(len(table), np.nan) for key in _NUMBERS])
    if np.isnan(numbers[:4]).any():
        raise ValueError("not plain")
    sheet.lines = [0] * len(table)
    sheet.columns = {key: list(map(str.strip, table[key])) for key in places if key not in _NUMBERS}
    return sheet, numbers


def _read_carefully(sheet: Sheet, dialect: Dialect) -> tuple[Sheet, Floats]:
    _drop_other_rows(sheet)
    if not sheet.lines:
        raise BadInput(f"{sheet.name} has a header and no bars")
    mark, numbers = sheet.decimal_mark(_NUMBERS, dialect), np.full((len(_NUMBERS), len(sheet.lines)), np.nan)
    for place, key in enumerate(_NUMBERS):
        if key in sheet.columns:
            numbers[place] = sheet.floats(key, mark)
            del sheet.columns[key]
    return sheet, numbers


def _checked(sheet: Sheet, numbers: Floats, dialect: Dialect, above_zero: bool) -> BarFile:
    if len(symbols := {cell.upper() for cell in set(sheet.columns.get("symbol", ())) if cell}) > 1:
        message = f"{sheet.name} holds several symbols: {', '.join(sorted(symbols)[:5])}"
        raise BadInput(message, "export one symbol to a file")
    times, is_daily = _times(sheet, dialect)
    _check_prices(sheet, numbers, above_zero)
    numbers[1], numbers[2] = numbers[:4].max(axis=0), numbers[:4].min(axis=0)
    distinct, firsts, same_as = np.unique(times, return_index=True, return_inverse=True)
    if len(distinct) < len(times):
        first = numbers[:, firsts[same_as]]
        if len(rows := np.flatnonzero(~np.isclose(numbers, first, 0, 0, equal_nan=True).all(axis=0))):
            problem = f"there are two different bars for {label_of(times[rows[0]], is_daily=is_daily).isoformat()}"
            raise sheet.fault(int(rows[0]), problem, "keep one symbol, and one bar for each time")
    return BarFile(distinct, numbers[:, firsts], is_daily, tuple(_actions(sheet, times)))


def _actions(sheet: Sheet, times: Times) -> Iterator[Action]:
    """A column of splits has 0 or 1 on the other days, and one of dividends 0."""
    for kind in _ACTIONS.keys() & sheet.columns.keys():
        cells = sheet.columns[kind]
        nothing = {
            cell
            for cell in set(cells)
            if is_blank(cell) or re.fullmatch(f"[0{'1' * (kind == 'split')}]([.,]0*)?", cell)
        }
        for row in (row for row, cell in enumerate(cells) if cell not in nothing):
            on, written = moment(times[row]).date(), cells[row].replace(",", ".")
            try:
                if kind == "split":
                    yield Action.split(on, read_ratio(written))
                elif (amount := read_number(written, ".")) and amount > 0:
                    yield Action(kind="dividend", on=on, amount=amount)
            except ValueError:
                raise sheet.fault(row, f'"{cells[row][:40]}" is no {kind}') from None


def _recognise(headings: list[str]) -> Mapping[str, int] | None:
    prices_only = ["" if re.search(r"\b(time|date)\b", heading) else heading for heading in headings]
    places = {key: place_of(headings if key == "time" else prices_only, names) for key, names in _NAMES.items()}
    if places["time"] is None and headings[0] in ("", "price") and places["close"] != 0:
        places["time"] = 0  # pandas leaves its index unnamed, and yfinance calls it Price
    if "date" in headings and "time" in headings:
        places["clock"] = headings.index("time")
    if (symbol := place_of(headings, ("symbol", "ticker"))) is not None:
        places["symbol"] = symbol
    places |= {
        kind: next((headings.index(each) for each in names if each in headings), None)
        for kind, names in _ACTIONS.items()
    }
    found = {key: at for key, at in places.items() if at is not None}
    if len(set(headings).intersection(_PRICES)) == 4 and sum(map(headings.count, _PRICES)) >= 8:
        raise BadInput("the file has the columns of several symbols", "export one symbol to a file")
    return found if found.keys() >= {"time", *_PRICES} else None


def _drop_other_rows(sheet: Sheet) -> None:
    times, prices = sheet.columns["time"], [sheet.columns[key] for key in _PRICES]

    def is_bar(row: int) -> bool:
        if times[row].lower() in ("ticker", "total", "totals", "average", "sum"):
            return False
        if not is_blank(prices[3][row]):
            return True
        return not all(is_blank(cells[row]) or _NOT_A_BAR.search(cells[row]) for cells in prices)

    sheet.keep(is_bar)


def _times(sheet: Sheet, dialect: Dialect) -> tuple[Times, bool]:
    """And whether they are days, which are then given as midnight UTC of their dates."""
    cells, zone = sheet.columns["time"], dialect.timezone
    if sheet.headings["close"].lower() == "close/last" and "/" in cells[0]:  # Nasdaq's, which is always month first
        dialect = dialect._replace(date_order=dialect.date_order or "mdy")
    if "clock" in sheet.columns:
        sheet.columns["time"] = [f"{day} {at}".strip() for day, at in zip(cells, sheet.columns["clock"], strict=True)]
    read = sheet.times("time", dialect)
    instants = [time if time.tzinfo else datetime.combine(time, time.time(), zone or UTC) for time in read]
    seconds = np.fromiter(map(datetime.timestamp, instants), np.float64).astype(np.int64)
    gaps = np.diff(np.sort(seconds))
    if ((gaps > 0) & (gaps < _SHORTEST_DAY)).any():
        return seconds, False
    days = [(time.astimezone(zone) if zone else time).date() for time in instants]
    weekdays = {day.weekday() for day in days}
    opens_the_evening_before = 6 in weekdays and not weekdays & {4, 5} and all(time.hour >= 12 for time in instants)
    first = _EPOCH.date() - timedelta(days=opens_the_evening_before and not zone)
    return np.array([(day - first).days * DAY for day in days], np.int64), True


def _check_prices(sheet: Sheet, numbers: Floats, above_zero: bool) -> None:
    open_, high, low, close, volume = numbers
    slack = np.abs(close) * _ROUNDING
    is_outside = (high < low) | (np.maximum(open_, close) > high + slack) | (np.minimum(open_, close) < low - slack)
    faults = (
        *((np.isnan(numbers[place]), f"it has no {key}") for place, key in enumerate(_PRICES)),
        ((np.abs(numbers) >= _LARGEST).any(axis=0), "it has a number of more than 18 digits"),
        (is_outside, "open {0} and close {3} do not lie between low {2} and high {1}"),
        (volume < 0, "its volume is {4}"),
        ((low <= 0) & above_zero, "it has a price of {2}, and the simulator trades only above 0"),
    )
    for is_faulty, problem in faults:
        if is_faulty.any():
            row = int(is_faulty.argmax())
            raise sheet.fault(row, problem.format(*(f"{number:.15g}" for number in numbers[:, row])))
