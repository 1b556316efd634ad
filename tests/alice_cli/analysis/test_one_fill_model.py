"""The vectorised backtest is only a fast path: it gives what the simulated exchange gives, to the cent."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from alice_cli.analysis.backtest import aside
from alice_cli.analysis.backtest.engine import Rules, play
from alice_cli.analysis.backtest.performance import measure
from alice_uta.brokers.sim.exchange import Exchange, Setup
from alice_uta.brokers.sim.matching import Candle
from alice_uta.brokers.sim.store import CorporateAction, Price, Standing, State
from alice_uta.core.orders import Terms
from alice_uta.settings import Costs
from tests.support.lab import random_walk
from traderhub.market.bars.series import Columns, exact

START, BARS = datetime(2020, 1, 1, tzinfo=UTC), 120


def through_the_exchange(rows, entries, exits, rules):
    """Equity at each close. Orders are placed at a close, sized and priced for the open that they will meet."""
    costs = Costs(
        fee=exact(rules.fee), fee_percent=exact(rules.fee_rate) * 100, slippage_percent=exact(rules.slippage) * 100
    )
    standing = Standing(cash=10**9, played_to=START, is_replay=True)  # the backtest's own cash decides the size
    exchange, sign, curve = Exchange(Setup("test", "USD", costs), State(standing=standing), START), rules.direction, []
    ways, entered = ("buy", "sell")[::sign], 0

    def place(side, qty, **prices):
        exchange.place(Terms(symbol="X", side=side, qty=qty, tif="gtc", reduce_only=side == ways[1], **prices), "id")

    for bar, row in enumerate(rows):
        candle = Candle(START + timedelta(days=bar), *map(exact, row[:4]))
        cash, held = exchange.standing.cash - 10**9 + exact(rules.cash), abs(exchange.held("X"))
        if held and (exits[bar - 1] or bar - entered == rules.hold):
            for id in list(exchange.resting):
                exchange.finish(id, "cancelled")
            place(ways[1], held)
        elif bar and not held and entries[bar - 1]:
            price, entered = candle.open * (1 + sign * exact(rules.slippage)), bar
            if (qty := (cash - exact(rules.fee)) // (price * (1 + exact(rules.fee_rate)))) > 0:
                place(ways[0], qty)
                if rules.stop or sign < 0:
                    place(ways[1], qty, stop_price=price * (1 - sign * exact(rules.stop or 1)))
                if rules.trail:
                    place(ways[1], qty, trail_percent=exact(rules.trail) * 100)
                if rules.target:
                    place(ways[1], qty, limit_price=price * (1 + sign * exact(rules.target)))
        for amount in (amount for at, amount in rules.dividends if at == bar):
            exchange.enact(CorporateAction(kind="dividend", symbol="X", on=candle.at.date(), amount=exact(amount)))
        exchange.trade({"X": candle}, {"X": Price(price=candle.close, at=candle.at, origin="loaded bars")})
        curve.append(float(exchange.standing.cash - 10**9 + Decimal(rules.cash) + exchange.held("X") * candle.close))
    return curve


rates = st.sampled_from([0, 0.013, 0.051, 0.3])


@settings(max_examples=120)
@given(
    seed=st.integers(0, 1000),
    rarity=st.sampled_from([2, 20, 1000]),
    rules=st.builds(
        Rules,
        cash=st.just(10_000.0),
        direction=st.sampled_from([1, -1]),
        stop=rates,
        target=rates,
        trail=rates,
        hold=st.none() | st.integers(1, 9),
        fee=st.sampled_from([0, 1.5]),
        fee_rate=st.sampled_from([0, 0.00137]),
        slippage=st.sampled_from([0, 0.002]),
        lot=st.just(1),
        dividends=st.sampled_from([(), ((30, 0.52), (31, 0.1), (90, 1.07))]),
    ),
)
def test_a_backtest_gives_what_the_simulator_gives(seed, rarity, rules):
    rows, dice, times = random_walk(BARS, seed), np.random.default_rng(seed), np.arange(BARS) * 86_400
    entries, exits = dice.random(BARS) < 0.2, dice.random(BARS) < 1 / rarity
    bars = Columns(times, times + 86_399, *np.array(rows).T.copy())

    trades, _ = play(bars, entries, exits, rules)

    wanted = through_the_exchange(rows, entries, exits, rules)
    np.testing.assert_allclose(measure(bars, 252, trades, rules).equity, wanted, rtol=0, atol=0.005)


def test_a_long_backtest_gives_the_same_from_the_worker(lab, monkeypatch):
    line = "alice analysis backtest --symbol A --entry 'close > open' --hold 3 --trail-percent 2 --fee 1"
    here = lab(line)
    monkeypatch.setattr(aside, "MOST_SIGNALS_HERE", 0)
    monkeypatch.setattr(aside, "play", None)

    assert lab(line) == here
    assert here["trade_count"] > 20
