from decimal import Decimal

import pytest

from tests.support.desk import place


@pytest.fixture
def replay(alice, tmp_path):
    """X closes at 100 on the first day. Give the bars that follow as "open high low close [volume]"."""

    def play(order, *bars):
        rows = [
            f"2024-03-{day:02},{','.join([*bar.split(), '1000000'][:5])}"
            for day, bar in enumerate(("100 100 100 100", *bars), 4)
        ]
        (tmp_path / "x.csv").write_text("\n".join(["date,open,high,low,close,volume", *rows]))
        alice(f"alice-uta sim load --alice-id replay:X --file {tmp_path}/x.csv")
        alice.trade(order, account="replay")
        alice("alice-uta sim advance --account replay --to 2024-03-28")
        return [
            f"{fill['side']} {fill['qty']} at {fill['price']}" for fill in alice("alice-uta order trades")["trades"]
        ][::-1]

    alice("alice-uta account add --id replay --broker sim --start 2024-03-04")
    alice("alice-uta guard remove --account replay --type no-short")
    return play


def statuses(alice):
    return [order["status"] for order in alice("alice-uta order history")["orders"]][::-1]


BRACKET = "buy 10 X --take-profit 110 --stop-loss 95"
DIP = "buy 10 X --limit-price 98 --take-profit 103 --stop-loss 95"


@pytest.mark.parametrize(
    ("order", "bars", "fills"),
    [
        ("buy 10 X --limit-price 105", [], []),
        ("buy 10 X --limit-price 105", ["102 103 99 100"], ["buy 10 at 102"]),
        ("buy 10 X --limit-price 95", ["99 100 94 97"], ["buy 10 at 95"]),
        ("buy 10 X --limit-price 95", ["90 100 89 97"], ["buy 10 at 90"]),
        ("buy 10 X --limit-price 95", ["99 100 96 97", "96 97 90 91"], []),
        ("buy 10 X --limit-price 95 --tif gtc", ["99 100 96 97", "96 97 90 91"], ["buy 10 at 95"]),
        ("buy 10 X --stop-price 105", ["101 106 100 102"], ["buy 10 at 105"]),
        ("sell 10 X --stop-price 95", ["80 99 79 98"], ["sell 10 at 80"]),
        ("sell 10 X --stop-price 95 --limit-price 94 --tif gtc", ["80 85 79 84", "90 96 89 95"], ["sell 10 at 94"]),
        ("sell 10 X --stop-price 95 --limit-price 94", ["99 99 90 91"], ["sell 10 at 95"]),
        ("sell 10 X --trail-percent 10 --tif gtc", ["100 120 99 119", "118 119 100 101"], ["sell 10 at 108"]),
        ("buy 10 X --trail-percent 10 --tif gtc", ["100 100 80 81", "82 95 82 94"], ["buy 10 at 88"]),
        (BRACKET, ["100 101 99 100", "100 111 99 105"], ["buy 10 at 100", "sell 10 at 110"]),
        (BRACKET, ["100 111 94 105"], ["buy 10 at 100", "sell 10 at 95"]),
        (BRACKET, ["100 101 99 100", "85 90 80 88"], ["buy 10 at 100", "sell 10 at 85"]),
        (DIP, ["100 104 97 99"], ["buy 10 at 98"]),
        (DIP, ["100 104 94 99"], ["buy 10 at 98", "sell 10 at 95"]),
        ("sell 10 X --take-profit 90 --stop-loss 105", ["100 106 89 95"], ["sell 10 at 100", "buy 10 at 105"]),
    ],
)
def test_orders_fill_against_bars(replay, order, bars, fills):
    assert replay(order, *bars) == fills


def test_one_leg_cancels_the_other(alice):
    alice.price("AAPL", 100)
    alice.trade("buy 10 AAPL --take-profit 110 --stop-loss 95")
    assert [order["tif"] for order in alice("alice-uta order list")["orders"]] == ["gtc", "gtc"]

    alice.price("AAPL", 110)

    assert (statuses(alice), alice.held()) == (["filled", "cancelled", "filled"], {})


def test_volume_limits_fills_and_legs_grow_with_them(alice, replay):
    alice("alice-uta sim costs --account replay --volume-percent 10")

    fills = replay("buy 100 X --limit-price 99 --stop-loss 90 --tif gtc", "99 99 98 99 300", "99 99 98 99 200")

    assert fills == ["buy 30 at 99", "buy 20 at 99"]
    assert [(order["status"], order["qty"]) for order in alice("alice-uta order list")["orders"]] == [
        ("submitted", "50"),
        ("partial", "100"),
    ]


def test_a_cancelled_order_keeps_what_it_filled(alice):
    alice.price("AAPL", 100)
    alice.trade("buy 200 AAPL")
    order_id = alice.trade("sell 100 AAPL --limit-price 101")["operations"][0]["order_id"]
    alice("alice-uta sim price --alice-id sim:AAPL --price 101 --volume 30")

    (cancel,) = alice.push(alice(f"alice-uta order cancel --order-id {order_id} --message stop")["hash"])["operations"]

    assert (cancel["status"], cancel["filled_qty"], alice.held()) == ("cancelled", "30", {"AAPL": "170"})
    assert alice.fails(4, f"alice-uta order modify --order-id {order_id} --limit-price 99")["hint"].endswith("--qty 70")


@pytest.mark.parametrize(("tif", "filled"), [("ioc", "4"), ("fok", "0")])
def test_immediate_orders_never_rest(alice, tif, filled):
    alice("alice-uta sim price --alice-id sim:AAPL --price 100 --volume 4")

    (operation,) = alice.trade(f"buy 10 AAPL --tif {tif}")["operations"]

    assert (operation["status"], operation["filled_qty"]) == ("cancelled", filled)


def test_a_day_order_ends_with_the_real_day(alice):
    alice.price("AAPL", 100)
    alice.trade("buy 1 AAPL --limit-price 99")
    alice.trade("buy 2 AAPL --limit-price 99 --tif gtc")
    alice.clock.advance(days=1)

    assert [order["qty"] for order in alice("alice-uta order list")["orders"]] == ["2"]


def test_fees_and_slippage_come_out_of_cash(alice):
    alice.price("AAPL", 100)
    alice("alice-uta sim costs --account sim --fee 1 --fee-percent 0.1 --slippage-percent 0.5")

    assert alice.trade("buy 10 AAPL")["operations"][0]["avg_price"] == "100.5"
    assert Decimal(alice("alice-uta account info --account sim")["cash"]) == 100_000 - 1005 - Decimal("2.00")


def test_a_notional_buys_a_fraction_and_never_overspends(alice):
    alice.price("BTC/USD", 30_000)

    alice.push(alice("alice-uta order place --alice-id sim:BTC/USD --side buy --notional 1000 --message some")["hash"])

    assert alice.held() == {"BTC/USD": "0.03333333"}


def test_resting_buys_hold_buying_power(alice):
    alice.price("AAPL", 100)
    alice.trade("buy 100 AAPL --limit-price 90")

    assert alice("alice-uta account info --account sim")["buying_power"] == "91000.00"


def test_a_split_restates_the_position_and_its_stop_and_is_no_loss(alice):
    alice("alice-uta guard set --account sim --type max-daily-loss --value 1")
    alice.price("AAPL", 400)
    alice.trade("buy 10 AAPL --stop-loss 360")

    alice("alice-uta sim split --alice-id sim:AAPL --ratio 4")

    (position,), (stop,) = alice("alice-uta account portfolio")["positions"], alice("alice-uta order list")["orders"]
    assert (position["qty"], position["avg_cost"], position["unrealized_pnl"]) == ("40", "100", "0.00")
    assert (stop["qty"], stop["stop_price"]) == ("40", "90")
    assert alice(place("buy 1 AAPL"))["guards"] == "pass"
    assert alice("alice-uta git verify --account sim")["ok"]


def test_dated_actions_come_before_that_days_open(alice, replay):
    replay("buy 10 X --stop-loss 90", *["100 100 100 100"] * 25, "50 51 49 50")
    alice("alice-uta sim dividend --alice-id replay:X --amount 0.5 --on 2024-03-29")
    alice("alice-uta sim split --alice-id replay:X --ratio 2 --on 2024-03-30")

    alice("alice-uta sim advance --account replay --to 2024-03-31")

    assert (alice.held("replay"), alice("alice-uta account info --account replay")["equity"]) == (
        {"X": "20"},
        "100005.00",
    )


def test_no_price_is_an_error_and_a_generated_one_says_so(alice):
    assert alice.fails(3, place("buy 1 AAPL"))["code"] == "no-price"
    assert alice("alice-uta contract quote --alice-id sim:ACMECO")["quotes"][0]["source"] == "sim (generated)"


def test_share_classes_are_one_instrument_and_suffixes_stay(alice):
    assert [alice.price(symbol, 1)["alice_id"] for symbol in ("brk-b", "BRK.B", "VOD.L", "0700.HK")] == [
        "sim:BRK.B", "sim:BRK.B", "sim:VOD.L", "sim:0700.HK",
    ]  # fmt: skip


def test_the_clock_never_goes_back(alice):
    assert "--start 2020-01-02" in alice.fails(2, "alice-uta sim advance --account sim --to 2020-01-02")["hint"]


def test_what_if_changes_nothing(alice):
    alice.price("AAPL", 100)
    alice.trade("buy 100 AAPL")

    (outcome,) = alice("alice-uta sim what-if --account sim --change aapl=-10%")["accounts"]

    assert (outcome["new_equity"], alice("alice-uta account info --account sim")["equity"]) == ("99000.00", "100000.00")
    alice.fails(3, "alice-uta sim what-if --change MSFT=-10%")
    alice.fails(2, "alice-uta sim what-if --change AAPL=-10")


@pytest.mark.parametrize(
    "flags", ["--stop-loss 105", "--take-profit 95", "--notional 5", "--trail-percent 5 --stop-price 9"]
)
def test_terms_that_make_no_sense_are_not_staged(alice, flags):
    alice.price("AAPL", 100)

    alice.fails(2, place(f"buy 1 AAPL {flags}"))
    assert alice("alice-uta git status")["staged"] == []


def test_slippage_never_turns_a_notional_sale_into_a_short(alice):
    alice.price("AAPL", 100)
    alice.trade("buy 10 AAPL")
    alice("alice-uta sim costs --account sim --slippage-percent 1")

    alice.push(alice("alice-uta order place --alice-id sim:AAPL --side sell --notional 1000 --message all")["hash"])

    assert alice.held() == {}


def test_generated_prices_take_no_split(alice):
    assert "generated" in alice.fails(2, "alice-uta sim split --alice-id sim:ACMECO --ratio 4")["message"]


def test_a_split_is_not_applied_to_a_bar_that_already_shows_it(alice, tmp_path):
    (tmp_path / "X.csv").write_text("date,open,high,low,close\n2020-08-31,125,125,125,125\n")
    alice("alice-uta account add --id past --broker sim --start 2020-08-31")
    alice(f"alice-uta sim load --alice-id past:X --file {tmp_path}/X.csv")

    error = alice.fails(2, "alice-uta sim split --alice-id past:X --ratio 4 --on 2020-08-31")

    assert "has been played" in error["message"]


def test_the_ledger_agrees_with_the_simulator_after_a_one_for_three_split(alice):
    alice.price("AAPL", 100)
    alice.trade("buy 10.12345678 AAPL")

    alice("alice-uta sim split --alice-id sim:AAPL --ratio 0.333333333333")

    assert alice("alice-uta git verify")["ok"]
