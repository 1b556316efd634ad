import socket
import tempfile
from decimal import Decimal
from pathlib import Path

import pytest

from alice_uta.brokers.ibkr import reach
from alice_uta.ports import Confinement
from tests.support.desk import InProcess
from tests.venues.accounts import Connected
from tests.venues.tws import Tws

CALL = "AAPL270115C00150000"


@pytest.fixture
def at(connect):
    return connect("ibkr")


def test_a_false_cancel_ends_as_one_fill_with_no_replacement(at):
    at.venue.fault = "false cancel"
    assert at.trade("buy 1 X --limit-price 95")["status"] == "submitted"

    at.move(95)
    at("git sync")

    assert (at.shown()["status"], at.shown()["filled_qty"]) == ("filled", "1")
    assert [fields[21] for fields in at.venue.orders_received()] == ["DAY"]


def test_short_calls_and_futures_count_their_multipliers(at):
    at.venue.hold(CALL, -2, cost="1.00")
    at.venue.fee = Decimal("0.01")
    assert at.commit("buy 1 esh7@cme")["operations"][0]["value"] == "15000.00"
    at.trade("buy 1 ESH7@CME")

    positions = {each["alice_id"]: each for each in at("account portfolio")["positions"]}

    shown = [positions[f"ibkr:{CALL}"][name] for name in ("avg_cost", "price", "value", "unrealized_pnl")]
    assert shown == ["1", "1.5", "-300.00", "-100.00"]
    assert (positions["ibkr:ESH7@CME"]["avg_cost"], at("order trades")["trades"][0]["fee"]) == ("300", "3")
    assert at.do(f"position close --alice-id ibkr:{CALL}")["filled_qty"] == "2"


@pytest.mark.parametrize("reverses_rows", [False, True])
def test_cash_in_several_currencies_is_counted_once(at, reverses_rows):
    venue = at.venue
    venue.cash, venue.foreign_cash, venue.reverses_rows = Decimal(1000), {"HKD": Decimal(7800)}, reverses_rows
    venue.rates["HKD"] = 1 / Decimal("7.8")

    assert (at("account info")["cash"], at("account info")["gaps"]) == ("2000.00", [])


def test_a_missing_rate_is_reported_and_never_taken_as_one(at):
    at.venue.hold("0700.HK", 100)

    portfolio = at("account portfolio")

    assert (portfolio["positions"][0]["value"], portfolio["accounts"][0]["gaps"]) == (None, ["no rate from HKD to USD"])
    assert "rate from HKD" in at.alice.fails(3, "alice-uta contract quote --alice-id ibkr:700.HK")["message"]


def test_london_prices_are_in_pounds_and_only_tws_sees_pence(at):
    assert at.do("order place --alice-id ibkr:VOD.L --side buy --notional 312.50")["filled_qty"] == "100"

    (position,) = at("account portfolio")["positions"]

    assert [position[name] for name in ("price", "avg_cost", "currency", "value")] == ["2.5", "2.5", "GBP", "312.50"]
    assert at.do("order place --alice-id ibkr:VOD.L --side sell --qty 100 --stop-price 2.30")["status"] == "submitted"
    assert at.venue.tickets[-1].stop == 230
    assert at.working()[0]["stop_price"] == "2.3"
    in_pence = "alice-uta order place --alice-id ibkr:VOD.L --side buy --qty 100 --limit-price 245"
    assert at.alice.fails(4, in_pence)["code"] == "wrong-unit"


def test_each_instrument_has_one_symbol(at):
    spellings = ["BRK.B", "brk-b", "VOD.L", "0700.HK", "VOD@LSE", "'AAPL  270115C00150000'"]
    found = [at.alice(f"alice-uta contract details --alice-id ibkr:{each}")["alice_id"] for each in spellings]

    assert found == [f"ibkr:{each}" for each in ("BRK.B", "BRK.B", "VOD.L", "0700.HK", "VOD.L", CALL)]
    assert at("contract search --query vod")["contracts"][0]["alice_id"] == "ibkr:VOD.L"
    assert "ESH7@CME" in at.alice.fails(3, "alice-uta contract details --alice-id ibkr:NOPE")["hint"]
    assert "smallest valid size is 1" in at.refuses("buy 0.5 X")
    assert at("market clock")["clocks"][0]["is_open"]


def test_nothing_is_handed_to_a_tws_that_has_lost_ibkr(at):
    hash = at.commit("buy 1 X")["hash"]
    at.venue.outage = "cut off"

    at.alice.push(hash, code=5)

    assert not at.venue.orders_received()


def test_an_order_of_another_program_is_listed_and_cannot_be_cancelled(at):
    id = at.venue.accept("AAPL", "buy", 1, limit=90).id
    at("git sync")

    assert "only the program that placed" in at.do(f"order cancel --order-id {id}", code=4)["reason"]


def test_a_fill_is_found_after_tws_has_forgotten_its_order(at):
    at.trade("buy 2 X --limit-price 95")
    at.move(95)
    at.venue.has_restarted = True

    at("git sync")

    assert (at.shown()["status"], at.shown()["avg_price"]) == ("filled", "95")


def test_a_paper_account_refuses_a_tws_that_is_logged_in_to_a_live_one(at):
    at.venue.account = "U7654321"
    assert at("account reconnect", code=4)["error"]["code"] == "wrong-mode"


def test_a_live_account_on_any_port_is_read_only(connect):
    at = connect("ibkr", lambda venue: setattr(venue, "account", "U7654321"), "--mode live")

    assert "read-only: agents can reach TWS" in at.added["note"]
    assert at("account info")["mode"] == "live"
    at.refuses("buy 1 X")
    assert at("account set --writable", code=4)["error"]["code"] == "read-only"


def test_a_live_account_trades_through_a_hidden_tunnel_only_while_it_stays_hidden(unhurried, monkeypatch):
    gaps = []
    with tempfile.TemporaryDirectory() as home, socket.create_server(("127.0.0.1", 0)) as local_tws:
        monkeypatch.setattr(reach, "LIVE_PORTS", ())
        alice = InProcess(Path(home), Confinement(lambda: next(iter(gaps), None)))
        alice.set_passphrase()
        venue = Tws(alice.clock.now).start(Path(home) / "secrets/tws.sock")
        venue.account = "U7654321"
        try:
            at = Connected(alice, venue, "ibkr").add("--mode live --yes")
            assert at.trade("buy 1 X")["status"] == "filled"
            hashes = [at.commit(f"buy {qty} X")["hash"] for qty in (2, 3)]

            gaps.append("a workspace is in evolution mode")
            assert "evolution mode" in alice.push(hashes[0], 4)["error"]["message"]
            gaps.clear()
            monkeypatch.setattr(reach, "LIVE_PORTS", (local_tws.getsockname()[1],))
            assert "open on this machine" in alice.push(hashes[1], 4)["error"]["message"]

            assert len(venue.orders_received()) == 1
        finally:
            alice.close()
            venue.stop()


def test_the_sandbox_is_asked_whether_it_is_whole(alice):
    alice("alice config set --key sandbox.bubblewrap --value false")
    assert alice.services.get(Confinement).gap() == "sandbox.bubblewrap is false"


def test_a_stop_that_tws_lists_as_inactive_and_then_refuses_is_a_rejection(at):
    at.trade("buy 1 X")
    at.venue.fault = "inactive"

    stop = at.trade("sell 1 X --stop-price 90", code=4)

    assert (stop["status"], "no trading permission" in stop["reason"]) == ("rejected", True)


def test_another_login_on_the_same_port_is_refused(at):
    at.venue.account = "DU7654321"
    at.restart()
    assert at("account info", code=4)["error"]["code"] == "wrong-account"


def test_a_read_only_api_is_named_and_not_waited_out(at):
    at.venue.is_read_only = True
    assert "Read-Only API" in at("git sync", code=5)["error"]["hint"]


def test_a_position_that_cannot_be_decoded_is_an_error_and_not_flat(at, monkeypatch):
    at.venue.hold("AAPL", 5)
    statement = at.venue.statement
    monkeypatch.setattr(
        at.venue, "statement", lambda *asked: (row[:9] if row[0] == 7 else row for row in statement(*asked))
    )
    assert "cannot read" in at("account info", code=5)["error"]["message"]


def test_an_account_with_no_keys_to_lose_is_still_shut_by_a_reset(at):
    hash = at.commit("buy 1 X")["hash"]

    at.alice("alice passphrase reset --yes")

    assert at.alice.push(hash, code=4)["error"]["code"] == "no-passphrase"
    assert at.venue.orders_received() == []
