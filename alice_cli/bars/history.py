"""The bars of any symbol, as they could be known at a time. All research reads prices through here."""

from dataclasses import replace
from datetime import datetime

from alice_cli.bars import periods
from alice_cli.bars.imports import Imports
from alice_cli.bars.intervals import Interval
from alice_cli.bars.series import Bars
from gateway.api import Clock, Service
from gateway.api.errors import NoData, UnknownSymbol
from gateway.api.symbols import spelled


class History(Service):
    def __init__(self, clock: Clock, imports: Imports) -> None:
        self._clock, self._imports = clock, imports

    def bars(
        self,
        symbol: str,
        interval: Interval = "1d",
        *,
        start: datetime | None = None,
        as_of: datetime | None = None,
        count: int | None = None,
        forming: bool = False,
        source: str | None = None,
    ) -> Bars:
        """Those from `start` that had closed by `as_of`, or the newest `count` of them, which may be fewer.

        With neither `start` nor `count`, an imported symbol gives all that it has, and a remote one a usual span.
        """
        symbol, now = spelled(symbol), self._clock.now()
        if not self._imports.intervals(symbol):
            raise UnknownSymbol(f"{symbol} was not imported", "see: alice market import --help")
        bars = self._imports.series(symbol, interval)
        if bars.interval != interval:
            bars = replace(bars, interval=interval, columns=periods.added_up(bars.columns, interval))
        until = min(as_of or now, now)
        last = int(bars.columns.end.searchsorted(int(until.timestamp()), "right"))
        first = int(bars.columns.time.searchsorted(int(start.timestamp()))) if start else 0
        bars = bars.rows(slice(max(first, last - count) if count else first, last))
        if not len(bars):
            raise NoData(f"{symbol} has no {interval} bar that had closed by {until:%Y-%m-%d %H:%M} UTC")
        return bars
