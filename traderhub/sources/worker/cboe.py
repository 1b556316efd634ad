"""Cboe's delayed quotes and daily bars of US stocks, funds and indexes, through OpenBB."""

import threading
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

import aiohttp

from gateway.api.errors import NoData, UnknownSymbol
from traderhub.market.instruments import identify
from traderhub.market.sources import unknown_to
from traderhub.sources.worker import openbb

_NEW_YORK = ZoneInfo("America/New_York")
_THEIRS = {"^GSPC": "^SPX"}
_one_at_a_time = threading.RLock()  # the provider keeps one cache for whichever event loop used it last


def quotes(symbols: list[str]) -> dict[str, Any]:
    """One unknown symbol can fail a request for many, so then each is asked for alone."""
    try:
        rows = _fetch("equity_quote:CboeEquityQuoteFetcher", symbols)
    except (UnknownSymbol, NoData):
        rows = []
    by_symbol = {row["symbol"]: row for row in rows if row.get("last_price") and row.get("last_timestamp")}
    found = {symbol: _quote(row) for symbol in symbols if (row := by_symbol.get(_theirs(symbol).lstrip("^")))}
    for symbol in symbols if len(symbols) > 1 else ():
        if symbol not in found:
            found |= quotes([symbol])
    return found


def bars(symbol: str, interval: str, start: int, end: int) -> dict[str, Any]:
    if symbol in ("^NDX", "^RUT"):  # for which the provider answers with one day's minutes
        raise NoData(f"cboe has no daily bars of {symbol}")
    first, last = (date(1970, 1, 1) + timedelta(seconds=at) for at in (start, end))
    rows = _fetch("equity_historical:CboeEquityHistoricalFetcher", [symbol], start_date=first, end_date=last)
    fields = ("open", "high", "low", "close", "volume")
    return {
        "rows": [[datetime.combine(row["date"], time(), UTC).timestamp(), *map(row.get, fields)] for row in rows],
        "currency": "USD",
    }


def directory() -> list[list[str]]:
    """Symbol, name and kind of each stock and fund that has options."""
    with _one_at_a_time:
        rows = openbb.fetch("openbb_cboe.models.equity_search:CboeEquitySearchFetcher", {"query": ""})
    rows = [row for row in rows if row["symbol"] and row["symbol"] not in _indexes()]
    return [[row["symbol"], row["name"], "etf" if "ETF" in row["name"].split() else "stock"] for row in rows]


def _fetch(fetcher: str, symbols: list[str], **params: Any) -> list[dict[str, Any]]:
    with _one_at_a_time:
        if not (theirs := [_theirs(symbol) for symbol in symbols if _is_listed(symbol)]):
            raise unknown_to("cboe", symbols[0])
        try:
            return openbb.fetch(f"openbb_cboe.models.{fetcher}", {"symbol": ",".join(theirs), **params})
        except aiohttp.ClientResponseError as error:
            if error.status in (403, 404):  # its file store answers 403 for a file that it lacks
                raise unknown_to("cboe", symbols[0]) from None
            raise


def _is_listed(symbol: str) -> bool:
    """The provider would answer for a stock with the index that has the same letters."""
    asset_class = identify(symbol).market
    return asset_class in ("us", "index") and (asset_class == "index") == (_theirs(symbol).lstrip("^") in _indexes())


@cache
def _indexes() -> frozenset[str]:
    with _one_at_a_time:
        rows = openbb.fetch("openbb_cboe.models.available_indices:CboeAvailableIndicesFetcher", {})
    return frozenset({"NDX", "RUT", *(row["symbol"] for row in rows)})


def _quote(row: dict[str, Any]) -> dict[str, Any]:
    """After the bell, its last price is an after-hours one and its previous close is that day's own."""
    at = row["last_timestamp"]
    price = (at.time() >= time(15, 59) and row.get("close")) or row["last_price"]
    return {
        "name": row.get("name"),
        "kind": row.get("asset_type") or "stock",
        "price": price,
        "bid": row.get("bid"),
        "ask": row.get("ask"),
        "previous_close": round(price - (row.get("change") or 0), 4),
        "volume": row.get("volume"),
        "currency": "USD",
        "at": (at if at.tzinfo else at.replace(tzinfo=_NEW_YORK)).timestamp(),
    }


def _theirs(symbol: str) -> str:
    return _THEIRS.get(symbol, symbol)
