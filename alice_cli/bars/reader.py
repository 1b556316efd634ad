"""Bars from a file, as Yahoo, Nasdaq, TradingView and spreadsheets export them. Research and the simulator share it."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from gateway.api import BadInput
from gateway.api.sheets import Dialect, Sheet, is_blank, place_of, read_sheet

_PRICES = ("open", "high", "low", "close")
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
_NOT_A_BAR = re.compile(r"dividend|split|capital gain", re.IGNORECASE)
_ROUNDING = Decimal("0.0001")  # adjusted prices stray outside their own range by about this much
_SHORTEST_DAY = timedelta(hours=20)


class Bar(NamedTuple):
    """`time` is a date for a daily or longer bar, and otherwise a datetime with a zone."""

    time: date
    open: Decimal
    high: Decimal
    low: Decimal
    close: Decimal
    volume: Decimal | None


def read_bars(content: bytes, name: str, dialect: Dialect) -> list[Bar]:
    """Oldest first, and never empty. A row with no prices, such as a holiday or a dividend, is passed over."""
    sheet = read_sheet(content, name, _recognise, "columns for date, open, high, low and close")
    _drop_other_rows(sheet)
    if not sheet.lines:
        raise BadInput(f"{name} has a header and no bars")
    if sheet.headings["close"].lower() == "close/last":  # Nasdaq's, whose dates are always month first
        dialect = dialect._replace(
            date_order=dialect.date_order or ("mdy" if "/" in sheet.columns["time"][0] else None)
        )
    if "clock" in sheet.columns:
        sheet.columns["time"] = [
            f"{day} {clock}".strip() for day, clock in zip(sheet.columns["time"], sheet.columns["clock"], strict=True)
        ]
    times = _as_days_or_instants(sheet.times("time", dialect), dialect)
    mark = sheet.decimal_mark((*_PRICES, "volume"), dialect)
    volumes = sheet.numbers("volume", mark) if "volume" in sheet.columns else [None] * len(times)
    bars: dict[date, Bar] = {}
    for row, (time, volume, *prices) in enumerate(
        zip(times, volumes, *(sheet.numbers(key, mark) for key in _PRICES), strict=True)
    ):
        bar = _bar(sheet, row, time, prices, volume)
        if bars.setdefault(time, bar) != bar:
            raise sheet.fault(
                row,
                f"there are two different bars for {time.isoformat()}",
                "keep one symbol, and one bar for each time",
            )
    return sorted(bars.values())


def _recognise(headings: list[str]) -> Mapping[str, int] | None:
    prices_only = ["" if re.search(r"\b(time|date)\b", heading) else heading for heading in headings]
    places = {key: place_of(headings if key == "time" else prices_only, names) for key, names in _NAMES.items()}
    if places["time"] is None and headings[0] in ("", "price") and places["close"] != 0:
        places["time"] = 0  # pandas leaves its index unnamed, and yfinance calls it Price
    if "date" in headings and "time" in headings:
        places["clock"] = headings.index("time")
    if (symbol := place_of(headings, ("symbol", "ticker"))) is not None:
        places["symbol"] = symbol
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
    if len(symbols := {cell.upper() for cell in sheet.columns.get("symbol", ()) if cell}) > 1:
        raise BadInput(
            f"{sheet.name} holds several symbols: {', '.join(sorted(symbols)[:5])}", "export one symbol to a file"
        )


def _as_days_or_instants(times: list[datetime], dialect: Dialect) -> list[date]:
    zone = dialect.timezone
    instants = [time if time.tzinfo else time.replace(tzinfo=zone or UTC) for time in times]
    if any(timedelta(0) < later - earlier < _SHORTEST_DAY for earlier, later in pairwise(sorted(instants))):
        return list(instants)
    days = [(time.astimezone(zone) if zone else time).date() for time in instants]
    weekdays = {day.weekday() for day in days}
    opens_the_evening_before = 6 in weekdays and not weekdays & {4, 5} and all(time.hour >= 12 for time in instants)
    return [day + timedelta(days=1) for day in days] if opens_the_evening_before and not zone else days


def _bar(sheet: Sheet, row: int, time: date, prices: list[Decimal | None], volume: Decimal | None) -> Bar:
    open_, high, low, close = prices
    if open_ is None or high is None or low is None or close is None:
        raise sheet.fault(row, f"it has no {_PRICES[prices.index(None)]}")
    top, bottom, slack = max(open_, close), min(open_, close), abs(close) * _ROUNDING
    if high < low or top > high + slack or bottom < low - slack:
        raise sheet.fault(row, f"open {open_} and close {close} do not lie between low {low} and high {high}")
    if volume is not None and volume < 0:
        raise sheet.fault(row, f"its volume is {volume}")
    return Bar(time, open_, max(high, top), min(low, bottom), close, volume)
