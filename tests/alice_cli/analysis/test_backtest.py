import math
import statistics

import pytest

from tests.support.lab import day, random_walk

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
    assert strategy["sharpe"] == round(statistics.mean(returns) / statistics.stdev(returns) * math.sqrt(252), 2)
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
    assert f"from 400 to 100 on {day(2)}" in lab.backtest([400, 400, 100], "true", code=2)["error"]["message"]
    assert "if that is a split" in lab("alice analysis snapshot --symbol T")["warning"]
    lab.keep("T", [400, 400, 100], adjusted="splits")
    assert lab("alice analysis snapshot --symbol T")["warning"] is None


def test_a_trailing_stop_that_the_close_passes_fills_in_that_bar(lab):
    rows = [SIGNAL, FILL, [100, 120, 100, 105], [95, 96, 94, 95]]

    (trade,) = lab.backtest(rows, "close == 90", "--trail-percent 10 --cash 1000")["trades"]

    assert (trade["entry_price"], trade["exit_price"], trade["pnl"]) == ("100", "108", "80.00")
