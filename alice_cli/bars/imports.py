"""The bars that the owner imported: `market/<symbol>/<interval>.bars`."""

import os
import shutil
import threading
from collections.abc import Sequence
from datetime import UTC, datetime, time
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from alice_cli.bars import periods, shelf
from alice_cli.bars.intervals import DAY, SECONDS, Adjustment, Interval, divides
from alice_cli.bars.reader import Bar
from alice_cli.bars.series import Bars, Columns, Times
from gateway.api import BadInput, Home, NotFound, Service, did_you_mean

SOURCE = "imported"


class Imports(Service):
    def __init__(self, home: Home) -> None:
        self._folder, self._lock = home / "market", threading.Lock()

    def symbols(self) -> list[str]:
        return sorted({unquote(path.parent.name) for path in self._folder.glob("*/*.bars")})

    def intervals(self, symbol: str) -> list[Interval]:
        """Shortest first. None if the symbol was never imported."""
        try:
            names = os.listdir(self._folder_of(symbol))
        except FileNotFoundError:
            return []
        return [interval for interval in SECONDS if f"{interval}.bars" in names]

    def series(self, symbol: str, interval: Interval) -> Bars:
        """The longest imported bars that add up to `interval`."""
        held = self.intervals(symbol)
        fitting = [each for each in held if divides(each, interval)]
        if not fitting or not (kept := shelf.take(self._folder_of(symbol) / f"{fitting[-1]}.bars")):
            message = f"{symbol} was imported as {' and '.join(held) or 'no'} bars, which do not make {interval} bars"
            raise NotFound(message, "import those too, or name another --source", code="no-data")
        return Bars(symbol, fitting[-1], kept.columns, SOURCE, kept.label.adjusted, kept.label.currency)

    def add(
        self, symbol: str, bars: Sequence[Bar], interval: Interval | None, adjusted: Adjustment, currency: str | None
    ) -> Bars:
        """These replace any earlier bars over the same stretch of time. Returns the new ones alone."""
        stamps = (
            bar.time if isinstance(bar.time, datetime) else datetime.combine(bar.time, time(), UTC) for bar in bars
        )
        times = np.array([stamp.timestamp() for stamp in stamps], np.int64)
        interval = interval or _interval_of(times)
        prices = np.array([bar[1:] for bar in bars], np.float64).T
        columns = Columns(times, periods.ends(times, interval), *prices)
        with self._lock:
            path = self._folder_of(symbol) / f"{interval}.bars"
            older = shelf.take(path)
            whole = columns.replacing(older.columns) if older else columns
            shelf.shelve(path, shelf.Label(adjusted=adjusted, currency=currency), whole)
        return Bars(symbol, interval, columns, SOURCE, adjusted, currency)

    def remove(self, symbol: str) -> None:
        with self._lock:
            if not self.intervals(symbol):
                message = f"{symbol} was not imported{did_you_mean(symbol, self.symbols())}"
                raise NotFound(message, "see: alice market imports")
            shutil.rmtree(self._folder_of(symbol))

    def _folder_of(self, symbol: str) -> Path:
        return self._folder / quote(symbol, safe="")


def _interval_of(times: Times) -> Interval:
    gap = int(np.diff(times).min()) if len(times) > 1 else DAY
    if gap >= DAY:
        usual = np.median(np.diff(times)) if len(times) > 2 else DAY
        return "1mo" if usual >= 28 * DAY else "1w" if usual >= 7 * DAY else "1d"
    if found := next((interval for interval, seconds in SECONDS.items() if seconds == gap), None):
        return found
    raise BadInput(f"the nearest two bars are {gap} s apart, which is no interval", "say which it is with --interval")
