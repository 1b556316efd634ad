import shutil
from datetime import timedelta

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.markets import Coinbase, Yahoo, at, candles

RESEARCH = [
    "market bars --symbol X",
    "market bars --symbol X --interval 1w",
    "market bars --symbol BTC/USD --interval 4h --since 2026-05-04",
    "market quote --symbol X",
    "analysis snapshot --symbol X",
    """analysis quant --script 'sma(bars("X").close, 3)'""",
    "analysis backtest --symbol X --entry 'close > close[-2]' --hold 2",
]
DAYS = 25
PRICES = st.lists(st.integers(50, 99), min_size=DAYS, max_size=DAYS)


@pytest.fixture
def research(online, web):
    """Each day's price is given. Sources answer as they would weeks later, or with a cache that was filled then."""
    online.clock.time = at("2026-06-10T22:00")
    yahoo, coinbase = Yahoo(web, online.clock), Coinbase(web, online.clock)

    def run(as_of, stock, coin, split=None, is_cached=False):
        shutil.rmtree(online.home / "cache/bars", ignore_errors=True)
        yahoo.events.clear()
        yahoo.days("X", "2026-04-20", [price / (4 if split else 1) for price in stock])
        yahoo.volume = 4000 if split else 1000
        coinbase.bars = candles("2026-05-04T00:00", {"hours": 1}, coin)
        if split:
            yahoo.split("X", split, 4)
            yahoo.dividend("X", split, 1)
        if is_cached:
            online("alice market bars --symbol X")
        return [online(f"alice {line} --as-of {as_of.isoformat()}") for line in RESEARCH]

    return run


@settings(max_examples=4)
@given(hours=st.integers(4, 10 * 24), past=PRICES, future=PRICES, splits=st.booleans(), is_cached=st.booleans())
@example(hours=19, past=[60] * DAYS, future=[70] * DAYS, splits=True, is_cached=True)  # an hour before the bell
def test_what_a_source_says_of_later_times_changes_no_result(research, hours, past, future, splits, is_cached):
    as_of = at("2026-05-04T00:00") + timedelta(hours=hours)
    bells = [at("2026-04-20T20:00") + timedelta(weeks=place // 5, days=place % 5) for place in range(DAYS)]
    known = sum(bell <= as_of for bell in bells)
    split = f"{bells[known]:%F}" if splits else None
    coin = list(range(1, hours + 1))

    changed = research(as_of, past[:known] + future[known:], coin + future, split, is_cached)

    assert changed == research(as_of, past, coin + past)
