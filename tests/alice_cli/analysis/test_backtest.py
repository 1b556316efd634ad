import math
import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alice_cli.analysis.backtest.engine import Rules, play
from alice_cli.analysis.backtest.performance import measure
from tests.support.lab import day, random_walk
from traderhub.market.bars.series import Columns

SIGNAL, FILL = [90, 90, 90, 90], [100, 101, 99, 100]  # "close == 90" enters at 100
SWING = [SIGNAL, [100, 110, 100, 110], [105, 105, 88, 88], [95, 121, 95, 121], [120, 125, 120, 125]]


def fills(result):
    return [(trade["entry_price"], trade["exit_price"], trade["reason"]) for trade in result["trades"]]


def test_signals_fill_at_the_next_open_and_are_measured_beside_holding(lab):
    result = lab.backtest(SWING, "close == 90", "--exit 'close > 120' --cash 1000")
    (trade,), strategy = result["trades"], result["strategy"]
    returns = [0.1, -0.2, 121 / 88 - 1, 120 / 121 - 1]

    assert (trade["entry_time"], trade["exit_time"], trade["pnl"]) == (str(day(1)), str(day(4)), "200.00")
    assert fills(result) == [("100", "120", "signal")]
    assert (strategy["return_percent"], strategy["max_drawdown_percent"]) == ("20.00", "20.00")
    assert (strategy["win_percent"], strategy["exposure_percent"], strategy["yearly_percent"]) == (
        "100.00",
        "75.00",
        None,
    )
    assert strategy["sharpe"] == round(statistics.mean(returns) / statistics.stdev(returns) * math.sqrt(365.25), 2)
    assert result["buy_and_hold"]["return_percent"] == "25.00"
    assert "No fee" in result["note"]


def test_costs_are_paid_on_both_fills_and_by_the_holder_too(lab):
    costs = "--cash 1000 --lot 1 --fee 2 --fee-percent 1 --slippage-percent 1"
    result = lab.backtest(SWING, "close == 90", f"--exit 'close > 120' {costs}")

    assert fills(result) == [("101", "118.8", "signal")]
    assert (result["trades"][0]["qty"], result["strategy"]["fees"]) == ("9", "23.78")  # 4 + 1% of 909 and of 1069.20
    assert result["strategy"]["equity"] == "1136.42"
    assert result["buy_and_hold"]["equity"] == "1204.91"


@pytest.mark.parametrize(
    ("flags", "later", "wanted"),
    [
        ("--stop-percent 5", [[99, 99, 94, 96]], ("95", "stop")),
        ("--stop-percent 5", [[80, 85, 79, 84]], ("80", "stop")),
        ("--stop-percent 0.5", [], ("99.5", "stop")),
        ("--target-percent 10", [[105, 112, 104, 106]], ("110", "target")),
        ("--stop-percent 5 --target-percent 10", [[100, 115, 91, 100]], ("95", "stop")),
        ("--stop-percent 5 --target-percent 10", [[112, 115, 91, 100]], ("112", "target")),
        ("--trail-percent 10", [[100, 120, 100, 118], [115, 116, 100, 101]], ("108", "trail")),
        ("--hold 2", [[101] * 4, [102] * 4, [103] * 4], ("102", "time")),
        ("", [[101, 108, 101, 107]], ("107", "open")),
        ("--side short --stop-percent 5", [[101, 106, 100, 102]], ("105", "stop")),
        ("--side short --target-percent 5", [[99, 99, 91, 92]], ("95", "target")),
        ("--side short --trail-percent 10", [[95, 95, 80, 81], [82, 89, 82, 85]], ("88", "trail")),
        ("--side short", [[150, 300, 150, 250], SIGNAL, FILL], ("200", "ruin")),
    ],
)
def test_how_a_trade_ends(lab, flags, later, wanted):
    assert fills(lab.backtest([SIGNAL, FILL, *later], "close == 90", flags)) == [("100", *wanted)]


def test_a_signal_on_the_last_bar_makes_no_trade(lab):
    result = lab.backtest([FILL, FILL, SIGNAL], "close == 90")

    assert (result["trade_count"], result["strategy"]["return_percent"], result["strategy"]["sharpe"]) == (
        0,
        "0.00",
        None,
    )


def test_an_entry_that_the_cash_cannot_pay_for_is_reported(lab):
    assert "1 entries were skipped" in lab.backtest(SWING, "close == 90", "--cash 50 --lot 1")["note"]


def test_an_index_counts_back_from_the_bar_being_judged(lab):
    rows = random_walk(100, seed=7)
    indexed = lab.backtest(rows, "close[-1] > high[-2]", "--hold 3")

    assert indexed["trade_count"] > 5
    assert indexed == lab.backtest(rows, "close > shift(high, 1)", "--hold 3")


@pytest.mark.parametrize(
    "entry",
    [
        "close < max(close)",
        "close < mean(x=b)",
        "close < close[3]",
        "close < sma(close[-2:], 1)",
        "len(close) > 3",
        "any(close > 100)",
        "bars('T', '1d', 2).close > 0",
    ],
)
def test_a_rule_that_would_see_later_bars_is_refused(lab, entry):
    assert lab.backtest(SWING, entry, code=2)["error"]["code"] == "look-ahead"


def test_a_weeks_bar_cannot_be_read_on_its_monday(lab):
    error = lab.backtest(random_walk(50, seed=1), "returns(bars('T', '1w')) > 0", code=2)["error"]

    assert "1d and 1w bars do not line up" in error["message"]


def test_both_sides_start_once_the_rule_can_be_judged(lab):
    rows = random_walk(100, seed=7)

    assert lab.backtest(rows, "close > sma(close, 20)")["start"] == str(day(19))
    assert lab.backtest(rows, "close > sma(close, 20)", f"--since {day(25)}")["start"] == str(day(25))
    assert lab.backtest(rows, "true", f"--since {day(100)}", code=2)["error"]["code"] == "too-few-bars"


def test_a_gap_that_may_be_a_split_is_named_unless_the_bars_are_adjusted(lab):
    assert f"from 400 to 100 on {day(2)}; if that is a split" in lab.backtest([400, 400, 100], "true")["warning"]
    lab.keep("T", [400, 400, 100], adjusted="splits")
    assert lab("alice analysis snapshot --symbol T")["warning"] is None


def bar_by_bar(rows, entries, exits, rules):
    """The same rules, the slow and obvious way. Returns each trade's bars and exit price, and equity at each close."""
    trades, curve, cash, size, sign = [], [], rules.cash, 0, rules.direction
    for bar, (opening, high, low, close, _) in enumerate(rows):
        leaving = None
        if size and (exits[bar - 1] or bar - trades[-1][0] == rules.hold):
            leaving = opening
        elif bar and not size and entries[bar - 1] and cash > 0:
            paid = peak = opening
            size = sign * cash / paid / (1 + rules.fee_rate)
            cash -= size * paid + abs(size) * paid * rules.fee_rate
            trades.append([bar, len(rows) - 1, rows[-1][3]])
        if size and leaving is None:
            better, worse = (max, min) if sign > 0 else (min, max)
            stops = [paid * (1 - sign * (rules.stop or 1)), *[peak * (1 - sign * rules.trail)] * bool(rules.trail)]
            stop, target = better(stops), paid * (1 + sign * (rules.target or 1e9))
            if sign * opening >= sign * target:
                leaving = opening
            elif sign * worse(high, low) <= sign * stop:
                leaving = worse(opening, stop)
            elif sign * better(high, low) >= sign * target:
                leaving = target
            peak = better(peak, high, low)
        if leaving is not None:
            cash, size = cash + size * leaving - abs(size) * leaving * rules.fee_rate, 0
            trades[-1][1:] = bar, leaving
        curve.append(cash + size * close)
    return trades, curve


rates = st.sampled_from([0, 0.01, 0.05, 0.3])


@settings(max_examples=150)
@given(
    seed=st.integers(0, 1000),
    rarity=st.sampled_from([2, 20, 1000]),
    rules=st.builds(
        Rules,
        cash=st.just(1000.0),
        direction=st.sampled_from([1, -1]),
        stop=rates,
        target=rates,
        trail=rates,
        hold=st.none() | st.integers(1, 9),
        fee_rate=st.sampled_from([0, 0.001]),
    ),
)
def test_jumping_between_trades_gives_what_stepping_through_bars_does(seed, rarity, rules):
    rows, dice, times = random_walk(400, seed), np.random.default_rng(seed), np.arange(400)
    entries, exits = dice.random(400) < 0.2, dice.random(400) < 1 / rarity
    bars = Columns(times, times + 1, *np.array(rows).T.copy())
    wanted, curve = bar_by_bar(rows, entries, exits, rules)

    trades, _ = play(bars, entries, exits, rules)

    np.testing.assert_allclose(np.transpose([trades.entry_bar, trades.exit_bar, trades.exit_price]), wanted)
    np.testing.assert_allclose(measure(bars, trades, rules.cash).equity, curve, atol=1e-6)
