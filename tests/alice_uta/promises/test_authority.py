"""Each operation is covered when it goes out, and nothing loosens by itself."""

from datetime import timedelta
from decimal import Decimal as D

import pytest

from tests.alice_uta.promises.machine import WrongClock
from tests.support.desk import InProcess

PUT = "AAPL270115P00100000"


@pytest.fixture
def alice(tmp_path):
    driver = InProcess(tmp_path / "home", clock=WrongClock())
    yield driver
    driver.close()


def test_a_bare_yes_sends_only_the_owners_own_commit(alice):
    research = alice.workspace("research")
    alice.commit("buy 1 ACMECO", workspace=research)

    assert "add --hash" in alice.fails(2, "alice-uta git push --yes")["hint"]
    assert alice.held() == {}


@pytest.mark.parametrize(
    ("meanwhile", "reason"),
    [
        (lambda at, grant: at.alice(f"alice-uta grant revoke --id {grant}"), "was revoked"),
        (lambda at, _: at.alice.clock.advance(days=2), "has expired"),
        (lambda at, _: at.alice.clock.advance(minutes=5), "stood still for 5m"),
        (lambda at, _: at.move(300), "has moved +200.0%"),
        (lambda at, _: at.move(101), "is over its 1000"),
        (lambda at, _: at("account halt"), "halted"),
    ],
)
def test_the_rest_of_a_push_is_not_sent_once_its_authority_is_gone(connect, meanwhile, reason):
    at = connect("alpaca")
    research = at.alice.workspace("research")
    grant = at.alice.grant(research, at.id, order=1000)
    for order in ("buy 1 X", "buy 10 X", "buy 2 X"):
        at.stage(order, research)
    at("git commit --message three", workspace=research)
    at.venue.on_order = lambda: meanwhile(at, grant)

    pushed = at("git push", workspace=research, code=4)

    assert [each["status"] for each in pushed["operations"]] == ["filled", "not-sent", "not-sent"]
    assert reason in pushed["operations"][1]["reason"]
    assert len(at.venue.orders_received()) == 1


def test_a_written_option_counts_for_what_it_obliges(connect):
    at = connect("ibkr")
    research = at.alice.workspace("research")
    at("guard remove --type no-short")
    at.alice.grant(research, at.id, order=2000)

    assert "400% of equity" in at.commit(f"sell 40 {PUT}")["refusals"][0]["reason"]
    hash = at.alice.commit(f"sell 1 {PUT}", account=at.id, workspace=research)["hash"]
    assert "worth 10000.00" in at("git push", workspace=research, code=8)["error"]["message"]
    at.alice.push(hash)
    assert at("account exposure")["totals"][0]["short"] == "-10000.00"


def test_the_days_loss_is_one_figure_from_yesterdays_snapshot(alice):
    alice.price("AAPL", 100)
    alice.trade("buy 200 AAPL")
    alice.price("AAPL", 130)
    alice("alice-uta account snapshot")
    alice.clock.advance(days=1)
    alice.price("AAPL", 100)
    alice("alice-uta guard set --account sim --type max-daily-loss --value 1000")

    assert alice("alice-uta account today")["accounts"][0]["day_pnl"] == "-6000.00"
    assert "today's loss is 6000.00" in alice.trade("buy 1 AAPL", code=4)["error"]["message"]


@pytest.mark.parametrize("name", ["alpaca", "binance", "bybit", "okx"])
def test_a_deposit_neither_hides_a_loss_nor_becomes_one(connect, name):
    at = connect(name, flags="--mode live --yes")  # Binance's demo lists no deposit
    at("guard set --type max-daily-loss --value 1000")
    at.trade("buy 200 X")
    at.venue.deposit(50_000)
    assert at.commit("buy 1 X")["guards"] == "pass"
    at.alice.clock.advance(minutes=2)
    assert at("account today")["accounts"][0]["day_pnl"] == "0.00"

    at.move(90)
    at.venue.deposit(50_000)
    assert "today's loss is 2000.00" in at.commit("buy 1 X")["refusals"][0]["reason"]


def test_the_second_of_two_rebalances_is_a_conflict(alice):
    alice.price("AAPL", 100)
    first, second = (alice("alice-uta position rebalance --target AAPL=10 --message ten")["hash"] for _ in range(2))

    alice.push(first)

    assert "started from 0 AAPL, and that is now 100" in alice.push(second, 4)["error"]["message"]


@pytest.mark.parametrize("name", ["alpaca", "binance", "bybit", "okx"])
def test_a_clock_that_ran_fast_loses_no_fill(connect, name):
    at = connect(name)
    at.venue.now, clock = at.alice.clock.true, at.alice.clock
    clock.error = timedelta(hours=2)
    at("git sync")
    clock.error = timedelta()

    at.venue.accept(at.symbol, "buy", 10)
    clock.advance(hours=3)
    at.move(110)
    at.trade("sell 10 X")

    assert at("account pnl")["net"] == "100.00"


def test_verify_notices_fills_that_never_reached_the_ledger(connect):
    at = connect("alpaca")
    at.venue.on_order = at.venue.trades.clear
    at.trade("buy 10 X")
    at.trade("sell 10 X")

    assert "filled 10 more than the ledger has fills for" in at("git verify", code=1)["error"]["message"]


@pytest.mark.parametrize("days", [30, -30])
def test_a_wrong_date_neither_renews_the_days_orders_nor_stops_their_renewal(alice, days):
    alice.price("AAPL", 100)
    alice("alice-uta guard set --account sim --type max-orders-per-day --value 3")
    alice.trade("buy 1 AAPL")
    alice.clock.error = timedelta(days=days)
    alice.trade("buy 1 AAPL")
    alice.clock.error = timedelta()

    alice.trade("buy 1 AAPL")
    assert "order 4 today" in alice.trade("buy 1 AAPL", code=4)["error"]["message"]
    alice.clock.advance(days=1)
    alice.trade("buy 1 AAPL")


def test_a_grant_that_has_expired_stays_so_when_the_clock_goes_back(alice):
    research = alice.workspace("research")
    alice.grant(research)
    alice.clock.advance(days=2)
    alice("alice-uta git sync")
    alice.clock.advance(days=-2)
    alice.commit("buy 1 ACMECO", workspace=research)

    assert "expired" in alice.fails(8, "alice-uta git push", workspace=research)["message"]


def test_a_repair_halts_drops_grants_and_keeps_the_commits_after_the_damage(alice):
    research = alice.workspace("research")
    alice.grant(research)
    hashes = [alice.trade(f"buy {qty} ACMECO")["hash"] for qty in (1, 2, 3)]
    path = alice.home / "trading/sim/ledger.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"type":"committed"', b'"type":"commixted"', 1))

    alice("alice-uta git repair --yes")

    assert [alice(f"alice-uta git show --hash {hash}")["status"] for hash in hashes[1:]] == ["pushed", "pushed"]
    assert alice("alice-uta git blame --alice-id sim:ACMECO")["lots"][-1]["hash"] == hashes[-1]
    assert (alice("alice-uta account info")["halted"], alice("alice-uta grant list")["grants"]) == (True, [])
    assert D(alice.held()["ACMECO"]) == 6
