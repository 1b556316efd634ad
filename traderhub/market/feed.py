"""Market data as trading asks for it. Bars need numpy, so they load on first use."""

import csv
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gateway.api import AliceError, Clock, Home, Service, Services, Unavailable
from gateway.storage import files
from traderhub.market.actions import Action
from traderhub.market.bars.intervals import Interval
from traderhub.market.instruments import Instrument, identify
from traderhub.market.quotes import Quote, Quotes
from traderhub.market.sessions import Calendars, Hours

if TYPE_CHECKING:
    from traderhub.market.bars.series import Bars
    from traderhub.market.bars.store import BarStore

MOST_FOUND = 20

_SHORTEST_WITHIN: tuple[tuple[timedelta, Interval], ...] = (
    (timedelta(days=6), "1m"),
    (timedelta(days=55), "5m"),
    (timedelta.max, "1h"),
)


class Listed(NamedTuple):
    symbol: str
    name: str | None
    kind: str
    currency: str


class Feed(Service):
    def __init__(self, services: Services, clock: Clock, quotes: Quotes, calendars: Calendars) -> None:
        self._services, self._clock, self._quotes, self._calendars = services, clock, quotes, calendars

    def quotes(self, symbols: Iterable[str]) -> dict[str, Quote | AliceError]:
        return self._quotes.many(symbols)

    def rate(self, base: str, into: str) -> Quote:
        return self._quotes.rate(base, into)

    def daily(self, symbol: str, first: date, last: date) -> "Bars":
        start, end = datetime.combine(first, time(), UTC), datetime.combine(last, time.max, UTC)
        return self._history().bars(symbol, start=start, as_of=end)

    def bars_since(self, symbol: str, start: datetime) -> "Bars":
        age = self._clock.now() - start
        interval = next(interval for within, interval in _SHORTEST_WITHIN if age <= within)
        return self._history().bars(symbol, interval, start=start, imported=False)

    def actions_since(self, symbol: str, day: date) -> list[Action]:
        from traderhub.market.bars.remote import RemoteBars

        return self._services.get(RemoteBars).actions_since(identify(symbol), day)

    def hours(self, symbol: str) -> Hours:
        instrument = identify(symbol)
        if hours := instrument.hours(self._calendars, self._clock.now()):
            return hours
        hint = (
            "upgrade the exchange-calendars package" if instrument.exchange else "use its listing on a larger exchange"
        )
        raise Unavailable(f"the hours and holidays of {instrument.symbol} are not known", hint, code="no-calendar")

    def well_known(self, symbol: str) -> Instrument | None:
        """If it is on the list that ships with Alice, which says which symbols are funds."""
        path = self._services.get(Home).overridable("symbols.csv")
        kind = _kinds(path, files.fingerprint(path)).get(symbol)
        return identify(symbol).but(asset_class="etf") if kind == "etf" else identify(symbol) if kind else None

    def search(self, query: str) -> list[Listed | Quote]:
        """The currency of a listing outside the US is known only from its quote."""
        from traderhub.market.catalog import Catalog

        candidates = self._services.get(Catalog).search(query, imported=False).candidates
        found = [entry for entry, match in candidates if match != "near"][:MOST_FOUND]
        abroad = self.quotes(entry.symbol for entry in found if identify(entry.symbol).market == "world")
        listed = (
            abroad.get(symbol) or Listed(symbol, name or None, kind, symbol.partition("/")[2] or "USD")
            for symbol, name, kind, *_ in found
        )
        return [each for each in listed if not isinstance(each, AliceError)]

    def _history(self) -> "BarStore":
        from traderhub.market.bars.store import BarStore

        return self._services.get(BarStore)


@lru_cache(maxsize=2)
def _kinds(path: Path, _fingerprint: object) -> dict[str, str]:
    return {row[0]: row[2] for row in csv.reader(path.read_text("utf-8-sig").splitlines()) if len(row) > 2}
