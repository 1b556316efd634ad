import random
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest

from alice_cli.analysis.conditions import Conditions
from alice_cli.analysis.language import allowance, functions
from gateway.api import BadInput, Unavailable
from tests.support.lab import day
from traderhub.market.bars.store import BarStore

X = 'b = bars("X"); x = b.close; '


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ("x[-1]", 14),
        ("x[0] + x[-2] * 2", 32),
        ("(x * 2 - 1)[-1]", 27),
        ("sma(x, 3)[2]", 11),
        ("SMA(b, period=2)[-1]", 12.5),
        ("sma(sma(x, 2), 2)[-1]", 12),
        ("x[-1] > 12 and not x[-2] > 12", True),
        ("(x < 11 or x > 13)[-2]", False),
        ("10 < x[-1] < 14", False),
        ('"up" if x[-1] > x[-2] else "down"', "up"),
        ("where(x > 11, x, 0)[-2]", 0),
        ("sum(x > 10)", 4),
        ("[min(x), max(x[:3]), mean(x[-2:]), len(x), median(x), max(1, 2, 3)]", [10, 12, 12.5, 5, 11, 3]),
        ("[any(x > 13), all(x > 10), all([true, 1 < 2])]", [True, False, True]),
        ("max(12, x)[0]", 12),
        ('{"last": x[-1], "inner": {"up": x > 11}}', {"last": 14, "inner": {"up": True}}),
        ("b[-1]", {"open": 14, "high": 14, "low": 14, "close": 14}),
        ('bbands(x, 2).upper[-1] + bbands(x, 2)["lower"][-1]', 25),
        ('len(bars("x", "daily", 3))', 3),
        ("round(2.5) + round(-1.25, 1)", 1.7),
        ("0.1 + 0.2", 0.3),
    ],
)
def test_a_script_has_the_value_that_python_would_suggest(lab, script, value):
    assert lab.value(X + script) == value


def test_a_script_may_be_indented_and_commented(lab):
    assert lab.value('\n    x = bars("X").close  # daily\r\n\r\n    x[-1]\n') == 14


def test_an_answer_says_what_it_was_worked_out_from(lab):
    answer = lab.quant('bars("A").close[-1] > bars("X").close[-1]')

    assert (answer["source"], answer["as_of"][:10], answer["stale"]) == ("imported", str(day(4)), True)
    assert [(each["symbol"], each["bars"]) for each in answer["inputs"]] == [("A", 400), ("X", 5)]


def test_series_come_as_a_table_that_pages_from_the_newest(lab):
    answer = lab.quant(X + '{"x": x, "mean": sma(x, 4)}', "--limit 2 --offset 1")

    assert (answer["total"], answer["next_offset"], answer["value"]) == (5, 3, {"x": 14, "mean": 12})
    assert answer["series"] == [
        {"time": str(day(3)), "x": 11, "mean": 11},
        {"time": str(day(2)), "x": 12, "mean": None},
    ]


def test_long_series_are_cut_short_and_a_number_has_no_table(lab):
    long = lab.run("""alice analysis quant --script '{"a": bars("A"), "m": bars("M")}'""").out

    assert len(long) < 8000
    assert "of 400; next: --offset" in long
    assert lab.run("alice analysis quant --script 1+2").out.endswith("stale: no\nvalue: 3\n")
    assert ",3," in lab.run("alice analysis quant --script 1+2 --csv").out


def test_an_error_points_at_its_place_and_suggests_a_name(lab):
    error = lab.mistake('größe = bars("X").close\n1 + rsii(größe, 2)[-1]')

    assert error["message"].startswith('script, line 2, column 5: no function "rsii"; did you mean "rsi"')
    assert error["hint"].endswith("\n  1 + rsii(größe, 2)[-1]\n      ^^^^")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("b.clse", 'column 31: no field "clse"; did you mean "close"?'),
        ("macd(bars('A')).signl", 'did you mean "signal"'),
        ("total = 1; totl", 'did you mean "total"'),
        ("pct_change(x)", 'did you mean "returns"'),
        ("sma(x, perod=2)", 'did you mean "period"'),
        ("sma(x, 2, period=2)", "given twice"),
        ("sma(x, 2.5)", "period cannot be 2.5"),
        ("rsi(x, 1)", "rsi cannot work with period=1"),
        ("atr(x, 2)", "write atr(bars, period=14)"),
        ("sma(3, 2)", "expected a series, and got a number"),
        ("b + 1", "pick a field"),
        ("bbands(x, 2) > 1", "upper, middle, lower"),
        ("x and true", "expected a condition"),
        ("(x > 1) & (x < 2)", "write and in place of &"),
        ("x.mean()", "as in mean(x)"),
        ("max(x, 3)", "highest(x, 3)"),
        ("bars(SPY)", 'bars("SPY")'),
        ("close", 'bars("SPY").close'),
        ("bars('X', 30)", "the interval is one of"),
        ("x > bars('A', '1w').close", "do not line up"),
        ("shift(x, -1)", "period cannot be -1"),
        ("b.volume", "gives no volume for X"),
        ("obv(b)", "needs volume"),
        ("1 / 0", "divides by zero"),
        ("(1 / (x - 14))[-1]", "no value at [-1]"),
        ("x[-1]; 2", "thrown away"),
        ("sma(x, 2", "was never closed"),
    ],
)
def test_a_mistake_is_named(lab, script, cause):
    error = lab.mistake(X + script)

    assert cause in f"{error['message']} {error['hint']}"


@pytest.mark.parametrize(
    "script",
    [
        "sma(x, 200)[-1]",
        "sma(sma(x, 3), 4)[-1]",
        "cdldoji(b)[-1]",
        "x[-6]",
        "mean(x[-6:])",
        "mean(sma(x, 3)[-5:])",
        "sma(x, 3)[0]",
        "(x > sma(x, 3))[1]",
        "(not x > sma(x, 3))[1]",
        "(sma(x, 3) ** 0)[1]",
        "crossover(x, sma(x, 5))[-1]",
        "cdldoji(bars('A'))[0]",
    ],
)
def test_too_few_bars_is_an_error_and_never_a_number(lab, script):
    answer = lab.quant(X + script, code=2)

    assert answer["error"]["code"] in ("too-few-bars", "no-value")
    assert "value" not in answer


def test_an_unknown_symbol_is_not_mistaken_for_a_bad_script(lab):
    assert lab.run("""alice analysis quant --script 'bars("NOSUCH").close'""").code not in (0, 1, 2)


@pytest.mark.parametrize(
    "script",
    [
        "import os",
        "open('notes.txt')",
        "x.__class__",
        "(lambda: 1)()",
        "[1 for _ in [1]]",
        "f'{x}'",
        "(y := 1)",
        "b.close = 1",
        "while true: pass",
        "sma(*[x])",
        "sma(x, **{'period': 2})",
        "'a' * 1000000",
        r"{'\ud800': 1}",
        "[" + "b," * 21 + "]",
        "9 ** 9 ** 9",
        "1" + "0" * 400,
        "(" * 1000 + "1" + ")" * 1000,
        "-" * 5000 + "1",
        "1+" * 4000 + "1",
        "[" + "1," * 3000 + "]",
        "a = [1]; " + "a = [a, a]; " * 100 + "a",
        "a = [1]; " + "a = [a]; " * 500 + "a",
        "; ".join(f"a = bars('A', count={count})" for count in range(1, 30)),
        "1" + " " * 10_000 + "+ 1",
    ],
    ids=lambda script: script[:24],
)
def test_the_rest_of_python_and_what_is_oversized_are_refused(lab, script):
    assert lab.mistake(X + script)["code"] in ("bad-script", "too-large", "no-value", "bad-input")


def test_memory_counts_the_series_that_are_still_held(lab, monkeypatch):
    monkeypatch.setattr(allowance, "MAX_BYTES", 400 * 8 * 10)
    start = 'a = bars("A").close; '

    assert lab.value(start + "a = a + 1; " * 50 + "len(a)") == 400
    assert "MB of series" in lab.mistake(start + "".join(f"a{n} = a + 1; " for n in range(11)) + "1")["message"]


def test_a_script_is_stopped_when_its_time_is_up(lab, monkeypatch):
    monkeypatch.setattr(allowance, "MAX_SECONDS", -1)

    assert "ran for over" in lab.mistake("1 + 1")["message"]


def scribble(dice, depth):
    leaves = ["a", "a.close", "a.volume", "x", "b", "0", "1", "2", "-1", "14", "0.5", "1e300", "true", "'1w'", "[]"]
    if depth == 0 or dice.random() < 0.2:
        return dice.choice(leaves)
    one, two, three = (scribble(dice, depth - 1) for _ in range(3))
    name = dice.choice(functions.NAMES if dice.random() < 0.5 else list(functions._OWN))
    sign = dice.choice(["+", "-", "*", "/", "//", "%", "**", "<", "==", ">=", "and", "or"])
    return dice.choice(
        [
            *(f"{name}({one})", f"{name}(a, {one})", f"{name}({one}, {two})", f"{name}(a, {one}, {two}, {three})"),
            *(f"({one} {sign} {two})", f"(a.close {sign} {one})", f"(not {one})", f"({one} if {two} else {three})"),
            *(f"({one})[{two}]", f"({one})[{two}:]", f"({one}).upper", f"[{one}, {two}]", f"{{'k': {one}}}"),
        ]
    )


def test_no_script_crashes_alice_or_answers_with_a_non_number(lab):
    dice, codes = random.Random(5), []
    for _ in range(1500):
        script = scribble(dice, dice.randint(1, 3))
        if dice.random() < 0.15:
            place = dice.randrange(len(script))
            script = (
                script[:place] + dice.choice("()[]{},.:;=\\'\"\n\t\0\f é\u2028") + script[place + dice.randint(0, 1) :]
            )
        quoted, scripted = shlex.quote(script), shlex.quote(f"a = bars('A'); {X}{script}")
        command = dice.choices(
            [
                f"analysis quant --limit 2 --script={scripted}",
                f"analysis backtest --symbol A --limit 1 --entry={scripted}",
                f"think calc --expression={quoted}",
            ],
            [6, 2, 1],
        )[0]
        answer = lab.run(f"alice {command} --json")
        codes.append(answer.code)

        assert answer.code != 1, script
        assert answer.code or answer.json.get("value", 0) is not None, script  # NaN is null in JSON
    assert codes.count(0) > 200


def test_a_condition_is_checked_without_data_and_judged_at_the_newest_bar(lab):
    conditions = lab.services.get(Conditions)

    conditions.check('rsi(bars("NOSUCH").close, 14)[-1] < 30')
    with pytest.raises(Unavailable, match="its last bar ended 1095 days before"):
        conditions.holds('bars("X").close > 13')
    lab.clock.advance(days=-1095)
    assert conditions.holds('bars("X").close > 13') is True
    assert conditions.holds('bars("X").close[-2] > 13') is False
    with pytest.raises(BadInput, match='condition, line 1, column 1: no function "rsii"'):
        conditions.check('rsii(bars("X").close) < 30')
    with pytest.raises(BadInput, match="expected a condition"):
        conditions.holds('bars("X").close[-1]')


def test_stale_bars_are_labelled_and_decide_no_condition(lab, monkeypatch):
    history = lab.services.get(BarStore)
    fresh = history.bars
    monkeypatch.setattr(history, "bars", lambda *args, **named: replace(fresh(*args, **named), stale_reason="offline"))

    assert lab.quant(X + "x[-1]")["stale_reason"] == "X: offline"
    with pytest.raises(Unavailable, match="stale"):
        lab.services.get(Conditions).holds(X + "x > 13")


def test_indicators_load_without_pandas_and_leave_it_usable():
    program = "import sys, alice_cli.commands.analysis.quant; assert 'pandas' not in sys.modules; import pandas"

    subprocess.run([sys.executable, "-c", program], check=True)
