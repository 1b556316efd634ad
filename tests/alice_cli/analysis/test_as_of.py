from dataclasses import replace
from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.lab import day, random_walk
from traderhub.market.bars.store import BarStore

RESEARCH = [
    """quant --script 'p = bars("P"); [rsi(p), beta(p, bars("Q"), 20), max(p.high), len(p)]'""",
    """quant --script 'bars("P", "1w")'""",
    """quant --script 'bars("P", "1mo", 2)'""",
    "snapshot --symbol P",
    "chart --symbol P --script 'bbands(close)' --panel 'macd(close)'",
    """backtest --symbol P --entry 'close > ema(close, 9) and returns(bars("Q")) > 0' --trail-percent 2""",
]


@settings(max_examples=20)
@given(known=st.integers(70, 110), seed=st.integers(0, 1000), more=st.integers(0, 40), hour=st.integers(0, 23))
def test_changing_data_after_as_of_changes_no_result(lab, known, seed, more, hour):
    """The moment falls within a day whose bar has not closed. That bar and the later ones are replaced, or removed."""

    def research(future):
        lab.keep("P", random_walk(known, seed) + future)
        lab.keep("Q", random_walk(known, seed + 1) + future[::-1])
        return [lab(f"alice analysis {line} --as-of {day(known)}T{hour:02}:00Z") for line in RESEARCH]

    other_future = [[each * 100 for each in row] for row in random_walk(more, seed + 3)]

    assert research(random_walk(30, seed + 2)) == research(other_future)


def test_a_date_includes_that_days_bar(lab):
    assert lab.value('bars("X").close[-1]', f"--as-of {day(2)}") == 12


def test_a_bar_that_is_still_forming_is_left_out(lab):
    hour = lab.clock.now().astimezone(UTC).replace(minute=0, second=0, microsecond=0)
    lab.keep("H", [10, 11, 12, 50], [hour - timedelta(hours=ago) for ago in (3, 2, 1, 0)], "1h")
    script = 'sma(bars("H", "1h").close, 3)[-1]'

    assert lab.value(script) == 11
    assert lab.value(script, f"--as-of {datetime(2099, 1, 1, tzinfo=UTC):%F}") == 11
    assert "leave out --forming" in lab.mistake(script, "--forming --as-of 2024-01-01")["hint"]


def test_a_forming_bar_that_was_asked_for_is_labelled(lab, monkeypatch):
    history = lab.services.get(BarStore)
    closed = history.bars
    monkeypatch.setattr(history, "bars", lambda *args, forming, **_: replace(closed(*args), forming=forming))

    assert lab.quant('bars("X").close[-1]')["note"] is None
    assert "still forming" in lab.quant('bars("X").close[-1]', "--forming")["note"]
