"""Any exchange's public data, through ccxt."""

import threading
import time
from functools import cache
from typing import Any

import ccxt

from gateway.api import BadInput, did_you_mean
from gateway.api.errors import NoData
from traderhub.market.bars.intervals import SECONDS, Interval
from traderhub.market.sources import unknown_to

MOST_BARS = 100_000
_PAGE = 300  # the most that Coinbase and OKX give
_connecting = threading.Lock()


def quotes(exchange: str, symbols: list[str]) -> dict[str, Any]:
    client, found = _client(exchange), {}
    for symbol in filter(client.markets.__contains__, symbols):
        ticker = client.fetch_ticker(symbol)
        if ticker["last"]:
            found[symbol] = {
                "kind": "crypto" if client.markets[symbol]["spot"] else "derivative",
                "price": ticker["last"],
                "bid": ticker["bid"],
                "ask": ticker["ask"],
                "previous_close": ticker["open"],  # a day ago
                "volume": ticker["baseVolume"],
                "currency": client.markets[symbol]["quote"],
                "at": ticker["timestamp"] / 1000 if ticker["timestamp"] else time.time(),
            }
    return found


def bars(exchange: str, symbol: str, interval: Interval, start: int, end: int) -> dict[str, Any]:
    """An exchange answers an old start with its first page, so pages are followed up to the end."""
    client, length, end = _client(exchange), SECONDS[interval], min(end, int(time.time()))
    if symbol not in client.markets:
        raise unknown_to(exchange, symbol)
    if interval not in (client.timeframes or ()):
        raise NoData(f"{exchange} has no {interval} bars")
    if (end - start) // length > MOST_BARS:
        raise BadInput(f"that is over {MOST_BARS} bars of {interval}", "ask for a shorter span, or import a file")
    rows = []
    while start <= end:
        page = [row for row in client.fetch_ohlcv(symbol, interval, start * 1000, _PAGE) if row[0] >= start * 1000]
        rows += [[row[0] // 1000, *row[1:6]] for row in page if row[0] <= end * 1000]
        start = page[-1][0] // 1000 + length if page else start + _PAGE * length  # none before it was listed
    return {"rows": rows, "currency": client.markets[symbol]["quote"]}


def directory(exchange: str) -> list[list[str]]:
    """Symbol, name and kind of each spot pair."""
    markets = _client(exchange).markets.values()
    return [[market["symbol"], "", "crypto"] for market in markets if market["spot"] and market["active"] is not False]


def _client(exchange: str) -> Any:
    with _connecting:
        return _connected(exchange, int(time.time() // 86_400))


@cache
def _connected(exchange: str, _day: int) -> Any:
    if exchange not in ccxt.exchanges:
        raise BadInput(f'ccxt has no exchange "{exchange}"{did_you_mean(exchange, ccxt.exchanges)}')
    client = getattr(ccxt, exchange)({"requests_trust_env": True})
    client.has["fetchCurrencies"] = False
    client.load_markets()
    return client
