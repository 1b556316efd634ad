"""Warm analysis calls over bare Python, and backtests beside backtesting.py, which must make the same trades.

Theirs is timed as `Backtest.run`, with its imports done and its bars loaded. Ours is timed in this process too, from
flags to JSON, and again as a call of the binary, which adds the start of Python to our side alone.
"""

import statistics
import time
import warnings

import numpy as np
import pandas as pd
import talib
from backtesting import Backtest, Strategy, backtesting

from benchmarks.harness import Figure, scratch
from benchmarks.heavy import bars
from tests.support.desk import InProcess

CASH, FEE_PERCENT = 10**9, 0.001


class Crossing(Strategy):
    bracket = 0  # the distance to the stop, as a fraction; the target is twice as far

    def init(self):
        self.fast, self.slow = (self.I(talib.SMA, self.data.Close, period) for period in (10, 30))
        self.opens = np.array(self.data.Open)

    def next(self):
        if self.position:
            if self.fast[-1] < self.slow[-1]:
                self.position.close()
        elif self.fast[-1] > self.slow[-1] and self.fast[-2] <= self.slow[-2] and len(self.data) < len(self.opens):
            fill = self.opens[len(self.data)]  # it takes stops as prices, and ours are distances from the fill
            self.buy(**({"sl": fill * (1 - self.bracket), "tp": fill * (1 + 2 * self.bracket)} if self.bracket else {}))


def theirs(columns, bracket, runs):
    """Its closed trades, and its median time."""
    backtesting._tqdm = lambda steps, **_: steps
    prices = {name.title(): getattr(columns, name) for name in ("open", "high", "low", "close")}
    frame = pd.DataFrame(prices, index=pd.to_datetime(columns.time, unit="s"))
    test = Backtest(frame, Crossing, cash=CASH, commission=FEE_PERCENT / 100)
    with warnings.catch_warnings(action="ignore"):
        result, seconds = timed(runs, test.run, bracket=bracket)
    return result._trades, seconds


def timed(runs, function, *arguments, **named):
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = function(*arguments, **named)
        seconds.append(time.perf_counter() - start)
    return result, statistics.median(seconds)


def assert_same(ours, wanted):
    ours = pd.DataFrame(trade for trade in ours if trade["reason"] != "open")
    assert len(ours) == len(wanted) > 0, f"{len(ours)} trades, and backtesting.py has {len(wanted)}"
    for mine, other in (("entry_time", "EntryTime"), ("exit_time", "ExitTime")):
        assert (pd.to_datetime(ours[mine], utc=True).dt.tz_localize(None) == wanted[other]).all(), mine
    for mine, other in (("entry_price", "EntryPrice"), ("exit_price", "ExitPrice")):
        np.testing.assert_allclose(ours[mine].astype(float), wanted[other], rtol=1e-10, err_msg=mine)
    np.testing.assert_allclose(ours["qty"].astype(float), wanted["Size"], rtol=1e-5)


def backtests(bench, symbol, interval, columns, bracket, runs):
    alice = InProcess(bench.home)
    line = (
        f"alice analysis backtest --symbol {symbol} --interval {interval} --cash {CASH} --lot 1"
        f" --fee-percent {FEE_PERCENT} --entry 'crossover(sma(close, 10), sma(close, 30))'"
        " --exit 'sma(close, 10) < sma(close, 30)'"
    )
    stops = f" --stop-percent {bracket * 100:g} --target-percent {bracket * 200:g}"
    for name, whole, distance in (("signals", line, 0), ("stop and target", line + stops, bracket)):
        wanted, their_seconds = theirs(columns, distance, runs)
        assert_same(bench.call(f"{whole} --limit 1000000")["trades"], wanted)
        what = f"{len(columns.time):,} bars, {name}, the same {len(wanted):,} trades: backtesting.py's run over"
        yield Figure(f"{what} ours", their_seconds / timed(9, alice, whole)[1], 5, at_least=True)
        yield Figure(f"{what} a call of the binary", their_seconds / timed(9, bench.call, whole)[1])
    alice.close()


def measure():
    with scratch() as bench:
        daily, minutes = bars.fill(bench.home, "DAILY", 5000, "1d", 0.01), bars.fill(bench.home)
        for what, line, target in (
            ("think calc", "think calc --expression '100000 * 0.01 / (187.40 - 181.25)'", 1.5),
            ("RSI, 5,000 bars", """analysis quant --script 'rsi(bars("DAILY").close, 14)[-1]'""", 2),
            ("RSI, 1,000,000 bars", """analysis quant --script 'rsi(bars("HEAVY", "1m").close, 14)[-1]'""", 2),
            ("snapshot", "analysis snapshot --symbol DAILY", 2),
            ("chart as text", "analysis chart --symbol DAILY --script 'sma(close, 50)'", 2),
        ):
            yield Figure(what, bench.ratio(f"alice {line}"), target)
        yield Figure("gateway, with indicators loaded", bench.gateway_megabytes(), 200, " MB")
        yield from backtests(bench, "DAILY", "1d", daily, bracket=0.03, runs=9)
        yield from backtests(bench, "HEAVY", "1m", minutes, bracket=0.003, runs=1)
        yield Figure("gateway, after listing the trades of 1,000,000 bars", bench.gateway_megabytes(), 200, " MB")
