from decimal import Decimal

import pytest

from tests.support.desk import place
from tests.support.markets import YAHOO, Coinbase, Yahoo, at, candles

MINUTE = {"minutes": 1}


@pytest.fixture
def yahoo(online, web):
    online.clock.time = at("2026-06-10T15:00")  # a Wednesday, with New York and London open
    online("""alice config set --key market.quotes.us --value '["yahoo"]'""")
    online("""alice config set --key market.bars.us --value '["yahoo"]'""")
    market = Yahoo(web, online.clock)
    market.quote("X", 100, 99.9, 100.1)
    market.days("X", "2026-06-01", [100] * 30)
    return market


def trade(alice, order, code=0):
    return alice.trade(order, account="paper", code=code)["operations"][0]


def cash(alice):
    return Decimal(alice("alice-uta account info --account paper")["cash"])


def orders(alice):
    alice("alice-uta git sync")
    found = alice("alice-uta order history --account paper")["orders"]
    return [(each["status"], each["avg_price"]) for each in sorted(found, key=lambda each: each["order_id"])]


def test_a_new_home_has_one_and_it_asks_the_market_nothing_while_empty(online, web):
    accounts = online("alice-uta account list")["accounts"]
    online("alice-uta account portfolio")
    online("alice-uta git sync")

    assert [(each["id"], each["mode"]) for each in accounts] == [("sim", "sim"), ("paper", "paper")]
    assert (cash(online), web.asked) == (100_000, [])


def test_orders_cross_the_spread_and_survive_a_restart(online, yahoo):
    assert trade(online, "buy 10 x")["avg_price"] == "100.1"
    assert trade(online, "sell 4 X")["avg_price"] == "99.9"
    online.restart()

    assert (cash(online), online.held("paper")) == (Decimal("99398.60"), {"X": "6"})


def test_imported_and_hand_set_prices_are_never_used(online, yahoo, tmp_path):
    (tmp_path / "x.csv").write_text("date,open,high,low,close\n2026-06-09,1,1,1,1\n")
    for symbol in ("X", "ONLYMINE"):
        online(f"alice market import --symbol {symbol} --file {tmp_path}/x.csv")
        online.price(symbol, 1)

    assert trade(online, "buy 10 X")["avg_price"] == "100.1"
    online.fails(3, place("buy 1 ONLYMINE", "paper"))
    online.fails(4, "alice-uta sim price --alice-id paper:X --price 1")
    online.fails(4, f"alice-uta sim load --alice-id paper:X --file {tmp_path}/x.csv")


def test_pence_are_converted_and_a_missing_rate_is_never_one(online, yahoo):
    yahoo.quote("VOD.L", 250, currency="GBp")
    online.fails(3, "alice-uta contract quote --alice-id paper:VOD.L")

    yahoo.quote("GBPUSD=X", 1.25, kind="CURRENCY")
    assert trade(online, "buy 100 VOD.L")["avg_price"] == "2.5"

    info = online("alice-uta account info --account paper")
    assert (info["cash"], info["equity"]) == ("99687.50", "100000.00")


def test_a_rate_that_the_market_quotes_the_other_way_round_is_turned(online, yahoo):
    online.clock.time = at("2026-06-10T02:00")
    yahoo.quote("0700.HK", 780, currency="HKD")
    yahoo.quote("USDHKD=X", 7.8, currency="HKD", kind="CURRENCY")

    trade(online, "buy 10 0700.HK")

    assert cash(online) == 99_000


def test_a_currency_is_traded_against_the_dollar_so_that_a_move_reaches_the_cash(online, yahoo):
    yahoo.quote("USDJPY=X", 126, 125, 128, currency="JPY", kind="CURRENCY")
    assert online.fails(4, place("buy 1000 USD/JPY", "paper"))["hint"] == "to be long of it, sell JPY/USD"

    assert trade(online, "buy 100000 JPY/USD")["avg_price"] == "0.008"
    online.clock.advance(minutes=1)
    yahoo.quote("USDJPY=X", 100, currency="JPY", kind="CURRENCY")
    trade(online, "sell 100000 JPY/USD")

    assert cash(online) == 100_200


def test_an_order_on_a_holiday_waits_for_the_next_open(online, yahoo):
    online.clock.time = at("2026-06-19T15:00")  # Juneteenth, a Friday
    yahoo.quote("X", 100, time="2026-06-18T20:00")
    assert trade(online, "buy 10 X")["status"] == "submitted"
    assert trade(online, "buy 1 X --tif ioc", code=4)["status"] == "rejected"

    online.clock.time = at("2026-06-22T14:00")
    yahoo.quote("X", 107)
    yahoo.bars["X", "1m"] = candles("2026-06-22T13:30", MINUTE, [(103, 105, 102, 104), 106])

    assert orders(online)[0] == ("filled", "103")


def test_after_downtime_resting_orders_meet_the_bars_in_their_order(online, yahoo):
    trade(online, "buy 10 X --take-profit 105 --stop-loss 95")
    yahoo.bars["X", "5m"] = candles(
        "2026-06-10T14:55", {"minutes": 5}, [(100, 110, 100, 100), 100, 100, (99, 99, 94, 96)]
    )
    yahoo.quote("X", 106)

    online.clock.advance(days=7)
    online.restart()

    assert orders(online) == [("filled", "100.1"), ("filled", "95"), ("cancelled", None)]
    assert online.held("paper") == {}


def test_a_day_order_ends_at_the_bell_and_a_later_price_does_not_fill_it(online, yahoo):
    trade(online, "buy 10 X --limit-price 95")
    yahoo.bars["X", "1m"] = candles("2026-06-10T19:59", MINUTE, [99]) + candles("2026-06-11T13:30", MINUTE, [90, 90])
    yahoo.quote("X", 90)

    online.clock.advance(days=1)

    assert orders(online) == [("expired", None)]


def test_a_trailing_stop_is_not_hit_by_a_bar_that_it_has_seen(online, yahoo):
    trade(online, "buy 10 X")
    trade(online, "sell 10 X --trail-percent 5 --tif gtc")
    yahoo.bars["X", "1m"] = candles("2026-06-10T15:01", MINUTE, [100, 110, 109])
    yahoo.quote("X", 109)

    for _ in range(2):
        online.clock.advance(minutes=10)
        assert orders(online)[1] == ("submitted", None)
        online.restart()


def test_with_no_bars_an_order_waits_and_can_still_be_cancelled(online, web, yahoo):
    order_id = trade(online, "buy 10 X --limit-price 95 --tif gtc")["order_id"]
    online.clock.advance(hours=1)
    yahoo.quote("X", 94)
    web.serve(f"{YAHOO}/v8/*", "down", 503)
    assert orders(online) == [("submitted", None)]

    online.push(online(f"alice-uta order cancel --order-id {order_id} --message stop")["hash"])

    assert orders(online) == [("cancelled", None)]


def test_a_split_and_a_dividend_are_taken_in_once(online, yahoo):
    yahoo.quote("X", 400)
    trade(online, "buy 10 X")
    yahoo.split("X", "2026-06-12", 4)
    yahoo.dividend("X", "2026-06-11", 0.25)
    yahoo.quote("X", 100)

    for _ in range(2):
        online.clock.advance(days=5)
        (position,) = online("alice-uta account portfolio --account paper")["positions"]
        assert (position["qty"], position["avg_cost"], position["unrealized_pnl"]) == ("40", "100", "0.00")
        assert cash(online) == 96_010


def test_a_fall_that_could_be_a_split_is_no_price_until_that_is_known(online, web, yahoo):
    trade(online, "buy 10 X")
    online.clock.advance(days=1)
    yahoo.quote("X", 25)
    web.serve(f"{YAHOO}/v8/*", "down", 503)

    (position,) = online("alice-uta account portfolio --account paper")["positions"]

    assert (position["qty"], position["price"]) == ("10", None)


def test_a_stale_price_fills_nothing(online, web, yahoo):
    trade(online, "buy 10 X")
    commit = online.commit("sell 10 X", account="paper")["hash"]
    online.clock.advance(hours=1)
    web.down = True

    online.push(commit, code=4)

    assert online.held("paper") == {"X": "10"}
    assert online("alice-uta account info --account paper")["stale"]


def test_coins_trade_on_sunday_and_an_index_does_not_trade(online, web, yahoo):
    online.clock.time = at("2026-06-14T03:00")
    Coinbase(web, online.clock).ticker = {"price": "60000", "bid": "59999", "ask": "60001"}
    yahoo.quote("^GSPC", 7000, kind="INDEX")

    assert trade(online, "buy 0.1 BTC-USD")["avg_price"] == "60001"
    assert online.fails(4, place("buy 1 SPX", "paper"))["code"] == "not-tradable"


def test_search_lists_what_it_can_trade(online, yahoo):
    found = online("alice-uta contract search --query 'S&P 500' --account paper")

    assert "paper:SPY" in str(found)
    assert "GSPC" not in str(found)


def portfolio(alice):
    return [(each["qty"], each["price"]) for each in alice("alice-uta account portfolio --account paper")["positions"]]


@pytest.mark.parametrize("later", [{"hours": 2}, {"days": 4}])
def test_a_split_and_a_dividend_that_are_listed_late_are_not_lost(online, yahoo, later):
    yahoo.quote("X", 400)
    trade(online, "buy 50 X")
    online.clock.advance(days=1)
    yahoo.quote("X", 100)
    assert portfolio(online) == [("50", "100")]

    yahoo.split("X", "2026-06-11", 4)
    yahoo.dividend("X", "2026-06-11", 0.5)

    for _ in range(2):
        online.clock.advance(**later)
        assert (portfolio(online), cash(online)) == ([("200", "100")], 80_100)


@pytest.mark.parametrize(("ex_date", "paid"), [("2026-06-11", 10), ("2026-06-12", 0)])
def test_a_late_dividend_is_paid_on_what_was_held_at_its_ex_date(online, yahoo, ex_date, paid):
    yahoo.quote("X", 100)
    trade(online, "buy 10 X")
    online.clock.advance(days=1)
    trade(online, "sell 10 X")
    yahoo.dividend("X", ex_date, 1)
    online.clock.advance(days=1)

    assert cash(online) == 100_000 + paid


def test_a_holding_that_has_lost_its_quote_can_be_written_off(online, web, yahoo):
    yahoo.quote("X", 100)
    trade(online, "buy 10 X --stop-loss 50")
    line = "alice-uta position write-off --alice-id paper:X --price 30 --yes"
    assert "can be sold" in online.fails(4, line)["message"]
    online.clock.advance(days=1)
    web.down = True
    assert online.fails(4, line, workspace=online.workspace("research"))["code"] == "owner-only"

    online(line)

    assert (online.held("paper"), cash(online), online("alice-uta order list")["orders"]) == ({}, 99_300, [])
    assert online("alice-uta account pnl --account paper")["net"] == "-700.00"
    assert "owner wrote off X at 30" in online("alice-uta git log")["commits"][0]["message"]


def test_an_account_in_euros_pays_for_dollars_at_the_rate(online, yahoo):
    yahoo.quote("X", 100)
    yahoo.quote("EURUSD=X", 1.25)
    online("alice-uta account add --id euros --broker paper --currency EUR --cash 10000")

    online.trade("buy 10 X", account="euros")

    info = online("alice-uta account info --account euros")
    assert (info["currency"], info["cash"], info["equity"]) == ("EUR", "9200.00", "10000.00")


@pytest.mark.parametrize(
    ("ratio", "price", "order", "held"), [(4, 100, "buy 1 X", "201"), (0.1, 4000, "sell 1 X", "4")]
)
def test_a_trade_before_a_split_is_listed_leaves_the_rest_to_split(online, yahoo, ratio, price, order, held):
    online("alice-uta guard remove --account paper --type max-position-size")
    yahoo.quote("X", 400)
    trade(online, "buy 50 X")
    online.clock.advance(days=1)
    yahoo.quote("X", price)
    trade(online, order)
    yahoo.split("X", "2026-06-11", ratio)
    online.clock.advance(hours=2)

    assert online.held("paper") == {"X": held}
    assert online("alice-uta account pnl --account paper")["incomplete"] == []
    assert online("alice-uta account info --account paper")["equity"] == "100000.00"


def test_a_late_dividend_from_before_a_split_is_paid_on_the_old_shares(online, yahoo):
    yahoo.quote("X", 400)
    trade(online, "buy 50 X")
    yahoo.split("X", "2026-06-12", 4)
    yahoo.quote("X", 100)
    online.clock.advance(days=2)
    assert cash(online) == 80_000
    yahoo.dividend("X", "2026-06-11", 0.25)
    online.clock.advance(hours=2)

    assert cash(online) == 80_050
