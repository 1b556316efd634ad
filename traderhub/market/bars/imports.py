"""Putting bars into a folder, and taking them out."""

import shutil

import numpy as np

from gateway.api import BadInput, NotFound, did_you_mean
from gateway.api.errors import NoData
from traderhub.market.bars import adjusting, bar_file, periods
from traderhub.market.bars.bar_file import Label, StoredBars
from traderhub.market.bars.folder import BarFolder, merged
from traderhub.market.bars.intervals import DAY, SECONDS, Adjustment, Interval, divides
from traderhub.market.bars.reader import BarFile
from traderhub.market.bars.series import Columns
from traderhub.market.money import whole_unit


def series(folder: BarFolder, symbol: str, interval: Interval) -> tuple[Interval, StoredBars]:
    """The longest bars that add up to `interval`."""
    held = _held(folder, symbol)
    fitting = [each for each in held if divides(each, interval)]
    if not fitting or not (kept := bar_file.load(folder.file_of(symbol, fitting[-1]))):
        message = f"{symbol} was imported as {' and '.join(held)} bars, which do not make {interval} bars"
        raise NoData(message, "import those too, or name another --source")
    return fitting[-1], kept


def add(
    folder: BarFolder,
    symbol: str,
    bars: BarFile,
    interval: Interval | None = None,
    adjusted: Adjustment | None = None,
    currency: str | None = None,
) -> Interval:
    """These replace any earlier bars over the same stretch of time, and are of the same kind as those."""
    interval = _checked(bars, interval or _interval_of(bars))
    currency, subunits = whole_unit(currency)
    columns = Columns(bars.time, periods.ends(bars.time, interval), *bars.numbers)
    label = Label(adjusted=adjusted or bars.adjusted, currency=currency)
    restated = adjusting.History(columns, label.adjusted, merged(folder.actions(symbol), bars.actions))
    actions = [restated.as_paid(each, subunits) for each in bars.actions]
    columns = columns.repriced(1 / subunits) if subunits > 1 else columns
    with folder.lock:
        if older := bar_file.load(folder.file_of(symbol, interval)):
            whole = columns.replacing(older.columns)
            label = _agreed(symbol, older.label, label) if len(whole.time) > len(columns.time) else label
            columns = whole
        folder.record(symbol, actions)
        bar_file.save(folder.file_of(symbol, interval), label, columns)
    return interval


def remove(folder: BarFolder, symbol: str) -> None:
    """With its splits and dividends."""
    with folder.lock:
        if not folder.actions(symbol):
            _held(folder, symbol)
        shutil.rmtree(folder.folder_of(symbol))


def _held(folder: BarFolder, symbol: str) -> list[Interval]:
    if not (held := folder.intervals(symbol)):
        raise NotFound(
            f"{symbol} was not imported{did_you_mean(symbol, folder.symbols())}", "see: alice market imports"
        )
    return held


def _interval_of(bars: BarFile) -> Interval:
    """The usual gap is used, since a holiday makes a longer one and the end of a session a shorter one."""
    gaps = np.diff(bars.time)
    if bars.is_daily:
        usual = np.median(gaps) if len(gaps) > 1 and gaps.min() > 3 * DAY else DAY
        return "1mo" if 28 * DAY <= usual <= 31 * DAY else "1w" if usual == 7 * DAY else "1d"
    lengths, counts = np.unique(gaps, return_counts=True)
    gap = int(lengths[counts.argmax()]) if len(gaps) else 0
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
