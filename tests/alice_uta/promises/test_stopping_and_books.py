"""A halt comes before all other work, and the books add up or say what is missing."""

import threading
from decimal import Decimal as D

import pytest

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.brokers import throttle
from tests.support.schedules import Schedules

FUTURE, CALL = "FESXH7@EUREX:EUR", "AAPL270115C00150000"
SPEND = throttle.Throttle.spend


@pytest.mark.parametrize("name", ["alpaca", "binance", "bybit", "okx", "ibkr", "generic"])
def test_a_halt_cancels_with_few_requests_no_wait_and_no_other_read(connect, name, monkeypatch):
    at = connect(name)
    for price in range(70, 90):
        at.trade(f"buy 1 X --limit-price {price}") if name == "ibkr" else at.venue.accept(
            at.symbol, "buy", 1, limit=price
        )
    at.venue.failing, at.venue.requests = ("activities", "rades", "fills", "execution", "ticker", "snapshot"), []
    monkeypatch.setattr(throttle.Throttle, "spend", SPEND)
    monkeypatch.setattr(throttle.time, "sleep", lambda seconds: pytest.fail(f"waited {seconds} s"))

    halt = at("account halt --cancel-open")

    assert [each["status"] for each in halt["orders"]] == ["cancelled"] * 20
    assert not [ticket for ticket in at.venue.tickets if ticket.is_open]
    assert len(at.venue.requests) <= 26


def test_a_halt_waits_neither_for_an_accounts_lock_nor_for_another_account(connect):
    stalled, sound = connect("alpaca"), connect("bybit")
    ticket = sound.venue.accept(sound.symbol, "buy", 1, limit=90)
    cancel, done = sound.venue.cancel, threading.Event()
    stalled.venue.outage = "stall"

    def cancel_and_wake(which):
        cancel(which)
        stalled.venue.outage = None
        done.set()

    sound.venue.cancel = cancel_and_wake
    with sound.alice.services.get(AccountRegistry).account("bybit").exclusive():
        sound.alice.run("alice-uta account halt --cancel-open")
    del sound.venue.cancel

    assert (done.is_set(), ticket.state) == (True, "cancelled")


def test_a_scheduled_halt_needs_no_place_and_no_allowance(alice):
    desk = Schedules(alice)
    alice("alice config set --key spending.total.commands --value 0")
    desk.write("stop", "when: {kind: every, every: 1h}", "command: alice-uta account halt")
    desk.write("look", "when: {kind: every, every: 1h}", "command: alice-uta git status")

    desk.pass_(hours=1)

    assert (desk.outcomes("stop"), desk.outcomes("look")) == (["done"], ["capped"])
    assert alice("alice-uta account info")["halted"]


def test_a_fee_in_a_third_coin_counts_once_and_shows_on_the_lots(connect):
    at = connect("binance", lambda venue: venue.hold("BNB/USDT", 1))
    at.venue.fee, at.venue.fee_coin = D("0.00075"), "BNB"

    at.trade("buy 100 X")
    at.trade("sell 100 X")

    pnl = at("account pnl")
    assert (pnl["fees"], pnl["net"], pnl["incomplete"]) == ("15.00", "-15.00", [])
    assert at("order trades --lots")["trades"][0]["fees"] == "15.00"
    assert {(each["fee"], each["fee_paid"]) for each in at("order trades")["trades"]} == {("7.5", "0.015 BNB")}


def test_a_future_gains_nothing_by_its_currency_alone(connect):
    at = connect("ibkr", lambda venue: venue.rates.update(EUR=D("1.10")))
    at("guard set --type max-position-size --value 100")
    at.trade(f"buy 1 {FUTURE}")
    at.venue.rates["EUR"] = D("1.15")
    at.alice.clock.advance(minutes=2)
    assert at("account pnl")["unrealized"] == "0.00"

    at.trade(f"sell 1 {FUTURE}")
    assert at("account pnl")["realized"] == "0.00"


def test_what_leaves_with_no_fill_is_named_as_missing(connect):
    at = connect("ibkr")
    for order in (f"buy 10 {CALL}", "buy 10 X", "sell 10 X --stop-price 95"):
        at.trade(order)
    at.venue.held[CALL] = 0
    at.move(90)
    at.venue.trades, at.venue.has_restarted = [], True
    for _ in range(2):
        at("git sync")
        at.alice.clock.advance(minutes=11)

    missing = " ".join(at("account pnl")["incomplete"])

    assert f"{CALL} changed by -10" in missing
    assert "AAPL changed by -10" in missing
    assert "equity is 1600.00 USD less" in missing
    assert at.working() == []


@pytest.mark.parametrize("name", ["binance", "bybit", "okx"])
def test_funding_counts_in_the_scorecard(connect, name):
    at = connect(name)
    at.trade("buy 20 ETH/USDT:USDT")
    at.venue.fund(-600)
    at.venue.move("ETH/USDT:USDT", 110)
    at.trade("sell 20 ETH/USDT:USDT")

    (score,) = at("git scorecard")["scores"]

    assert (score["realized"], score["income"], score["net"]) == ("200.00", "-600.00", "-400.00")
