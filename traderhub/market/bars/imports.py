"""The bars that the owner imported: `market/<symbol>/<interval>.bars`."""

import os
import shutil
import threading
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from gateway.api import BadInput, Home, NotFound, Service, did_you_mean
from gateway.api.errors import NoData
from traderhub.market.bars import bar_file, periods
from traderhub.market.bars.bar_file import Label, StoredBars
from traderhub.market.bars.intervals import DAY, SECONDS, Adjustment, Interval, divides
from traderhub.market.bars.reader import BarFile
from traderhub.market.bars.series import Columns
from traderhub.market.symbols import whole_unit


class Imports(Service):
    """Symbols are in the spelling that `identify` gives."""

    def __init__(self, home: Home) -> None:
        self._folder, self._lock = home / "market", threading.Lock()

    def symbols(self) -> list[str]:
        return sorted(map(unquote, _names_in(self._folder)))

    def intervals(self, symbol: str) -> list[Interval]:
        """Shortest first, and none if the symbol was never imported."""
        names = _names_in(self._folder_of(symbol))
        return [interval for interval in SECONDS if f"{interval}.bars" in names]

    def series(self, symbol: str, interval: Interval) -> tuple[Interval, StoredBars]:
        """The longest imported bars that add up to `interval`."""
        held = self._held(symbol)
        fitting = [each for each in held if divides(each, interval)]
        if not fitting or not (kept := bar_file.load(self._path(symbol, fitting[-1]))):
            message = f"{symbol} was imported as {' and '.join(held)} bars, which do not make {interval} bars"
            raise NoData(message, "import those too, or name another --source")
        return fitting[-1], kept

    def add(
        self, symbol: str, bars: BarFile, interval: Interval | None, adjusted: Adjustment | None, currency: str | None
    ) -> Interval:
        """These replace any earlier bars over the same stretch of time, and are of the same kind as those."""
        interval = _checked(bars, interval or _interval_of(bars))
        currency, subunits = whole_unit(currency)
        columns = Columns(bars.time, periods.ends(bars.time, interval), *bars.numbers)
        columns = columns.repriced(1 / subunits) if subunits > 1 else columns
        label = Label(adjusted=adjusted or "unknown", currency=currency)
        with self._lock:
            if older := bar_file.load(self._path(symbol, interval)):
                whole = columns.replacing(older.columns)
                label = _agreed(symbol, older.label, label) if len(whole.time) > len(columns.time) else label
                columns = whole
            bar_file.save(self._path(symbol, interval), label, columns)
        return interval

    def remove(self, symbol: str) -> None:
        with self._lock:
            self._held(symbol)
            shutil.rmtree(self._folder_of(symbol))

    def _held(self, symbol: str) -> list[Interval]:
        if not (held := self.intervals(symbol)):
            raise NotFound(
                f"{symbol} was not imported{did_you_mean(symbol, self.symbols())}", "see: alice market imports"
            )
        return held

    def _folder_of(self, symbol: str) -> Path:
        return self._folder / quote(symbol, safe="")

    def _path(self, symbol: str, interval: Interval) -> Path:
        return self._folder_of(symbol) / f"{interval}.bars"


def _names_in(folder: Path) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if not name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return []


def _interval_of(bars: BarFile) -> Interval:
    """The usual gap is used, since a holiday makes a longer one and the end of a session a shorter one."""
    gaps = np.diff(bars.time)
    if bars.is_daily:
        usual = np.median(gaps) if len(gaps) > 1 and gaps.min() > 3 * DAY else DAY
        return "1mo" if 28 * DAY <= usual <= 31 * DAY else "1w" if usual == 7 * DAY else "1d"
    lengths, counts = np.unique(gaps, return_counts=True)
    gap = int(lengths[counts.argmax()])
    if found := next((interval for interval, seconds in SECONDS.items() if seconds == gap < DAY), None):
        return found
    raise BadInput(f"most bars are {gap} s apart, which is no interval", "say which it is with --interval")


def _checked(bars: BarFile, interval: Interval) -> Interval:
    if bars.is_daily != (SECONDS[interval] >= DAY):
        apart = "a day or more" if bars.is_daily else "less than a day"
        raise BadInput(f"the bars are {apart} apart, so they are not {interval} bars", "leave out --interval")
    return interval


def _agreed(symbol: str, old: Label, new: Label) -> Label:
    """What a new file does not say is taken to be as before."""
    adjusted = {old.adjusted, new.adjusted} - {"unknown"}
    currency = {old.currency, new.currency} - {None}
    for said in (adjusted, currency):
        if len(said) > 1:
            message = f"the bars of {symbol} would be a mix of {' and '.join(sorted(map(str, said)))}"
            raise BadInput(message, f"first remove the old ones: alice market forget --symbol {symbol}")
    return Label(adjusted=next(iter(adjusted), "unknown"), currency=next(iter(currency), None))
