"""Seven years of real, unadjusted bars, with the books checked by beancount and the statistics by QuantStats."""

import csv
import random
from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise

import pytest

from tests.alice_uta.invariants import lines
from tests.support.desk import InProcess
from tests.support.outside import fixture

START, END = date(2014, 1, 2), date(2020, 12, 31)
SYMBOLS = ("AAPL", "IBM", "BAC")
CENT = Decimal("0.01")


def rows_of(name):
    with fixture(f"ohlcv-lean/{name}").open() as file:
        return list(csv.reader(file))


def corporate_actions(days):
    """A row of a factor file is the last day before a change, with that day's close."""
    for (day, price, split, close), (_, next_price, next_split, _) in pairwise(rows_of("AAPL.factors.csv")):
        if START <= (last := date.fromisoformat(day)) < END:
            on = next(each for each in days if each > last)
            if split != next_split:
                yield f"split --ratio {round(Decimal(next_split) / Decimal(split))} --on {on}"
            if price != next_price:
                amount = Decimal(close) * (1 - Decimal(price) / Decimal(next_price))
                yield f"dividend --amount {amount.quantize(CENT)} --on {on}"


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    days = [day for row in rows_of("SPY.csv")[1:] if START <= (day := date.fromisoformat(row[0])) <= END]
    alice, chance = InProcess(tmp_path_factory.mktemp("replay")), random.Random(8)
    alice("alice-uta account remove --account sim --yes")
    alice(f"alice-uta account add --id replay --broker sim --start {START} --cash 1000000")
    alice("alice-uta sim costs --account replay --fee 1 --fee-percent 0.05")
    alice("alice-uta guard set --account replay --type max-position-size --value 100")
    for symbol in (*SYMBOLS, "SPY"):
        alice(f"alice-uta sim load --alice-id replay:{symbol} --file {fixture(f'ohlcv-lean/{symbol}.csv')}")
    for action in corporate_actions(days):
        alice(f"alice-uta sim {action} --alice-id replay:AAPL")
    for day in sorted(chance.sample(days[1:-1], 100)):
        alice(f"alice-uta sim advance --account replay --to {day}")
        held = alice.held("replay")
        for symbol in SYMBOLS:
            qty = int(held.get(symbol, 0))
            sells = qty > 1 and chance.random() < 0.4
            order = f"sell --qty {chance.randint(1, qty - 1)}" if sells else f"buy --qty {chance.randint(10, 200)}"
            alice(f"alice-uta order place --alice-id replay:{symbol} --side {order}")
        alice.push(alice("alice-uta git commit --message replay")["hash"])
    alice(f"alice-uta sim advance --account replay --to {END}")
    yield alice
    alice.close()


def as_beancount(activities):
    """The simulator's own statement. Beancount has no splits, so each fill is restated in the shares of the end."""
    text = ['option "booking_method" "FIFO"', 'plugin "beancount.plugins.auto_accounts"']
    shares = defaultdict(lambda: 1)
    for place, each in reversed(list(enumerate(activities))):
        symbol, day = each["symbol"], date(2000, 1, 1) + timedelta(days=place)
        if each["kind"] == "split":
            shares[symbol] *= int(each["ratio"])
        elif each["kind"] == "fill":
            qty, value = Decimal(each["qty"]) * shares[symbol], Decimal(each["qty"]) * Decimal(each["price"])
            text += [f'{day} * "{each["at"][:10]}"', f"  Expenses:Fees {Decimal(each['fee']):.10f} USD"]
            if each["side"] == "buy":
                text += [f"  Assets:{symbol} {qty} {symbol} {{{{{value} USD}}}}", "  Assets:Cash"]
            else:
                cash = f"  Assets:Cash {value - Decimal(each['fee']):.10f} USD"
                text += [f"  Assets:{symbol} -{qty} {symbol} {{}}", cash, f"  Income:{symbol}"]
    return "\n".join(text)


def test_lots_and_realized_pnl_are_beancounts_to_the_cent(replay):
    from beancount import loader
    from beancount.core import inventory

    steps = lines(replay.home / "trading/replay/venue/venue.jsonl")
    activities = [each for step in steps for each in step["activities"]]
    entries, errors, _ = loader.load_string(as_beancount(activities))
    balances, real_day, reductions = defaultdict(inventory.Inventory), {}, []
    for entry in (each for each in entries if hasattr(each, "postings")):
        real_day[entry.date] = entry.narration
        for posting in entry.postings:
            balances[posting.account].add_position(posting)
            if posting.cost and posting.units.number < 0:
                cost = (-posting.units.number * posting.cost.number).quantize(CENT)
                reductions.append((posting.units.currency, entry.narration, real_day[posting.cost.date], cost))
    pnl = replay("alice-uta account pnl")
    closed = replay("alice-uta order trades --lots --limit 9999")["trades"]

    assert errors == []
    assert sum(each["kind"] == "fill" for each in activities) == 300
    assert [each["ratio"] for each in activities if each["kind"] == "split"] == ["7", "4"]
    assert len(closed) > 200
    ours = [(lot["alice_id"][7:], lot["at"][:10], lot["opened_at"][:10], Decimal(lot["cost"])) for lot in closed]
    assert sorted(ours) == sorted(reductions)
    assert Decimal(pnl["fees"]) == balances["Expenses:Fees"].get_currency_units("USD").number
    for row in pnl["rows"]:
        symbol = row["symbol"]
        assert Decimal(row["realized"]) == -balances[f"Income:{symbol}"].get_currency_units("USD").number.quantize(CENT)
        lots = replay(f"alice-uta git blame --alice-id replay:{symbol}")["lots"]
        assert [(lot["opened_at"][:10], Decimal(lot["qty"]), round(Decimal(lot["cost"]), 6)) for lot in lots] == sorted(
            (real_day[each.cost.date], each.units.number, round(each.cost.number, 6))
            for each in balances[f"Assets:{symbol}"]
        )
    assert Decimal(pnl["income"]) > 1000
    assert abs(Decimal(replay("alice-uta account info")["equity"]) - 1_000_000 - Decimal(pnl["net"])) <= CENT


def closes(symbol):
    import pandas

    return pandas.read_csv(fixture(f"ohlcv-lean/{symbol}.csv"), index_col="date", parse_dates=True)["close"]


def test_return_drawdown_and_sharpe_are_quantstats(replay):
    import pandas
    from quantstats import stats

    points = replay("alice-uta account history --limit 9999")["points"][::-1]
    equity = pandas.Series({pandas.Timestamp(each["at"][:10]): float(each["equity"]) for each in points})
    ours = replay("alice-uta account performance --risk-free-percent 2")["measures"]

    assert len(equity) == len(closes("SPY")[str(START) : str(END)])
    for measures, levels in zip(ours, (equity, closes("SPY")[str(START) : str(END)]), strict=True):
        returns = levels.pct_change().dropna()
        theirs = {
            "return_percent": 100 * stats.comp(returns),
            "max_drawdown_percent": -100 * stats.max_drawdown(returns),
            "volatility_percent": 100 * stats.volatility(returns),
            "sharpe": stats.sharpe(returns, rf=0.02),
        }
        assert {name: float(measures[name]) for name in theirs} == pytest.approx(theirs, abs=0.00501)


def test_risk_is_that_of_todays_positions_with_the_split_taken_out(replay):
    import pandas

    exposure = replay("alice-uta account exposure")
    (total,) = exposure["totals"]
    prices = pandas.DataFrame({symbol: closes(symbol) for symbol in (*SYMBOLS, "SPY")})["2020-01-01" : str(END)].copy()
    prices.loc[:"2020-08-28", "AAPL"] /= 4
    moves = prices.pct_change().dropna()
    daily = sum(moves[each["alice_id"][7:]] * float(each["value"]) for each in exposure["positions"])
    share = daily / float(total["equity"])
    theirs = {
        "volatility_percent": 100 * share.std() * 252**0.5,
        "beta": share.cov(moves["SPY"]) / moves["SPY"].var(),
        "value_at_risk": -daily.quantile(0.05),
    }

    assert {name: float(total[name]) for name in theirs} == pytest.approx(theirs, abs=0.00501)
