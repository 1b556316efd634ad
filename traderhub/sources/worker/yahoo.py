"""Yahoo Finance through yfinance, for what OpenBB lacks, leaves undated, or has for the US alone."""

from datetime import date, timedelta
from typing import Any
from urllib.parse import quote

import yfinance
from yfinance.data import YfData

from gateway.api.errors import UnknownSymbol
from gateway.api.symbols import is_us_listing
from traderhub.sources.route import Record

_SUMMARY = "https://query2.finance.yahoo.com/v10/finance/quoteSummary/"
_STATEMENTS = {"income": "get_income_stmt", "balance": "get_balance_sheet", "cash": "get_cash_flow"}

yfinance.config.debug.hide_exceptions = False  # or a failure comes back as an empty table


def overview(symbol: str) -> list[Record]:
    info = _ticker(symbol).info
    if not info.get("quoteType"):
        raise UnknownSymbol(symbol)
    return [info]


def summary(symbol: str, module: str, **_: Any) -> list[Record]:
    """One module of a quote's summary. yfinance's own readers drop its currencies and its flags."""
    try:
        answer = YfData().get_raw_json(
            _SUMMARY + quote(_theirs(symbol), safe=""), {"modules": module, "formatted": "false"}
        )
    except OSError as error:
        if "No fundamentals data" in getattr(getattr(error, "response", None), "text", ""):  # a 404, as if unknown
            return [{}]
        raise
    return [_raw(answer["quoteSummary"]["result"][0].get(module, {}))]


def statement(symbol: str, statement: str, period: str) -> list[Record]:
    currency = overview(symbol)[0].get("financialCurrency")
    frame = getattr(_ticker(symbol), _STATEMENTS[statement])(freq="yearly" if period == "annual" else "quarterly")
    return [
        {"period_ending": end.date(), "currency": currency, **dict(reversed(lines.items()))}
        for end, lines in frame.to_dict().items()
    ]


def earnings(symbol: str) -> list[Record]:
    frame = _ticker(symbol).get_earnings_dates(limit=25)
    if frame is None:
        overview(symbol)  # tells an unknown symbol from one without earnings
        return []
    return [{"time": time.isoformat(), **row} for time, row in zip(frame.index, frame.to_dict("records"), strict=True)]


def news(symbol: str) -> list[Record]:
    stories: list[Record] = _ticker(symbol).get_news(count=30)
    if not stories:
        overview(symbol)
    return stories


def screen(name: str) -> list[Record]:
    return [yfinance.screen(name, count=100)]


def closes(symbol: str, start_date: date, end_date: date) -> list[Record]:
    frame = _ticker(symbol).history(start=start_date, end=end_date + timedelta(days=1), auto_adjust=False)
    return [{"date": time.date(), "close": float(close)} for time, close in frame["Close"].dropna().items()]


def _ticker(symbol: str) -> Any:
    YfData.cache_get.cache_clear()  # it would answer from memory for as long as the worker lives
    return yfinance.Ticker(_theirs(symbol))


def _theirs(symbol: str) -> str:
    return symbol.replace(".", "-") if is_us_listing(symbol) else symbol


def _raw(value: Any) -> Any:
    """Yahoo wraps some numbers with their formatted text."""
    if isinstance(value, dict):
        return value["raw"] if "raw" in value else {name: _raw(inner) for name, inner in value.items()}
    return [_raw(inner) for inner in value] if isinstance(value, list) else value
