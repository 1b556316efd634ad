"""Which US sectors lead the market and which lag it."""

from bisect import bisect_right
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from gateway.api import AliceError, Service, Services
from gateway.api.errors import NoData
from gateway.formats.charts import sparkline
from traderhub.boards.parts import Parts
from traderhub.boards.views import Board, Sector
from traderhub.hub import Table
from traderhub.sources.mapping.series import TREND_WIDTH

BENCHMARK = "SPY"
SECTORS = {
    "XLK": "technology", "XLC": "communication", "XLY": "discretionary", "XLP": "staples", "XLE": "energy",
    "XLF": "financials", "XLV": "health care", "XLI": "industrials", "XLB": "materials", "XLRE": "real estate",
    "XLU": "utilities",
}  # fmt: skip
SPANS = {
    "1d": relativedelta(days=1),
    "1w": relativedelta(weeks=1),
    "1m": relativedelta(months=1),
    "3m": relativedelta(months=3),
    "6m": relativedelta(months=6),
}
SESSIONS = 140  # six months, and some to spare
_EPOCH, _DAY = date(1970, 1, 1), 86_400


class Closes(NamedTuple):
    """Daily, oldest first. `days` are the seconds from 1970 to each one's midnight UTC."""

    days: list[int]
    prices: list[float]
    source: str
    as_of: datetime
    adjusted: str
    stale_reason: str | None
    warnings: tuple[str, ...]


class Rotation(Service):
    """The eleven US sector ETFs against SPY, from a day to six months."""

    def __init__(self, services: Services) -> None:
        self._services, self._pool = services, ThreadPoolExecutor(len(SECTORS) + 1, "rotation")

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def board(self, as_of: datetime | None) -> Board:
        symbols = [BENCHMARK, *SECTORS]
        outcomes = dict(zip(symbols, self._pool.map(lambda symbol: self._closes(symbol, as_of), symbols), strict=True))
        if isinstance(market := outcomes[BENCHMARK], AliceError):
            raise market
        starts, last = _starts(market), _EPOCH + timedelta(seconds=market.days[-1])
        benchmark = dict(zip(market.days, market.prices, strict=True))
        bar = _returns(benchmark, starts, market.days[-1])
        parts, rows = Parts({}), []
        for symbol, closes in outcomes.items():
            if isinstance(closes, AliceError) or market.days[-1] not in closes.days:
                parts.fail(
                    symbol, closes if isinstance(closes, AliceError) else NoData(f"{symbol} has no close on {last}")
                )
                continue
            parts.tables[symbol] = Table({}, closes.source, market.as_of, closes.stale_reason)
            prices = dict(zip(closes.days, closes.prices, strict=True))
            returns = _returns(prices, starts, market.days[-1])
            row = {f"return_{span}_percent": f"{returns[span]:.2f}" if span in returns else None for span in SPANS}
            if symbol != BENCHMARK:
                row |= {f"excess_{span}": f"{percent - bar[span]:.2f}" for span, percent in returns.items()}
                days = market.days[:: -max(len(market.days) // TREND_WIDTH, 1)][TREND_WIDTH - 1 :: -1]
                row["trend"] = sparkline([prices[day] / benchmark[day] for day in days if day in prices], TREND_WIDTH)
                rows.append(Sector.model_validate({"symbol": symbol, "sector": SECTORS[symbol], **row}))
            for warning in closes.warnings:
                parts.note(f"{symbol}: {warning}.")
            if closes.adjusted != market.adjusted:
                parts.note(f"{symbol} is not adjusted for splits and dividends as {BENCHMARK} is.")
        own = ", ".join(f"{span} {percent:+.2f}%" for span, percent in bar.items())
        parts.note(
            f"Percentage points of price return above {BENCHMARK}'s, to the close of {last}. {BENCHMARK}: {own}."
        )
        return parts.board(
            "rotation", rows=sorted(rows, key=lambda row: (row.excess_1m is None, -(row.excess_1m or 0)))
        )

    def _closes(self, symbol: str, as_of: datetime | None) -> Closes | AliceError:
        from traderhub.market.bars.store import BarStore  # numpy, which the other boards do without

        try:
            bars = self._services.get(BarStore).bars(symbol, count=SESSIONS, as_of=as_of)
        except AliceError as error:
            return error
        days, prices = bars.columns.time.tolist(), bars.columns.close.tolist()
        return Closes(days, prices, bars.source, bars.as_of, bars.adjusted, bars.stale_reason, bars.warnings)


def _starts(market: Closes) -> dict[str, int]:
    """For each span that the closes cover, the last session on or before its beginning."""
    last = _EPOCH + timedelta(seconds=market.days[-1])
    places = {name: bisect_right(market.days, (last - span - _EPOCH).days * _DAY) for name, span in SPANS.items()}
    return {name: market.days[place - 1] for name, place in places.items() if place}


def _returns(prices: dict[int, float], starts: dict[str, int], end: int) -> dict[str, float]:
    """In percent, between the very days that the benchmark's are."""
    return {span: (prices[end] / prices[start] - 1) * 100 for span, start in starts.items() if prices.get(start)}
