"""A replay meets the bars that research reads, in the order and at the times at which life would."""

from decimal import Decimal

import pytest

from tests.support.bar_files import imported, loaded, weekdays
from tests.support.desk import place

DAYS = weekdays("2024-03-04", 10)


@pytest.fixture(autouse=True)
def _replay(alice):
    alice("alice-uta account add --id replay --broker sim --start 2024-03-04 --cash 10000")
    alice("alice-uta guard remove --account replay --type max-position-size")


def advance(alice, day="2024-03-28"):
    return alice(f"alice-uta sim advance --account replay --to {day}")


def fills(alice):
    return [f"{each['side']} {each['qty']} at {each['price']}" for each in alice("alice-uta order trades")["trades"]][
        ::-1
    ]


def together(alice, *orders):
    for order in orders:
        alice(place(order, "replay"))
    alice.push(alice("alice-uta git commit --account replay --message why")["hash"])


def quoted(alice, symbol="X"):
    return alice(f"alice-uta contract quote --alice-id replay:{symbol}")["quotes"][0]


@pytest.mark.parametrize("in_one_commit", [True, False])
def test_an_order_at_the_close_meets_the_next_bar(alice, in_one_commit):
    loaded(alice, "X", DAYS[:4], [90, "100 101 99 100", "100 120 100 105", "95 96 94 95"])
    orders = ["buy 10 X", "sell 10 X --trail-percent 10"]
    for commit in [orders] if in_one_commit else [[order] for order in orders]:
        together(alice, *commit)
    assert fills(alice) == []

    advance(alice)

    assert fills(alice) == ["buy 10 at 100", "sell 10 at 108"]
    assert alice("alice-uta account pnl --account replay")["net"] == "80.00"


def test_a_sale_pays_for_the_buy_after_it_which_is_cut_to_the_cash(alice):
    loaded(alice, "Z", DAYS[:3], [100, 100, 90])
    loaded(alice, "A", DAYS[:3], [100, 100, 120])
    together(alice, "buy 100 Z")
    advance(alice, DAYS[1])
    together(alice, "sell 100 Z", "buy 100 A", "sell 100 A --stop-price 50")

    advance(alice, DAYS[2])

    assert fills(alice)[1:] == ["sell 100 at 90", "buy 75 at 120"]
    assert [order["qty"] for order in alice("alice-uta order list")["orders"]] == ["75"]


def test_orders_that_wait_for_the_open_count_against_the_guards(alice):
    loaded(alice, "X", DAYS[:2], [100, 100])
    alice("alice-uta guard set --account replay --type max-position-size --value 25")
    alice.trade("buy 20 X", account="replay")

    assert "max-position-size" in alice.trade("buy 19 X", account="replay", code=4)["error"]["message"]


def test_a_price_that_is_set_by_hand_fills_at_once(alice):
    alice.price("X", 50, "replay")
    together(alice, "buy 10 X")

    assert fills(alice) == ["buy 10 at 50"]


def test_the_share_of_volume_holds_on_the_first_bar(alice):
    alice("alice-uta sim costs --account replay --volume-percent 10")
    loaded(alice, "X", DAYS[:2], ["100 100 100 100 200", "100 100 100 100 200"])
    together(alice, "buy 50 X")
    advance(alice)

    assert fills(alice) == ["buy 20 at 100"]


def test_a_week_is_not_seen_before_it_ends_nor_met_once_it_has_begun(alice):
    loaded(alice, "X", ["2024-02-19", "2024-02-26", "2024-03-04", "2024-03-11"], [80, 90, 100, 110])
    assert quoted(alice)["price"] == "90"
    together(alice, "buy 1 X")
    advance(alice)

    assert fills(alice) == ["buy 1 at 110"]


@pytest.mark.parametrize("prices", [[400, 400, 100, 100], [100, 100, 100, 100]], ids=["raw", "adjusted"])
def test_a_replay_plays_an_import_with_its_splits_and_dividends(alice, prices):
    actions = ["0 0", "0 0", "0 4", "0.5 0"]
    rows = [f"{each} {each} {each} {each} 1000 {action}" for each, action in zip(prices, actions, strict=True)]
    imported(alice, "X", DAYS[:4], rows, extra=",dividend,split")
    assert quoted(alice)["price"] == "400"
    together(alice, "buy 10 X")

    advance(alice, DAYS[3])

    assert (alice.held("replay"), alice("alice-uta account pnl --account replay")["net"]) == ({"X": "40"}, "20.00")
    assert alice("alice analysis backtest --symbol X --entry true --cash 4000")["strategy"]["equity"] == "4020.00"
    assert [bar["close"] for bar in alice("alice market bars --symbol X")["bars"]] == ["100"] * 4
    assert alice(f"alice market quote --symbol X --as-of {DAYS[1]}")["quotes"][0]["price"] == "400"


def test_what_one_account_loads_no_other_sees(alice):
    alice("alice-uta account add --id other --broker sim --start 2024-03-04")
    loaded(alice, "X", DAYS[:2], [100, 100])

    assert alice.fails(3, "alice-uta contract quote --alice-id other:X")["code"] == "no-price"
    assert alice("alice market imports")["imports"] == []


@pytest.mark.parametrize("ratio", ["1:3", "1/3", "0.333333333333"])
@pytest.mark.parametrize(("bought", "left"), [((100, 200), "100"), ((100,), "33.33333333")])
def test_a_reverse_split_leaves_nothing_behind(alice, ratio, bought, left):
    alice.price("X", 10)
    for qty in bought:
        alice.trade(f"buy {qty} X")
    alice(f"alice-uta sim split --alice-id sim:X --ratio {ratio}")
    assert alice.held() == {"X": left}

    alice.push(alice("alice-uta position close --alice-id sim:X --message out")["hash"])

    report = alice("alice-uta account pnl --account sim")
    assert (alice.held(), report["incomplete"], Decimal(report["net"])) == ({}, [], 0)


def test_symbols_mean_what_they_mean_in_research(alice):
    for symbol in ("BTC-USD", "EURUSD=X", "SPY"):
        alice.price(symbol, 10)

    found = [alice(f"alice-uta contract details --alice-id sim:{each}") for each in ("btcusd", "EUR/USD", "SPY")]

    named = [(each["alice_id"], each["asset_class"]) for each in found]
    assert named == [("sim:BTC/USD", "crypto"), ("sim:EUR/USD", "currency"), ("sim:SPY", "etf")]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("price --alice-id replay:X --price 7", "research set X to 7"),
        ("dividend --alice-id replay:X --amount 500", "research gave X a dividend of 500"),
        ("split --alice-id replay:X --ratio 3:2", "research gave X a split of 3 for 2"),
        ("advance --account replay --to 2024-03-08", "research moved the clock to 2024-03-08"),
    ],
)
def test_whoever_moves_a_simulated_market_is_named(alice, line, said):
    alice.price("X", 10, "replay")
    alice(f"alice-uta sim {line}", workspace=alice.workspace("research"))

    newest = alice("alice-uta git log --account replay")["commits"][0]

    assert newest["author"] == "research"
    assert said in newest["message"]


def equity(alice):
    return alice("alice-uta account info --account replay")["equity"]


@pytest.mark.parametrize("line", ["alice market split --symbol X", "alice-uta sim split --alice-id replay:X"])
def test_a_later_split_of_adjusted_bars_that_is_recorded_under_way_changes_no_equity(alice, line):
    imported(alice, "X", DAYS, [100] * 10)
    together(alice, "buy 50 X", "sell 50 X --stop-price 90")
    advance(alice, DAYS[1])
    alice(f"{line} --ratio 4 --on {DAYS[5]}")

    for day, held in ((2, "12.5"), (5, "50")):
        advance(alice, DAYS[day])
        assert (equity(alice), alice.held("replay")) == ("10000.00", {"X": held})
    assert "has been played" in alice.fails(2, "alice-uta sim split --alice-id replay:X --ratio 4")["message"]


@pytest.mark.parametrize("how", ["a leg fills first", "the entry expires", "the entry is cancelled"])
def test_an_order_that_was_to_close_never_sells_short(alice, how):
    loaded(alice, "X", DAYS[:3], [100, "100 100 100 100 50", 80])
    if how == "a leg fills first":
        together(alice, "buy 10 X --stop-loss 90")
        advance(alice, DAYS[1])
        together(alice, "sell 10 X")
    else:
        alice("alice-uta sim costs --account replay --volume-percent 10")
        together(alice, "buy 15 X", "sell 15 X --stop-price 90")
    if how == "the entry is cancelled":
        alice.push(alice("alice-uta order cancel --order-id replay-1 --message no")["hash"])

    advance(alice)

    assert (alice.held("replay"), alice("alice-uta order list")["orders"]) == ({}, [])


def test_a_replay_does_not_play_through_an_unrecorded_split(alice):
    imported(alice, "X", DAYS[:3], [400, 400, 100])
    together(alice, "buy 10 X")

    hint = alice.fails(2, f"alice-uta sim advance --account replay --to {DAYS[2]}")["hint"]
    alice(hint.partition(": ")[2].partition(" (")[0])
    advance(alice, DAYS[2])

    assert (equity(alice), alice.held("replay")) == ("10000.00", {"X": "40"})


def test_a_split_within_a_raw_week_is_no_high(alice):
    weeks = ["2024-02-26", "2024-03-04", "2024-03-11", "2024-03-18", "2024-03-25"]
    imported(alice, "X", weeks, [100, 100, 100, "100 100 25 25", 25])
    backtest = "alice analysis backtest --symbol X --entry true --interval 1w"
    assert alice.fails(2, backtest)["code"] == "unrecorded-split"
    alice("alice market split --symbol X --ratio 4 --on 2024-03-20")
    together(alice, "buy 10 X --take-profit 120 --tif gtc")

    advance(alice, "2024-03-31")

    assert (fills(alice), equity(alice)) == (["buy 10 at 100"], "10000.00")
    assert alice(backtest)["buy_and_hold"]["return_percent"] == "0.00"


def test_sydneys_first_hour_belongs_to_its_own_day(alice):
    times = [f"2024-03-{day:02}T{hour}:00+11:00" for day in (4, 5, 6) for hour in range(10, 16)]
    imported(alice, "X", times, [99] * 6 + [100] * 6 + [50] * 6)
    alice("alice market split --symbol X --ratio 2 --on 2024-03-06")
    assert quoted(alice)["price"] == "99"
    together(alice, "buy 10 X --stop-loss 80")

    advance(alice, "2024-03-06")

    assert (fills(alice), alice.held("replay")) == (["buy 10 at 100"], {"X": "20"})
    assert alice("alice market bars --symbol X")["bars"][-1]["open"] == "50"


def test_hourly_bars_of_some_days_hide_no_other_day(alice):
    imported(alice, "X", DAYS, [100] * 4 + [75] + [100] * 5)
    imported(alice, "X", [f"{DAYS[day]}T{hour}:00Z" for day in (2, 7) for hour in range(14, 20)], [100] * 12)
    together(alice, "buy 10 X --stop-loss 80")
    advance(alice)

    assert fills(alice) == ["buy 10 at 100", "sell 10 at 75"]


def test_a_sum_of_money_is_spent_at_the_open(alice):
    loaded(alice, "X", DAYS[:2], [100, 150])
    alice.push(alice("alice-uta order place --alice-id replay:X --side buy --notional 900 --message why")["hash"])
    advance(alice)

    assert fills(alice) == ["buy 6 at 150"]


def test_an_import_from_abroad_is_not_taken_for_dollars(alice):
    imported(alice, "VOD.L", DAYS, [250] * 10)

    assert alice.fails(4, "alice-uta contract quote --alice-id replay:VOD.L")["code"] == "no-currency"
