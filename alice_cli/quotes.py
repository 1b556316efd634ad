"""Quotes for research: live ones, or the last close where a symbol was imported or a past time is asked for."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

from gateway.api import AliceError, Clock, Service
from gateway.fetching.fetcher import AT_ONCE
from traderhub.market.bars.intervals import SECONDS
from traderhub.market.bars.store import BarStore
from traderhub.market.instruments import identify
from traderhub.market.quotes import WITH_HOURS_UNKNOWN, Quote, Quotes
from traderhub.market.sources import IMPORTED


class ResearchQuotes(Service):
    def __init__(self, clock: Clock, quotes: Quotes, history: BarStore) -> None:
        self._clock, self._quotes, self._history = clock, quotes, history

    def quotes(self, symbols: Sequence[str], source: str | None, as_of: datetime | None) -> list[Quote | AliceError]:
        imported = {symbol for symbol in symbols if self._is_imported(symbol, source)}
        remote = [symbol for symbol in symbols if symbol not in imported]
        found = {symbol: self._last_close(symbol, IMPORTED, as_of) for symbol in imported}
        if as_of and remote:
            with ThreadPoolExecutor(AT_ONCE) as pool:
                found.update(
                    zip(remote, pool.map(lambda one: self._last_close(one, source, as_of), remote), strict=True)
                )
        elif remote:
            found.update(self._quotes.many(remote, source))
        return [found[symbol] for symbol in symbols]

    def _is_imported(self, symbol: str, source: str | None) -> bool:
        return bool(self._history.folder_with(identify(symbol).symbol)) if source is None else source == IMPORTED

    def _last_close(self, symbol: str, source: str | None, as_of: datetime | None) -> Quote | AliceError:
        instrument = identify(symbol)
        folder = self._history.folder_with(instrument.symbol) if source == IMPORTED else None
        held = folder.intervals(instrument.symbol) if folder else []
        interval = "1d" if "1d" in held or not held else held[0]
        try:
            bars = self._history.bars(symbol, interval, as_of=as_of, count=2, source=source)
        except AliceError as error:
            return error
        *before, last = bars
        age = min(as_of or self._clock.now(), self._clock.now()) - bars.as_of
        is_old = age > max(WITH_HOURS_UNKNOWN, timedelta(seconds=SECONDS[interval]))
        return Quote(
            symbol=bars.symbol,
            kind=instrument.kind,
            price=last.close,
            previous_close=before[0].close if before and interval == "1d" else None,
            volume=last.volume,
            currency=bars.currency,
            source=bars.source,
            as_of=bars.as_of,
            stale_reason=bars.stale_reason or (f"its last bar is {age.days} days old" if is_old else None),
        )
