import csv
import statistics
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from alice_cli.analysis.indicators.indicator import Indicator
from alice_cli.analysis.language import functions
from tests.support.lab import day, random_walk
from tests.support.outside import fixture


def reference(lab, name):
    """Keeps the sheet's bars as R. A price that a sheet leaves out is one that its indicator does not read."""
    with fixture(f"indicator-reference/cs-{name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    closes = [row["Close"] or row["Low"] for row in rows]
    bars = [
        [float(each) for each in (close, row.get("High", close), row.get("Low", close), close, row.get("Volume") or 0)]
        for row, close in zip(rows, closes, strict=True)
    ]
    lab.keep("R", bars)
    return rows


@pytest.mark.parametrize(
    ("name", "column", "script", "last", "tolerance"),
    [
        ("bbands", "HighBand", "bbands(b.close, 20).upper", 23, 1e-5),
        ("bbands", "MiddleBand", "bbands(b.close, 20).middle", 23, 1e-5),
        ("bbands", "LowBand", "bbands(b.close, 20).lower", 23, 1e-5),
        ("bbands", "20-day Standard Deviation", "std(b.close, 20)", 23, 1e-5),
        ("bbands", "PercentageBand", "(zscore(b.close, 20) + 2) / 4", 23, 1e-5),
        ("cci", "CCI", "cci(b, 20)", 11, 0.02),  # the sheet's prices are rounded to four places
        ("mfi", "MFI", "mfi(b, 14)", 16, 1e-4),
        ("obv", "OBV", "obv(b)", 29, 0),
        ("percentr", "Williams_%R", "willr(b, 14)", 17, 1e-5),
        ("roc", "ROC", "roc(b.close, 12)", 8, 1e-7),
        ("roc", "ROC", "returns(b.close, 12) * 100", 8, 1e-7),
        ("soo", "SO", "stochf(b, 14, 3).k", 15, 1e-5),
        ("soo", "SO_SIG", "stochf(b, 14, 3).d", 14, 1e-5),
        ("vwap", "vwap", "vwap(b, 14)", 17, 1e-8),
        ("wma", "WMA", "wma(b.close, 9)", 32, 1e-4),
        ("atr", "TR", "trange(b.high, b.low, b.close)", 28, 1e-8),
        # These start from other seeds than TA-Lib's, and so converge on it.
        ("atr", "ATR", "atr(b, 14)", 15, 0.03),
        ("macd", "MACD_line", "macd(b.close).macd", 90, 0.08),
        ("macd", "MACD_line", "macd(b.close).macd", 5, 2e-4),
        ("macd", "MACD_signal", "macd(b.close).signal", 5, 3e-4),
        ("macd", "MACD_diff", "macd(b.close).hist", 5, 2e-4),
        ("adx", "ADX", "adx(b, 14)", 300, 1e-4),
        ("adx", "+DI14", "plus_di(b, 14)", 300, 1e-4),
        ("adx", "-DI14", "minus_di(b, 14)", 300, 1e-4),
    ],
)
def test_indicators_match_the_reference_sheets(lab, name, column, script, last, tolerance):
    wanted = [float(row[column]) for row in reference(lab, name)[-last:]]

    assert lab.values(f'b = bars("R"); {script}')[-last:] == pytest.approx(wanted, abs=tolerance)


def test_rsi_is_wilders(lab):
    """The sheet's own RSI column is seeded another way, so only its closes are used."""
    changes = np.diff([float(row["Close"]) for row in reference(lab, "rsi")])
    gain, loss = changes[:14].clip(min=0).mean(), -changes[:14].clip(max=0).mean()
    wanted = [100 * gain / (gain + loss)]
    for change in changes[14:]:
        gain, loss = (13 * gain + max(change, 0)) / 14, (13 * loss + max(-change, 0)) / 14
        wanted.append(100 * gain / (gain + loss))

    assert round(wanted[0], 2) == 70.53
    assert lab.values('rsi(bars("R").close, 14)') == pytest.approx(wanted)


def test_one_width_sets_both_bollinger_bands(lab):
    assert lab.value('bbands(bars("X").close, 2, 3)') == {"upper": 17, "middle": 12.5, "lower": 8}


def test_beta_and_correlation_pair_bars_by_date(lab):
    """B has no bar on every fifth day, and stops earlier. Returns span the same days for both."""
    market, asset = ([row[3] for row in random_walk(60, seed)] for seed in (3, 4))
    days = [number for number in range(55) if number % 5]
    lab.keep("I", market)
    lab.keep("B", [asset[number] for number in days], [day(number) for number in days])
    of_market, of_asset = (np.diff(each)[-20:] / each[-21:-1] for each in np.array([market, asset])[:, days])

    found = lab.value(
        'b = bars("B"); i = bars("I"); [beta(b, i, 20), correlation(b, i, 20), correlation(b.close, i.close, 44)]'
    )

    assert found == pytest.approx(
        [
            statistics.linear_regression(of_market, of_asset).slope,
            statistics.correlation(of_market, of_asset),
            statistics.correlation(*np.array([market, asset])[:, days]),
        ]
    )


def test_beta_refuses_returns_in_place_of_prices(lab):
    assert "takes prices" in lab.mistake('beta(returns(bars("A")), returns(bars("M")), 20)')["message"]


@pytest.mark.parametrize("script", ["zscore(f, 3)", "correlation(f.close, x, 3)", "beta(x, f, 3)"])
def test_a_flat_series_has_no_ratio_to_its_spread(lab, script):
    lab.keep("F", [0.1] * 5)

    assert lab.mistake(f'f = bars("F"); x = bars("X").close; {script}[-1]')["code"] == "no-value"


def test_tiny_prices_give_what_large_ones_do(lab):
    script = 'a = bars("A").close * {0}; m = bars("M").close * {0}; [zscore(a), rsi(a), correlation(a, m), beta(a, m)]'

    assert lab.value(script.format(1e-10)) == pytest.approx(lab.value(script.format(1)))


def test_a_bar_with_no_value_is_passed_over(lab):
    assert lab.values('x = bars("X").close; sma(x * (x - 12) / (x - 12), 2)') == [10.5, 11, 12.5]


def test_crossings_are_true_on_one_bar(lab):
    start = 'x = bars("X").close; '

    assert lab.values(start + "crossover(x, 11)") == [False, True, False, True]
    assert lab.values(start + "crossunder(x, 11.5)") == [False, False, True, False]
    assert lab.values(start + "cross(11.5, x)") == [False, True, True, True]


def test_relative_volume_compares_with_the_bars_before(lab):
    lab.keep("V", [[1, 1, 1, 1, volume] for volume in (100, 300, 600)])

    assert lab.value('relative_volume(bars("V"), 2)') == 3


@pytest.mark.parametrize(
    ("hours", "wanted"),
    [
        ([14, 15, 38, 39], [10, 17.5, 30, 37.5]),  # New York
        ([22, 23, 24, 25], [10, 17.5, 30, 37.5]),  # round the clock
        ([4, 23, 24, 27], [10, 20, 22.5, 30]),  # Sydney, with a session across midnight UTC and a lunch
    ],
)
def test_vwap_starts_again_with_each_session(lab, hours, wanted):
    times = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=hour) for hour in hours]
    lab.keep("H", [[price] * 4 + [volume] for price, volume in ((10, 1), (20, 3), (30, 1), (40, 3))], times, "1h")

    assert lab.values('vwap(bars("H", "1h"))') == pytest.approx(wanted)


def test_every_indicator_runs_and_none_repaints_an_earlier_bar(lab):
    names = [name for name in functions.NAMES if isinstance(functions.find(name), Indicator)]
    for name in names:
        inputs = {"beta": 'a, bars("M")', "mavp": "a, a.close / 10", "acos": "a.close / 1e3", "asin": "a.close / 1e3"}
        script = f'a = bars("A"); {name}({inputs.get(name, "a")})'
        later = lab.quant(script, "--limit 40 --offset 100")["series"]

        assert lab.quant(script, f"--limit 40 --as-of {day(299)}")["series"] == later, name
    assert len(names) > 200


def test_functions_are_listed_with_their_defaults_and_fields(lab):
    listed = lab("alice analysis functions --limit 1000")["functions"]
    found = lab("alice analysis functions --query 'bollinger bands'")["functions"][0]

    assert all(each["what"] for each in listed)
    assert found["call"].startswith("bbands(x, period=20")
    assert found["fields"] == ["upper", "middle", "lower"]
