import json
from decimal import Decimal

import ccxt
import pytest

from alice_uta.brokers.crypto.broker import DIALECTS
from alice_uta.brokers.crypto.dialect import Dialect
from tests.support.outside import fixture
from tests.venues.accounts import SECRETS

each_venue = pytest.mark.parametrize("at", DIALECTS, indirect=True)


@each_venue
def test_a_fee_in_the_coin_shrinks_the_holding_and_a_close_leaves_dust(at):
    at.venue.fee = Decimal("0.0025")
    at.trade("buy 1 X")
    assert at.held() == {"ETH/USDT": "0.9975"}

    assert at.do(f"position close --alice-id {at.id}:eth")["filled_qty"] == "0.997"

    assert at.held() == {"ETH/USDT": "0.0005"}
    assert not at.venue.orders_received()[-1].get("reduceOnly")
    fees = [(each["fee"], each["fee_currency"], each["fee_paid"]) for each in at("order trades")["trades"]]
    assert fees == [("0.24925", "USDT", None), ("0.25", "USDT", "0.0025 ETH")]
    assert at("git verify")["ok"]


@each_venue
def test_a_short_perpetual_shows_its_leverage_pays_funding_and_closes_reduce_only(at):
    at("guard set --type no-short --value false")
    at.trade("sell 2 ETH/USDT:USDT")
    stop = at.trade("buy 2 ETH/USDT:USDT --stop-price 120 --reduce-only")["order_id"]
    at.venue.move("ETH/USDT:USDT", 110)
    at.alice.clock.advance(minutes=2)
    at.venue.book("funding", "USDT", "-0.5")

    portfolio = at("account portfolio")
    (position,) = portfolio["positions"]
    shown = [position[name] for name in ("qty", "unrealized_pnl", "leverage", "liquidation_price")]
    assert (shown, portfolio["accounts"][0]["equity"]) == (["-2", "-20.00", "50", "98"], "99980.00")
    assert "-0.5 USDT on ETH/USDT:USDT" in at("git sync")["commits"][0]["message"]
    assert [each["order_id"] for each in at.working()] == [stop]

    at.do(f"position close --alice-id {at.id}:ETH-USDT-SWAP --qty 1")
    assert at.venue.orders_received()[-1]["reduceOnly"] in (True, "true")
    assert at.do(f"order cancel --order-id {stop}")["status"] == "cancelled"
    at.venue.fault = "lose the reply"
    at.trade("buy 1 ETH/USDT:USDT --stop-price 120 --reduce-only", code=6)
    at("git sync")
    at.venue.move("ETH/USDT:USDT", 121)
    at("git sync")
    assert (at.shown()["status"], at.shown()["avg_price"], at.held()) == ("filled", "121", {})
    assert at("git verify")["ok"]


def test_a_perpetual_is_sized_in_contracts(connect):
    at = connect("okx")

    bought = at.do("order place --alice-id okx:XRP/USDT:USDT --side buy --notional 200")

    assert (bought["filled_qty"], at.venue.orders_received()[0]["sz"]) == ("10", "10")
    assert at("account portfolio")["positions"][0]["value"] == "200.00"
    assert at.commit("buy 10 XRP/USDT:USDT")["operations"][0]["value"] == "200.00"


@pytest.mark.parametrize("at", ["binance", "bybit"], indirect=True)
def test_an_order_below_the_minimum_is_refused_and_never_rounded_up(at):
    error = at.alice.fails(4, f"alice-uta order place --alice-id {at.id}:ADA/USDT --side buy --notional 10")
    assert "3 ADA/USDT, worth 9, and the smallest valid size is 4" in error["message"]


@each_venue
def test_equity_counts_every_coin_and_names_one_that_has_no_market(at):
    at.venue.cash, at.venue.held = Decimal(10), {"XRP/USDT": Decimal(50), "BNB/USDT": 0, "AIRDROP/USDT": Decimal(9)}

    info = at("account info")

    assert (info["currency"], info["cash"], info["equity"], info["unvalued"]) == (
        "USDT",
        "10.00",
        "110.00",
        ["9 AIRDROP"],
    )
    at.trade("buy 0.1 X")


@each_venue
def test_a_nineteen_digit_id_stays_the_same_string(at):
    id = at.trade("buy 1 X --limit-price 95")["order_id"]
    assert (len(id), id, at.working()[0]["order_id"]) == (19, at.venue.tickets[0].id, id)


@pytest.mark.parametrize(
    ("name", "demo"),
    [
        ("binance", lambda headers: headers["X-Forwarded-Host"].startswith("demo-")),
        ("bybit", lambda headers: headers["X-Forwarded-Host"] == "api-demo.bybit.com"),
        ("okx", lambda headers: headers.get("x-simulated-trading") == "1"),
    ],
)
@pytest.mark.parametrize("mode", ["paper", "live"])
def test_every_request_is_for_the_venues_own_test_mode_or_none_is(connect, name, demo, mode):
    at = connect(name, flags=f"--mode {mode} --yes")
    at.trade("buy 1 X")
    assert {demo(request.headers) for request in at.venue.requests} == {mode == "paper"}


@pytest.mark.parametrize("name", ["kraken", "bitget", "binanceus"])
def test_paper_is_refused_where_no_test_mode_is_certain(alice, venues, name):
    alice.set_passphrase()
    add = f"alice-uta account add --id x --broker ccxt --exchange {name} --base-url {venues('generic', None).url}"
    assert alice.fails(4, add, secrets=SECRETS)["code"] == "no-test-mode"


def test_an_untested_venue_takes_plain_spot_orders_only(connect):
    at = connect("generic")
    assert "stop orders" in at.refuses("sell 1 X --stop-price 90")
    assert "--tif ioc" in at.refuses("buy 1 X --limit-price 90 --tif ioc")


def test_a_bybit_spot_stop_that_the_price_has_passed_is_not_sent(connect):
    at = connect("bybit")
    at.trade("buy 1 X")
    assert "would sell at once" in at.refuses("sell 1 X --stop-price 101")
    assert len(at.venue.orders_received()) == 1


def test_a_binance_key_for_spot_alone_works_but_never_hides_a_known_perpetual(connect):
    at = connect("binance")
    at.venue.allows_futures = False
    at("account reconnect")
    at.trade("buy 1 X")
    at.venue.allows_futures = True
    at("account reconnect")
    at.trade("buy 1 ETH/USDT:USDT")

    at.venue.allows_futures = False
    at.restart()

    assert at("account portfolio", code=4)["error"]["code"] == "bad-keys"


def test_binance_orders_in_two_symbols_with_one_id_stay_apart(connect):
    at = connect("binance")
    id = at.trade("buy 1 X --limit-price 95")["order_id"]
    at.venue.accept("XRP/USDT", "buy", 5, limit=1).id = id
    assert {each["order_id"] for each in at.working()} == {id, f"{id}@XRP/USDT"}

    at.do(f"order cancel --order-id {id}@XRP/USDT")

    assert [ticket.state for ticket in at.venue.tickets] == ["open", "cancelled"]


def test_a_fee_in_bnb_and_a_deposited_coin_change_their_positions(connect):
    at = connect("binance", lambda venue: venue.hold("BNB/USDT", 1), "--mode live --yes")
    at.alice.clock.advance(minutes=2)
    at.venue.deposit(3, "ETH")
    ticket = at.venue.accept("XRP/USDT", "buy", 5)
    at.venue.trades[-1].fee, at.venue.trades[-1].fee_in = Decimal("0.01"), "BNB"
    at.venue.credit("BNB", Decimal("-0.01"))

    message = at("git sync")["commits"][0]["message"]

    assert all(part in message for part in (ticket.id, "BNB/USDT changed by -0.01 (fee)", "by 3 (transfer)"))
    assert at("git verify")["ok"]


@pytest.mark.parametrize(
    ("name", "path", "recording", "expected"),
    [
        (
            "binance",
            "/fapi/v1/openAlgoOrders",
            "binance/futures/http_json/open_algo_orders",
            ("stop", "0.001", "45000"),
        ),
        ("bybit", "/v5/order/realtime", "bybit/http_get_orders_realtime", ("limit", "0.01", "3930.41")),
        ("okx", "/api/v5/trade/orders-algo-pending", "okx/http_get_orders_algo_pending", ("stop-limit", "1", "40000")),
        (
            "okx",
            "/api/v5/trade/orders-algo-pending",
            "okx/http_get_orders_algo_pending_attached_oco",
            ("stop", "0.01", "39000"),
        ),
        (
            "okx",
            "/api/v5/trade/orders-algo-pending",
            "okx/http_get_orders_algo_pending_close_fraction",
            ("stop", "0", "50000"),
        ),
        ("okx", "/api/v5/trade/orders-pending", "okx/http_get_orders_pending", ("limit", "0.1", "103500")),
    ],
)
def test_recorded_listings_are_read(connect, monkeypatch, name, path, recording, expected):
    text = fixture(f"exchange-http-nautilus/{recording}.json").read_text()
    at, body = connect(name), json.loads(text.replace("BTC", "ETH"))
    answer = at.venue.answer
    monkeypatch.setattr(at.venue, "answer", lambda asked: (200, body) if asked.path == path else answer(asked))

    listed = at("order list")

    terms = [(each["type"], each["qty"], each["stop_price"] or each["limit_price"]) for each in listed["orders"]]
    assert not listed["incomplete"]
    assert expected in terms, terms


@pytest.mark.parametrize("at", ["binance", "okx"], indirect=True)
@pytest.mark.parametrize("is_answered", [True, False])
def test_a_stop_that_triggers_before_its_cancel_is_not_replaced(at, monkeypatch, is_answered):
    id = at.trade("buy 2 ETH/USDT:USDT --stop-price 105")["order_id"]
    at.alice(f"alice-uta order cancel --order-id {id}")
    at.alice(f"alice-uta order place --alice-id {at.id}:ETH/USDT:USDT --side buy --qty 2 --stop-price 104")
    hash, answer = at("git commit --message 'move the stop'")["hash"], at.venue.answer

    def triggering(request):
        if request.method == "DELETE" or "cancel" in request.path:
            at.venue.move("ETH/USDT:USDT", 105)
            return answer(request) if is_answered else None
        return answer(request)

    monkeypatch.setattr(at.venue, "answer", triggering)
    at.pushed = at.alice.push(hash, 4 if is_answered else 6)
    at("git sync")

    assert (at.shown()["status"], at.held()) == ("rejected", {"ETH/USDT:USDT": "2"})
    events = [each["type"] for each in at.alice("alice events --type order")["events"]]
    assert "order.replaced" in events
    assert "order.cancelled" not in events


@pytest.mark.parametrize("at", ["binance", "bybit"], indirect=True)
def test_a_perpetual_worth_less_than_the_minimum_can_be_closed(at):
    at.trade("buy 0.2 ETH/USDT:USDT")
    at.venue.move("ETH/USDT:USDT", 90)

    assert at.do(f"position close --alice-id {at.id}:ETH/USDT:USDT")["filled_qty"] == "0.2"


def test_an_isolated_position_on_okx_gets_its_stop_in_that_margin_mode(connect):
    at = connect("okx", lambda venue: venue.hold("ETH/USDT:USDT", 2))
    at.venue.margin_mode = "isolated"

    at.trade("sell 2 ETH/USDT:USDT --stop-price 90 --reduce-only")
    at.trade("buy 1 X")

    assert [each["tdMode"] for each in at.venue.orders_received()] == ["isolated", "cash"]


def test_a_working_order_in_a_delisted_pair_stops_no_sync_and_can_be_cleared(connect):
    at = connect("bybit")
    id = at.trade("buy 10 XRP/USDT --limit-price 1.9")["order_id"]
    at.venue.tickets.clear()
    del at.venue.listed["XRP/USDT"]
    at.alice.clock.advance(days=1)

    at("git sync")

    assert "no longer knows" in at.do(f"order cancel --order-id {id}")["reason"]


def test_an_order_missing_after_the_venue_may_have_forgotten_it_stays_unknown(connect):
    at = connect("bybit")
    at.venue.fault = "lose the reply"
    at.venue.lists_late = True
    at.trade("buy 1 X", code=6)
    at.alice.clock.advance(days=8)

    at("git sync")

    assert at.shown()["status"] == "unknown"


@pytest.mark.parametrize(
    ("name", "expected"), [("luno", True), ("hashkey", True), ("gate", True), ("kraken", False), ("bybit", False)]
)
def test_a_venue_that_reads_a_market_buys_size_as_a_sum_is_known(name, expected):
    assert DIALECTS.get(name, Dialect)(name, {}, is_paper=False).buys_by_cost() == expected


def test_a_venue_with_no_market_orders_says_so_before_the_push():
    assert Dialect("gemini", {}, is_paper=False).abilities({"spot": True}).types == {"limit"}


def test_a_client_id_that_the_venue_has_seen_is_no_rejection():
    assert not Dialect("kraken", {}, is_paper=False).is_refusal(ccxt.DuplicateOrderId("the id is in use"))


def test_an_untested_venues_fills_are_read_past_its_first_page(connect):
    at = connect("generic")
    for qty in range(1, 6):
        at.alice.clock.advance(seconds=1)
        at.venue.accept(at.symbol, "buy", qty)

    at("git sync")

    assert sorted(each["qty"] for each in at("order trades")["trades"]) == list("12345")
