"""Longer bars, and the figures that are worked out from them, follow the days on which a market trades."""

import math
import statistics
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from tests.support.bar_files import imported, weekdays


def bars(alice, interval):
    return alice(f"alice market bars --symbol X --interval {interval}")


def test_sydneys_hours_add_up_to_sydneys_days(alice):
    times = [f"2024-03-{day:02}T{hour}:00+11:00" for day in (4, 5) for hour in range(10, 16)]
    imported(alice, "X", times, range(100, 112))

    days = [(bar["time"], bar["open"], bar["close"]) for bar in bars(alice, "1d")["bars"]]

    assert days == [("2024-03-04", "100", "105"), ("2024-03-05", "106", "111")]


@pytest.mark.parametrize(("count", "weeks", "closed"), [(8, 1, "2024-03-10"), (10, 2, "2024-03-15")])
def test_a_week_that_the_file_stops_in_is_not_closed(alice, count, weeks, closed):
    imported(alice, "X", weekdays("2024-03-04", count), [100] * count)

    found = bars(alice, "1w")

    assert (len(found["bars"]), found["as_of"][:10]) == (weeks, closed)


def test_sharpe_is_scaled_by_the_bars_in_a_year_of_sessions(alice):
    opens = [datetime(2024, 3, day, 14, 30, tzinfo=UTC) for day in range(4, 9)]
    times = [(each + timedelta(minutes=15 * bar)).isoformat() for each in opens for bar in range(26)]
    prices = [round(100 + bar / 50 + math.sin(bar), 2) for bar in range(len(times))]
    imported(alice, "X", times, prices)
    returns = [0, *(after / before - 1 for before, after in pairwise(prices[1:]))]

    sharpe = alice("alice analysis backtest --symbol X --entry true --interval 15m")["strategy"]["sharpe"]

    assert sharpe == round(statistics.mean(returns) / statistics.stdev(returns) * math.sqrt(26 * 252), 2)


def test_a_monthly_rule_is_marked_on_the_days_and_trades_in_its_first_month(alice):
    days = weekdays("2023-11-01", 108)
    imported(
        alice, "X", days, [80 if str(day) == "2024-02-14" else 110 if str(day) > "2024-01-15" else 100 for day in days]
    )

    line = "alice analysis backtest --symbol X --entry 'close > 0' --since 2024-01-01 --interval"
    monthly, daily = alice(f"{line} 1mo"), alice(f"{line} 1d")

    assert monthly["strategy"] == monthly["buy_and_hold"] == daily["buy_and_hold"]
    assert (monthly["strategy"]["return_percent"], monthly["strategy"]["max_drawdown_percent"]) == ("10.00", "27.27")


def test_hold_counts_the_bars_that_the_rule_is_judged_on(alice):
    imported(alice, "X", weekdays("2024-01-01", 30), range(100, 130))

    trade = alice("alice analysis backtest --symbol X --entry 'close == 104' --interval 1w --hold 2")["trades"][0]

    assert (trade["entry_time"], trade["exit_time"]) == ("2024-01-08", "2024-01-22")


@pytest.mark.parametrize("interval", ["1d", "1mo"])
@pytest.mark.parametrize(("ratio", "gained"), [("4", "0.00"), ("1", "-75.00")])
def test_a_gap_like_a_split_stops_a_backtest_until_the_owner_says_what_it_is(alice, interval, ratio, gained):
    days = weekdays("2024-01-01", 65)
    imported(alice, "X", days, [400] * 30 + [100] * 35)
    line = f"alice analysis backtest --symbol X --entry true --interval {interval}"
    assert f"alice market split --symbol X --on {days[30]} --ratio 4:1" in alice.fails(2, line)["hint"]

    alice(f"alice market split --symbol X --on {days[30]} --ratio {ratio}")

    assert alice(line)["buy_and_hold"]["return_percent"] == gained
    assert alice("alice market actions --symbol X")["actions"][0]["ratio"] == f"{ratio}:1"
