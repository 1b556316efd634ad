"""What a script works with: numbers, truths, text, bars, series, lists and dicts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from alice_cli.analysis.script import Mistake
from traderhub.market.bars.intervals import Interval
from traderhub.market.bars.series import Bars, Floats, Times

FIELDS = ("open", "high", "low", "close", "volume")

_KINDS = {float: "a number", bool: "true or false", str: "text", list: "a list", dict: "a dict", Bars: "bars"}


@dataclass(frozen=True, eq=False)
class Series:
    """Oldest first. NaN is a bar with no value. In a condition, 1 is true and 0 is false."""

    time: Times
    values: Floats
    interval: Interval
    is_condition: bool = False

    def __len__(self) -> int:
        return len(self.time)

    def of(self, values: Floats, *, is_condition: bool = False) -> "Series":
        """Other values at the same times."""
        return Series(self.time, values, self.interval, is_condition)

    def rows(self, which: Any) -> "Series":
        return Series(self.time[which], self.values[which], self.interval, self.is_condition)

    def at(self, index: int) -> float | bool:
        if not -len(self) <= index < len(self):
            raise too_few(f"[{index}]", max(-index, index + 1), len(self))
        value = float(self.values[index])
        if math.isnan(value):
            hint = "there are too few bars before it, it divides by zero, or the source gave no volume"
            raise Mistake(f"there is no value at [{index}]", hint, code="no-value")
        return bool(value) if self.is_condition else value

    def on(self, time: Times) -> Floats:
        """The values at other times, with NaN where there is no such bar."""
        if _same(time, self.time):
            return self.values
        places = self.time.searchsorted(time).clip(max=len(self) - 1)
        return np.where(self.time[places] == time, self.values[places], np.nan)


Value = float | bool | str | Series | Bars | list[Any] | dict[str, Any]


def field(bars: Bars, name: str) -> Series:
    return Series(bars.columns.time, getattr(bars.columns, name), bars.interval)


def aligned(series: Sequence[Series]) -> list[Series]:
    """Each cut down to the dates, or times, that all of them have."""
    one_interval(series)
    time = series[0].time
    for other in series[1:]:
        if not _same(time, other.time):
            time = np.intersect1d(time, other.time, assume_unique=True)
    if not len(time):
        raise Mistake("these series have no bar in common", code="too-few-bars")
    return [Series(time, one.on(time), one.interval, one.is_condition) for one in series]


def one_interval(series: Sequence[Series]) -> None:
    """A week's bar carries its Monday's date, so pairing it with that day's bar would show Monday the future."""
    if len(intervals := dict.fromkeys(one.interval for one in series)) > 1:
        raise Mistake(f"{' and '.join(intervals)} bars do not line up", "load both at one interval")


def finite(values: Floats) -> Floats:
    endless = np.isinf(values)
    return np.where(endless, np.nan, values) if endless.any() else values


def kind(value: Value) -> str:
    if isinstance(value, Series):
        return "a condition" if value.is_condition else "a series"
    return _KINDS[type(value)]


def expected(what: str, value: Value) -> Mistake:
    hint = "pick a field, such as .close" if isinstance(value, Bars) else ""
    if isinstance(value, dict):
        hint = f"pick one of its fields: {', '.join(value)}"
    return Mistake(f"expected {what}, and got {kind(value)}", hint)


def as_series(value: Value) -> Series:
    """Bars stand for their closes."""
    if isinstance(value, Bars):
        return field(value, "close")
    if not isinstance(value, Series):
        raise expected("a series", value)
    return value


def as_whole(value: Value, name: str, least: int = -(10**9)) -> int:
    if not isinstance(value, float):
        raise expected(f"a whole number for {name}", value)
    if not value.is_integer() or not least <= value <= 10**9:
        raise Mistake(f"{name} cannot be {value:g}")
    return int(value)


def too_few(what: str, needed: int, held: int) -> Mistake:
    hint = 'use a shorter period, or load more, as in bars("SPY", "1d", 2000)'
    return Mistake(f"too few bars: {what} needs {needed:,}, and has {held:,}", hint, code="too-few-bars")


def _same(one: Times, other: Times) -> bool:
    return one is other or np.array_equal(one, other)
