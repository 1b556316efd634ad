"""Indicators that TA-Lib lacks, or defines in a way that traders would not expect."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from alice_cli.analysis.indicators.indicator import Indicator, Settings
from alice_cli.analysis.indicators.library import indicator, talib
from alice_cli.analysis.script import Mistake
from alice_cli.analysis.values import Series, Value, as_series, expected, field, finite
from traderhub.market.bars.intervals import DAY, SECONDS
from traderhub.market.bars.series import Bars, Floats, Times

_PAUSE = 3 * 3600  # longer than any exchange's lunch
_LONGEST = 100_000  # TA-Lib's limit on a period


def _window(least: int, extra: int = 0) -> Callable[[Settings], int]:
    def warm_up(settings: Settings) -> int:
        period: int = settings["period"]
        if not least <= period <= _LONGEST:
            raise Mistake(f"the period is from {least} to {_LONGEST:,} bars, not {period:,}")
        return period - 1 + extra

    return warm_up


def earlier(values: Floats, period: int) -> Floats:
    return np.concatenate([np.full(period, np.nan), values[: len(values) - period]])


def _returns(values: Floats, period: int) -> Floats:
    return values / earlier(values, period) - 1


def _unless_flat(result: Floats, period: int, *inputs: Floats) -> Floats:
    """TA-Lib gives 0 for a ratio to a spread of 0."""
    for values in inputs:
        result[talib.MAX(values, period) == talib.MIN(values, period)] = np.nan
    return result


def _zscore(values: Floats, period: int) -> Floats:
    return _unless_flat((values - talib.SMA(values, period)) / talib.STDDEV(values, period), period, values)


def _correlation(one: Floats, other: Floats, period: int) -> Floats:
    return _unless_flat(talib.CORREL(one, other, period), period, one, other)


def _beta(asset: Floats, market: Floats, period: int) -> Floats:
    if min(asset.min(), market.min()) <= 0:
        raise Mistake("beta takes prices above 0, and works out their returns itself", "write beta(asset, market, 252)")
    return _unless_flat(talib.BETA(market, asset, period), period, _returns(market, 1))


def _rolling_vwap(high: Floats, low: Floats, close: Floats, volume: Floats, period: int) -> Any:
    return talib.SMA((high + low + close) / 3 * volume, period) / talib.SMA(volume, period)


INDICATORS = [
    Indicator(
        "returns", "The change over a period, as a fraction", ["close"], {"period": 1}, _returns, _window(1, extra=1)
    ),
    Indicator("zscore", "Standard deviations from the mean", ["close"], {"period": 20}, _zscore, _window(2)),
    Indicator(
        "beta",
        "Of one symbol's returns to another's, from prices",
        ["asset", "market"],
        {"period": 252},
        _beta,
        _window(2, extra=1),
    ),
    replace(indicator("max"), name="highest"),
    replace(indicator("min"), name="lowest"),
    replace(indicator("rvol"), name="relative_volume"),
]

_SHIFT = Indicator("shift", "", ["close"], {"period": 1}, earlier, _window(0, extra=1))
_CORRELATION = Indicator("correlation", "", ["x", "y"], {"period": 60}, _correlation, _window(2))
_VWAP = Indicator("vwap", "", ["high", "low", "close", "volume"], {"period": 20}, _rolling_vwap, _window(1))


def shift(x: Value, period: Value = 1.0) -> Series:
    """The value so many bars earlier. There is no way to ask for a later one."""
    series, shifted = as_series(x), as_series(_SHIFT(x, period))
    return shifted.of(shifted.values, is_condition=series.is_condition)


def correlation(x: Value, y: Value, period: Value = 60.0) -> Value:
    """Of two series as they are, or of the returns of two symbols' bars."""
    if isinstance(x, Bars) and isinstance(y, Bars):

        def of_returns(one: Floats, other: Floats, period: int) -> Floats:
            return _correlation(finite(_returns(one, 1)), finite(_returns(other, 1)), period)

        return replace(_CORRELATION, compute=of_returns, warm_up=_window(2, extra=1))(x, y, period)
    return _CORRELATION(x, y, period)


def vwap(bars: Value, period: Value | None = None) -> Value:
    """Volume-weighted average price over a period, or with none since the start of each session."""
    if not isinstance(bars, Bars):
        raise expected("bars", bars)
    if period is not None:
        return _VWAP(bars, period)
    if SECONDS[bars.interval] >= DAY:
        raise Mistake(f"{bars.interval} bars have no sessions to start from", "give a period, as in vwap(b, 20)")
    time, _, _, high, low, close, volume = bars.columns
    first, volume = _session_starts(time, SECONDS[bars.interval]), np.nan_to_num(volume)

    def so_far(values: Floats) -> Any:
        total = values.cumsum()
        return total - np.append(0, total)[first]

    return field(bars, "close").of(finite(so_far((high + low + close) / 3 * volume) / so_far(volume)))


def _session_starts(time: Times, seconds: int) -> Any:
    """For each bar, its session's first: the one after a pause, or in a market with none, after midnight UTC."""
    places = np.arange(len(time))
    after_pause = np.diff(time, prepend=time[0] - 2 * DAY) >= seconds + _PAUSE
    unbroken = time - time[np.maximum.accumulate(places * after_pause)] >= DAY
    unbroken |= ~np.logical_or.accumulate(after_pause & (places > 0))
    new_day = np.diff(time // DAY, prepend=0) != 0
    return np.maximum.accumulate(places * (after_pause | (new_day & unbroken)))
