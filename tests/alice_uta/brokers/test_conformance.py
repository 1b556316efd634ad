"""One suite for the simulator and every adapter, each with its real SDK and a loopback venue."""

import pytest

from alice_uta.brokers.alpaca import broker as alpaca
from alice_uta.brokers.crypto import dialect
from tests.venues.market import KEYS

TESTED = ["alpaca", "binance", "bybit", "okx", "ibkr"]
OVER_HTTP = TESTED[:-1]


def on(*names):
    return pytest.mark.parametrize("at", names, indirect=True)


everywhere = on("sim", *TESTED, "generic")


@everywhere
def test_a_position_is_bought_valued_and_closed(at):
    bought = at.trade("buy 10 X")
    assert (bought["status"], bought["filled_qty"], bought["avg_price"]) == ("filled", "10", "100")
    assert at.held() == {at.symbol: "10"}

    at.move(110)
    assert (at("account info")["cash"], at("account info")["equity"]) == ("99000.00", "100100.00")
    assert at.do(f"position close --alice-id {at.id}:{at.symbol.lower()}")["status"] == "filled"

    assert at.held() == {}
    assert [(each["side"], each["price"]) for each in at("order trades")["trades"]] == [("sell", "110"), ("buy", "100")]
    assert at("git verify")["ok"]


@everywhere
def test_a_fill_while_alice_is_down_is_recorded_once_and_is_an_event(at):
    assert at.trade("buy 10 X --limit-price 95")["status"] == "submitted"
    at.fill(4)
    at("git sync")
    assert (at.shown()["status"], at.shown()["filled_qty"]) == ("partial", "4")
    at.alice.restart()
    if at.id != "sim":
        at.venue.repeats_fills = True
    at.fill(6)

    at.restart()
    at("git sync")
    ledger = at.ledger()

    assert not at("git sync")["changed"]
    assert at.ledger() == ledger
    assert (at.shown()["status"], at.shown()["filled_qty"], at.shown()["avg_price"]) == ("filled", "10", "95")
    assert [each["qty"] for each in at("order trades")["trades"]] == ["6", "4"]
    assert at.alice("alice events --type order.filled")["total"] == 1
    assert at("git verify")["ok"]


@everywhere
def test_a_cancelled_order_keeps_what_it_filled(at):
    at.trade("buy 200 X")
    id = at.trade("sell 100 X --limit-price 105")["order_id"]
    at.fill(30)

    cancelled = at.do(f"order cancel --order-id {id}")

    assert (cancelled["order_id"], cancelled["status"], cancelled["filled_qty"]) == (id, "cancelled", "30")
    assert at.held() == {at.symbol: "170"}
    assert at.working() == []
    assert "--qty 70" in at.alice.fails(4, f"alice-uta order modify --order-id {id} --qty 100")["hint"]


@on("sim", *TESTED)
def test_a_stop_is_listed_guarded_against_twins_cancelled_and_followed_to_its_fill(at):
    at.trade("buy 10 X")
    first = at.trade("sell 4 X --stop-price 90 --tif gtc")["order_id"]
    assert [(each["order_id"], each["type"], each["stop_price"]) for each in at.working()] == [(first, "stop", "90")]
    assert first in at.alice.push(at.commit("sell 4 X --stop-price 90 --tif gtc")["hash"], 4)["error"]["message"]
    assert at.do(f"order cancel --order-id {first}")["status"] == "cancelled"

    at.trade("sell 10 X --stop-price 95 --limit-price 93 --tif gtc")
    assert [(each["type"], each["limit_price"]) for each in at.working()] == [("stop-limit", "93")]
    at.move(94)
    at("git sync")
    assert "cancelled" not in at("git log")["commits"][0]["message"]

    assert (at.shown()["status"], at.shown()["filled_qty"]) == ("filled", "10")
    assert at("order trades")["trades"][0]["hash"] == at.pushed["hash"]
    assert at("git verify")["ok"]


@everywhere
def test_legs_work_as_a_pair_or_are_refused_before_the_entry(at):
    order = "buy 10 X --take-profit 110 --stop-loss 95"
    if "legs" not in at.alice(f"alice-uta contract details --alice-id {at.id}:{at.symbol}")["also_takes"]:
        assert "--stop-loss" in at.refuses(order)
        assert not at.venue.orders_received()
        return
    entry = at.trade(order)["order_id"]
    assert {(each["type"], each["parent_id"], each["tif"]) for each in at.working()} == {
        ("limit", entry, "gtc"),
        ("stop", entry, "gtc"),
    }

    at.move(110)

    assert at.working() == []
    legs = at.alice(f"alice-uta git show --hash {at.pushed['hash']}")["legs"]
    assert sorted(leg["status"] for leg in legs) == ["cancelled", "filled"]
    assert at.held() == {}


@everywhere
def test_an_amendment_leaves_one_order_or_is_refused(at):
    change = f"order modify --order-id {at.trade('buy 10 X --limit-price 95')['order_id']} --limit-price 96 --qty 12"
    if "amend" not in at.alice(f"alice-uta contract details --alice-id {at.id}:{at.symbol}")["also_takes"]:
        assert at.alice.fails(4, f"alice-uta {change}")["code"] == "unsupported"
        return

    id = at.do(change)["order_id"]

    assert [(each["order_id"], each["qty"], each["limit_price"]) for each in at.working()] == [(id, "12", "96")]
    at.move(96)
    at("git sync")
    assert (at.shown()["status"], at.shown()["filled_qty"]) == ("filled", "12")


@on(*TESTED, "generic")
def test_a_refusal_is_a_rejection_with_the_venues_reason(at):
    hash = at.commit("buy 10 X")["hash"]
    at.venue.refusing = 1

    rejected = at.alice.push(hash, 4)["operations"][0]

    assert rejected["status"] == "rejected"
    assert "insufficient" in rejected["reason"].lower()


@on(*TESTED, "generic")
def test_an_order_accepted_with_no_clear_answer_is_found_and_never_sent_again(at):
    faults = ["lose the reply", *(["504", "empty", *at.venue.timeouts] if at.id != "ibkr" else [])]
    for count, fault in enumerate(faults, 1):
        at.venue.fault = fault

        at.trade(f"buy {count} X --limit-price 95", code=6)
        at.alice.push(at.pushed["hash"], code=4)

        assert at.shown()["order_id"] == at.venue.tickets[-1].id, fault
        assert len(at.venue.orders_received()) == len(at.venue.tickets) == len(at.working()) == count


@on(*TESTED)
def test_an_order_listed_late_stays_unknown_and_blocks_new_risk_until_it_shows(at):
    at.trade("buy 1 X")
    at.venue.fault, at.venue.lists_late = "lose the reply", True
    at.trade("buy 10 X", code=6)
    at("git sync")
    assert at.shown()["status"] == "unknown"
    assert "unknown-outcome" in at.alice.push(at.commit("buy 2 X")["hash"], 4)["error"]["message"]

    at.venue.reveal()
    at("git sync")

    assert (at.shown()["status"], at.shown()["filled_qty"]) == ("filled", "10")
    assert len(at.venue.orders_received()) == 2
    assert at("git verify")["ok"]


@on(*TESTED, "generic")
def test_an_order_that_never_arrived_is_not_sent_once_that_is_certain(at):
    at.venue.fault = "lose the request"
    at.trade("buy 10 X", code=6)

    at.alice.clock.advance(minutes=3)
    at("git sync")

    assert at.shown()["status"] == ("unknown" if at.id in ("ibkr", "generic") else "not-sent")
    assert (len(at.venue.orders_received()), at.venue.tickets) == (1, [])


@on(*OVER_HTTP)
def test_after_a_429_the_venue_is_left_alone_for_a_while(at):
    at.venue.fault = "429"
    at.trade("buy 10 X", code=6)
    asked = len(at.venue.requests)

    assert at("account info", code=5)["error"]["code"] == "rate-limited"
    assert len(at.venue.requests) == asked
    at.alice.clock.advance(minutes=3)
    at("git sync")
    assert (at.shown()["status"], len(at.venue.orders_received())) == ("not-sent", 1)


@on(*TESTED)
def test_a_stalled_venue_is_offline_shown_stale_and_sent_nothing_late(at, impatient):
    at.trade("buy 10 X")
    hash = at.commit("buy 5 X")["hash"]
    impatient()
    at.venue.outage = "stall"

    portfolio = at.alice("alice-uta account portfolio")
    assert at.alice.push(hash, code=5)["error"]["retryable"]

    assert [(each["account"], each["stale"]) for each in portfolio["accounts"]] == [("sim", False), (at.id, True)]
    assert at.id in portfolio["incomplete"][0]
    assert [(each["mode"], each["complete"]) for each in portfolio["totals"]] == [("sim", True), ("paper", False)]
    assert at.alice("alice-uta account list")["accounts"][-1]["status"] == "offline"
    at.venue.outage = None
    at.alice.clock.advance(seconds=11)
    assert at.held() == {at.symbol: "10"}
    assert len(at.venue.orders_received()) == 1


@on(*TESTED)
def test_a_missing_order_is_not_taken_as_cancelled_until_the_owner_cancels_it(at):
    id = at.trade("buy 10 X --limit-price 95")["order_id"]
    at.venue.tickets.clear()
    at.alice.clock.advance(hours=1)

    assert [each["order_id"] for each in at.working()] == [id]
    assert id in at("git verify", code=1)["error"]["message"]
    assert "no longer knows" in at.do(f"order cancel --order-id {id}")["reason"]
    assert at("git verify")["ok"]


@on(*TESTED)
def test_orders_and_fills_from_outside_are_taken_in_through_every_page(at, monkeypatch):
    for module, size in ((alpaca, "ORDERS_PER_PAGE"), (alpaca, "ACTIVITIES_PER_PAGE"), (dialect, "PAGE")):
        monkeypatch.setattr(module, size, 2)
    for count in range(1, 6):
        at.venue.accept(at.symbol, "buy", count, limit=90)
        at.venue.accept(at.symbol, "buy", count)
    at.alice.clock.advance(days=0 if at.id == "ibkr" else 10)

    assert sorted((each["qty"], each["hash"]) for each in at.working()) == [(str(qty), None) for qty in range(1, 6)]
    assert sorted(each["qty"] for each in at("order trades")["trades"]) == list("12345")
    assert at("git verify")["ok"]


@pytest.mark.parametrize("name", TESTED)
def test_what_an_account_holds_when_added_is_its_opening_and_a_recent_fill_counts_once(connect, name):
    def before(venue):
        venue.hold(venue.symbol, 7, cost=80)
        venue.accept(venue.symbol, "buy", 3)

    at = connect(name, before)

    assert at.held() == {at.symbol: "10"}
    assert f"{at.symbol} changed by 7 (opening)" in at("git log")["commits"][0]["message"]
    assert at("git verify")["ok"]


@on(*TESTED)
def test_a_change_that_the_venue_never_explains_is_reported_and_later_taken_in(at):
    at.venue.hold(at.symbol, 3)
    assert "the broker holds 3" in at("git verify", code=1)["error"]["message"]

    at.alice.clock.advance(minutes=11)

    assert at("git verify")["ok"]
    assert at.alice("alice events --type position.adjusted")["total"] == 1


@on(*OVER_HTTP)
def test_a_withdrawal_or_a_deposit_is_no_gain_or_loss(connect, at):
    if at.id == "binance":  # its demo trading has no deposits
        at.alice("alice-uta account remove --account binance --yes")
        at = connect("binance", flags="--mode live --yes")
    at("guard set --type max-daily-loss --value 1000")
    at.alice.clock.advance(minutes=2)
    at.venue.deposit(50_000)

    assert "transfer of 50000" in at("git sync")["commits"][0]["message"]
    at.trade("buy 200 X")
    at.move(90)
    assert "max-daily-loss" in at.alice.push(at.commit("buy 1 X")["hash"], 4)["error"]["message"]


@on("alpaca", "ibkr")
def test_a_split_changes_shares_and_not_worth(at):
    at.move(400)
    at.trade("buy 10 X")
    at("guard set --type max-daily-loss --value 100")

    at.venue.split(at.symbol, 4)

    assert "split 4 for 1" in at("git sync")["commits"][0]["message"]
    (position,) = at("account portfolio")["positions"]
    assert (position["qty"], position["avg_cost"], position["unrealized_pnl"]) == ("40", "100", "0.00")
    at.trade("buy 1 X")
    assert at("git verify")["ok"]


@on(*OVER_HTTP)
def test_a_failed_read_is_an_error_and_shows_no_key(at, caplog):
    caplog.set_level("DEBUG")
    at.trade("buy 10 X --limit-price 95")
    said = ""
    for at.venue.outage in (400, 401, 403, 500):
        for words in ("account portfolio", "git sync"):
            answer = at.alice.run(f"alice-uta {words} --account {at.id}")
            assert answer.code in (4, 5), answer.out
            said += answer.out + answer.err
    listed = at("order list")

    assert (listed["total"], len(listed["incomplete"])) == (1, 1)
    stored = [path.read_bytes().decode("latin-1") for path in at.alice.home.rglob("*") if path.is_file()]
    assert not [key for key in KEYS.values() for text in (said, str(listed), caplog.text, *stored) if key in text]


@on("sim", *TESTED)
def test_closing_a_part_leaves_a_stop_on_the_rest(at):
    at.trade("buy 10 X")
    at.trade("sell 10 X --stop-price 90 --tif gtc")

    hash = at.alice(f"alice-uta position close --alice-id {at.id}:{at.symbol} --qty 4 --message trim")["hash"]
    assert at.alice(f"alice-uta git diff --hash {hash}")["positions"][0]["qty_after"] == "6"
    at.alice.push(hash)

    assert [(each["qty"], each["stop_price"]) for each in at.working()] == [("6", "90")]
    assert at.held() == {at.symbol: "6"}


@on("ibkr")
def test_an_order_that_the_venue_has_forgotten_is_not_replaced_in_the_same_push(at):
    id = at.trade("buy 10 X --limit-price 95 --tif gtc")["order_id"]
    at.venue.tickets.clear()
    at.alice.clock.advance(days=1)
    at.alice(f"alice-uta order cancel --order-id {id}")
    at.alice(f"alice-uta order place --alice-id {at.id}:{at.symbol} --side buy --qty 10 --limit-price 96")

    refused = at.alice.push(at("git commit --message again")["hash"], 4)

    assert "may have traded" in refused["error"]["message"]
    assert len(at.venue.orders_received()) == 1
