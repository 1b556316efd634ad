"""Yahoo Finance through yfinance: quotes and bars, and what OpenBB lacks, leaves undated, or has for the US alone."""

from datetime import date, timedelta
from typing import Any
from urllib.parse import quote

import pandas
import yfinance
from yfinance.data import YfData
from yfinance.exceptions import YFPricesMissingError, YFTzMissingError

from gateway.api import BadInput
from gateway.api.errors import UnknownSymbol
from gateway.worker.statuses import statuses_heeded
from traderhub.market.bars.intervals import DAY
from traderhub.market.instruments import identify
from traderhub.market.sources import unknown_to
from traderhub.sources.route import Record

_MINUTES_AT_ONCE = 7 * DAY
_KINDS = {"equity": "stock", "cryptocurrency": "crypto", "future": "commodity", "mutualfund": "fund"}

_SUMMARY = "https://query2.finance.yahoo.com/v10/finance/quoteSummary/"
_STATEMENTS = {"income": "get_income_stmt", "balance": "get_balance_sheet", "cash": "get_cash_flow"}

yfinance.config.debug.hide_exceptions = False  # or a failure comes back as an empty table


def quotes(symbols: list[str]) -> dict[str, Any]:
    """`Ticker.info` would make three requests for each symbol, and this makes one for them all."""
    ours = {_theirs(symbol): symbol for symbol in symbols}
    params = {"symbols": ",".join(ours), "formatted": "false"}
    rows = YfData().get_raw_json("https://query1.finance.yahoo.com/v7/finance/quote", params)["quoteResponse"]["result"]
    return {
        ours[row["symbol"]]: {
            "name": row.get("longName") or row.get("shortName"),
            "kind": _kind(row),
            "price": row["regularMarketPrice"],
            "bid": row.get("bid"),
            "ask": row.get("ask"),
            "previous_close": row.get("regularMarketPreviousClose"),
            "volume": row.get("regularMarketVolume"),
            "currency": row.get("currency"),
            "at": row["regularMarketTime"],
        }
        for row in rows
        if row["symbol"] in ours and row.get("regularMarketPrice") and row.get("regularMarketTime")
    }


def bars(symbol: str, interval: str, start: int, end: int) -> dict[str, Any]:
    ticker = yfinance.Ticker(_theirs(symbol))
    start -= DAY if interval == "1d" else 0  # Sydney's day begins on the date before in UTC
    step = _MINUTES_AT_ONCE if interval == "1m" else end - start
    pieces = (_history(symbol, ticker, interval, first, min(first + step, end)) for first in range(start, end, step))
    frames = [frame for frame in pieces if len(frame)]
    if not frames:
        return {"rows": []}
    frame = pandas.concat(frames)
    stamps = frame.index.tz_localize(None).normalize() if interval == "1d" else frame.index
    frame.index = stamps.as_unit("s").astype("int64")
    # Yahoo keeps 32-bit floats, and sends 125.07 as 125.06999969482422.
    prices = frame[["Open", "High", "Low", "Close"]].to_numpy("float32").astype(str).astype(float).tolist()
    return {
        "rows": [[at, *four, volume] for at, four, volume in zip(frame.index, prices, frame["Volume"], strict=True)],
        "currency": ticker.history_metadata["currency"],
        "splits": {int(at): ratio for at, ratio in frame["Stock Splits"].items() if ratio > 0},
        "dividends": {int(at): amount for at, amount in frame["Dividends"].items() if amount > 0},
    }


def search(query: str) -> list[list[str]]:
    """Symbol, name and kind."""
    with statuses_heeded("yahoo"):
        found = yfinance.Lookup(query).get_all(count=25).fillna("")
    rows = []
    for symbol, row in found.iterrows():
        try:
            rows.append([identify(symbol).symbol, row.get("shortName", ""), _kind(row)])
        except BadInput:
            continue
    return rows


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


def _history(symbol: str, ticker: yfinance.Ticker, interval: str, start: int, end: int) -> pandas.DataFrame:
    try:
        with statuses_heeded("yahoo"):
            return ticker.history(interval=interval, start=start, end=end, auto_adjust=False)
    except YFTzMissingError:
        raise unknown_to("yahoo", symbol) from None
    except YFPricesMissingError:
        return pandas.DataFrame()


def _kind(row: Any) -> str:
    kind = str(row.get("quoteType", "")).lower()
    return _KINDS.get(kind, kind or "stock")


def _theirs(symbol: str) -> str:
    match identify(symbol).market:
        case "currency":
            return f"{symbol.replace('/', '')}=X"
        case "crypto":
            return symbol.replace("/", "-")
        case "us":
            return symbol.replace(".", "-")
    return symbol


def _raw(value: Any) -> Any:
    """Yahoo wraps some numbers with their formatted text."""
    if isinstance(value, dict):
        return value["raw"] if "raw" in value else {name: _raw(inner) for name, inner in value.items()}
    return [_raw(inner) for inner in value] if isinstance(value, list) else value
