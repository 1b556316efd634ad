"""Bars for a test to study, and scripts run on them."""

import shlex
from datetime import date, datetime, timedelta

import numpy as np

from gateway.api.values import parse_moment
from tests.support.desk import InProcess
from traderhub.market.bars.folder import Imports
from traderhub.market.bars.imports import add, remove
from traderhub.market.bars.reader import BarFile
from traderhub.market.bars.series import Bar

FIRST_DAY = date(2024, 1, 1)


def day(number):
    return FIRST_DAY + timedelta(days=number)


def random_walk(count, seed):
    """Rows of open, high, low, close and volume."""
    random = np.random.default_rng(seed)
    opens, closes = (100 * np.exp(random.normal(0, 0.012, 2 * count).cumsum())).reshape(-1, 2).T
    highs = np.maximum(opens, closes) * random.uniform(1, 1.01, count)
    lows = np.minimum(opens, closes) * random.uniform(0.99, 1, count)
    return np.column_stack([opens, highs, lows, closes, random.integers(1000, 9000, count)]).tolist()


class Lab(InProcess):
    def keep(self, symbol, rows, times=None, interval="1d", adjusted="unknown"):
        """A row is a close, or open, high, low and close, with or without a volume. Days run from FIRST_DAY."""
        imports = self.services.get(Imports)
        if imports.intervals(symbol):
            remove(imports, symbol)
        rows = [[row] * 4 if isinstance(row, int | float) else row for row in rows]
        times = times or [day(number) for number in range(len(rows))]
        bars = [Bar(time, *[*row, None][:5]) for time, row in zip(times, rows, strict=True)]
        add(imports, symbol, _as_file(bars), interval, adjusted, None)

    def quant(self, script, flags="", code=0):
        return self(f"alice analysis quant --script={shlex.quote(script)} {flags}", code=code)

    def value(self, script, flags=""):
        return self.quant(script, flags)["value"]

    def values(self, script):
        """A series, oldest first, from its first value."""
        return [row["value"] for row in reversed(self.quant(script, "--limit 100000")["series"])]

    def mistake(self, script, flags=""):
        return self.quant(script, flags, code=2)["error"]

    def backtest(self, rows, entry, flags="", code=0):
        self.keep("T", rows)
        return self(f"alice analysis backtest --symbol T --entry {shlex.quote(entry)} {flags}", code=code)


def _as_file(bars):
    times = np.array([parse_moment(bar.time.isoformat()).timestamp() for bar in bars], np.int64)
    return BarFile(times, np.array([bar[1:] for bar in bars], float).T, not isinstance(bars[0].time, datetime))
