"""Yahoo Finance, through yfinance."""

from typing import Any

import pandas
import yfinance
from yfinance.data import YfData
from yfinance.exceptions import YFPricesMissingError, YFTzMissingError

from alice_cli.bars.intervals import DAY
from alice_cli.market.assets import identify
from alice_cli.market.sources import unknown_to
from gateway.api import BadInput
from gateway.worker.statuses import statuses_heeded

yfinance.config.debug.hide_exceptions = False

_MINUTES_AT_ONCE = 7 * DAY
_KINDS = {"equity": "stock", "cryptocurrency": "crypto", "future": "commodity", "mutualfund": "fund"}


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
    match identify(symbol).asset_class:
        case "currency":
            return f"{symbol.replace('/', '')}=X"
        case "crypto":
            return symbol.replace("/", "-")
        case "us":
            return symbol.replace(".", "-")
    return symbol
