"""Yahoo and Coinbase on the `web` fixture, with prices that a test sets. Answers follow the recorded ones."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

from tests.support.web import Reply

YAHOO = "https://query1.finance.yahoo.com"
COINBASE = "https://api.exchange.coinbase.com"
_ZONES = {"L": "Europe/London", "HK": "Asia/Hong_Kong"}


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def candles(first, step, closes):
    """Rows of time, open, high, low and close. A plain number is a bar with no range."""
    spread = (each if isinstance(each, tuple) else (each,) * 4 for each in closes)
    return [(int((at(first) + place * timedelta(**step)).timestamp()), *four) for place, four in enumerate(spread)]


class Yahoo:
    """Symbols are in Yahoo's spelling. A bar is served from the moment it begins, as a forming one is."""

    volume = 1000

    def __init__(self, web, clock):
        self.clock, self.quoted, self.bars, self.events = clock, {}, defaultdict(list), defaultdict(dict)
        web.serve(f"{YAHOO}/v7/finance/quote", self._quotes)
        web.serve(f"{YAHOO}/v8/finance/chart/*", self._chart)

    def quote(self, symbol, price, bid=None, ask=None, currency="USD", time=None, kind="EQUITY"):
        row = {"symbol": symbol, "regularMarketPrice": price, "bid": bid, "ask": ask, "currency": currency}
        self.quoted[symbol] = {**row, "quoteType": kind, "regularMarketTime": time and int(at(time).timestamp())}

    def days(self, symbol, first, closes):
        """A bar for each weekday, opening at 14:30 UTC."""
        days = (at(f"{first}T14:30") + timedelta(days=count) for count in range(2 * len(closes) + 3))
        starts = (int(day.timestamp()) for day in days if day.weekday() < 5)
        self.bars[symbol, "1d"] = [(start, *[close] * 4) for start, close in zip(starts, closes, strict=False)]

    def split(self, symbol, day, ratio):
        time = int(at(f"{day}T14:30").timestamp())
        self.events[symbol]["splits"] = {time: {"date": time, "numerator": ratio, "denominator": 1}}

    def dividend(self, symbol, day, amount):
        time = int(at(f"{day}T14:30").timestamp())
        self.events[symbol]["dividends"] = {time: {"date": time, "amount": amount}}

    def _quotes(self, asked):
        now = int(self.clock.time.timestamp())
        rows = [self.quoted[symbol] for symbol in asked.query["symbols"].split(",") if symbol in self.quoted]
        rows = [{**row, "regularMarketTime": row["regularMarketTime"] or now} for row in rows]
        return {"quoteResponse": {"result": rows, "error": None}}

    def _chart(self, asked):
        symbol, now = asked.place.rpartition("/")[2], int(self.clock.time.timestamp())
        if symbol not in self.quoted and not any(known == symbol and rows for (known, _), rows in self.bars.items()):
            error = {"code": "Not Found", "description": "No data found, symbol may be delisted"}
            return Reply({"chart": {"result": None, "error": error}}, 404)
        first, last = int(asked.query.get("period1", 0)), min(int(asked.query.get("period2", now)), now)
        rows = [row for row in self.bars[symbol, asked.query["interval"]] if first <= row[0] <= last]
        columns = {name: [row[at] for row in rows] for at, name in enumerate(("open", "high", "low", "close"), 1)}
        meta = {
            "currency": self.quoted.get(symbol, {}).get("currency", "USD"),
            "instrumentType": "EQUITY",
            "exchangeTimezoneName": _ZONES.get(symbol.rpartition(".")[2], "America/New_York"),
            "validRanges": ["1d"],
        }
        events = {
            kind: {time: event for time, event in listed.items() if first <= time <= last}
            for kind, listed in self.events[symbol].items()
        }
        result = {
            "meta": meta,
            "indicators": {"quote": [{**columns, "volume": [self.volume] * len(rows)} if rows else {}]},
        }
        result |= {"timestamp": [row[0] for row in rows], "events": {k: v for k, v in events.items() if v}}
        return {"chart": {"result": [result], "error": None}}


class Coinbase:
    """Lists BTC/USD. Asked for an old start, it gives the first page."""

    def __init__(self, web, clock):
        self.clock, self.bars, self.ticker = clock, [], {}
        web.serve(f"{COINBASE}/products", [{"id": "BTC-USD", "status": "online"}])
        web.serve(f"{COINBASE}/products/BTC-USD/ticker", lambda _: {**self.ticker, "time": clock.time.isoformat()})
        web.serve(f"{COINBASE}/products/BTC-USD/candles", self._candles)

    def _candles(self, asked):
        first = datetime.fromisoformat(asked.query["start"]).timestamp()
        page = [row for row in self.bars if first <= row[0] <= self.clock.time.timestamp()][:300]
        return [[time, low, high, open_, close, 1] for time, open_, high, low, close in reversed(page)]
