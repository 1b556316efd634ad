"""Exchange rates by date: from an imported pair, or else the ECB's daily rates, or else a source's closes."""

import contextlib
from bisect import bisect_right
from collections.abc import Mapping
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from gateway.api import AliceError, Clock, Service, Unavailable
from gateway.fetching.fetcher import Fetcher, openbb
from traderhub.market.bars.folder import Imports
from traderhub.market.feed import Feed
from traderhub.market.instruments import CURRENCIES

HOLDS_FOR = timedelta(days=7)  # through a weekend and holidays
_ECB = "openbb_ecb.models.currency_historical:ECBCurrencyHistoricalFetcher"


class DailyRates:
    """What one unit of a currency was worth in another, and who says so."""

    def __init__(self, pair: str, source: str, by_day: Mapping[date, Decimal]) -> None:
        self._pair, self.source, self._by_day, self._days = pair, source, by_day, sorted(by_day)

    def on(self, day: date) -> Decimal:
        place = bisect_right(self._days, day)
        if not place or day - self._days[place - 1] > HOLDS_FOR:
            raise _no_rate(self._pair, day, f"{self.source} has none")
        return self._by_day[self._days[place - 1]]


class Rates(Service):
    """A rate that cannot be had is an error, and never 1."""

    def __init__(self, clock: Clock, feed: Feed, imports: Imports, fetcher: Fetcher) -> None:
        self._clock, self._feed, self._imports, self._fetcher = clock, feed, imports, fetcher

    def now(self, base: str, into: str) -> Decimal:
        """The market's quote, or where there is none the latest daily rate."""
        today = self._clock.now().date()
        try:
            return self._feed.rate(base, into).price
        except AliceError as error:
            with contextlib.suppress(AliceError):
                return self.daily(base, into, today, today).on(today)
            raise _no_rate(f"{base}/{into}", today, error.message) from None

    def daily(self, base: str, into: str, first: date, last: date) -> DailyRates:
        """From the first source that has both days."""
        causes = []
        for read in (self._imported, self._reference, self._closes):
            try:
                if found := read(base, into, first - HOLDS_FOR, last):
                    found.on(first)
                    found.on(last)
                    return found
            except AliceError as error:
                causes.append(error)
        if causes and causes[0].code == "no-rate":
            raise causes[0]
        raise _no_rate(f"{base}/{into}", first, "; ".join(each.message for each in causes))

    def _imported(self, base: str, into: str, first: date, last: date) -> DailyRates | None:
        if self._imports.intervals(f"{base}/{into}"):
            return self._closes(base, into, first, last)
        return self._closes(base, into, first, last, turned=True) if self._imports.intervals(f"{into}/{base}") else None

    def _reference(self, base: str, into: str, first: date, last: date) -> DailyRates | None:
        """Whole years are asked for, so that requests repeat."""
        if base not in CURRENCIES or into not in CURRENCIES:
            return None
        years = {"start_date": f"{first.year}-01-01", "end_date": f"{last.year}-12-31"}
        lifetime = timedelta(hours=1) if last.year >= self._clock.now().year else timedelta(days=30)
        request = openbb("ecb", _ECB, {"symbol": base + into, "use_cache": False, **years}, lifetime, digest=_by_day)
        rates: dict[str, str] = self._fetcher.get(request).value
        return DailyRates(
            f"{base}/{into}", "the ECB", {date.fromisoformat(day): Decimal(rate) for day, rate in rates.items()}
        )

    def _closes(self, base: str, into: str, first: date, last: date, *, turned: bool = False) -> DailyRates:
        turned = turned or (base in CURRENCIES and into not in CURRENCIES)  # a coin is named first
        bars = self._feed.daily(f"{into}/{base}" if turned else f"{base}/{into}", first, last)
        closes = {bar.time: Decimal(f"{1 / bar.close:.12g}") if turned else bar.close for bar in bars if bar.close > 0}
        return DailyRates(f"{base}/{into}", f"the {bars.source} pair", closes)


def _by_day(rows: list[dict[str, Any]]) -> dict[str, str]:
    return {str(row["date"])[:10]: f"{row['close']:.10g}" for row in rows}


def _no_rate(pair: str, day: date, cause: str) -> Unavailable:
    base, into = pair.split("/")
    hint = f"import the pair: alice market import --symbol {pair} --file FILE"
    return Unavailable(f"there is no rate from {base} to {into} on {day} ({cause})", hint, code="no-rate")
