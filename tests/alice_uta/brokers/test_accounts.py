"""Setting accounts up, reading several at once, and the background sync."""

import threading
from types import SimpleNamespace

import pytest

from alice_uta.accounts import registry
from alice_uta.brokers import throttle, transport
from alice_uta.brokers.alpaca.broker import BURST_SECONDS, SECONDS_PER_REQUEST, Alpaca
from alice_uta.orders.syncing import Syncing
from gateway.runtime.jobs import Scheduler
from tests.support.desk import SetClock
from tests.venues.accounts import SECRETS, Connected


@pytest.fixture
def at(connect):
    return connect("alpaca")


def ids(alice):
    return [each["id"] for each in alice("alice-uta account list")["accounts"]]


@pytest.mark.parametrize("name", ["alpaca", "binance", "bybit", "okx"])
def test_wrong_keys_add_no_account_and_are_not_kept(alice, venues, unhurried, name):
    alice.set_passphrase()
    venue = venues(name, alice.clock.now)
    add = f"alice-uta account add --id x {venue.flags} --base-url {venue.url}"

    error = alice.fails(4, add, secrets={**SECRETS, "secret": "mistyped"})

    assert (error["code"], ids(alice), list(alice.home.glob("secrets/sealed/*"))) == ("bad-keys", ["sim", "paper"], [])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--broker alpaca --mode live --base-url URL", "LIVE money"),
        ("--broker ccxt --base-url URL", "--exchange is required"),
        ("--broker ccxt --exchange bybt --base-url URL", '"bybit"'),
        ("--broker ibkr --base-url unix://", "where TWS listens"),
        ("--broker ccxt --exchange okx --base-url URL --id alpaca", "already"),
    ],
)
def test_an_account_that_cannot_work_is_not_added_and_harms_no_other(at, flags, cause):
    add = f"alice-uta account add {'' if '--id' in flags else '--id x'} {flags.replace('URL', at.venue.url)}"

    assert cause in at.alice.fails(2, add, secrets=SECRETS)["message"]

    assert (ids(at.alice), at("account reconnect")["mode"]) == (["sim", "paper", "alpaca"], "paper")


def test_another_host_is_sent_no_key_in_the_clear_and_nothing_when_offline(at, monkeypatch):
    for module in (throttle, transport):
        monkeypatch.setattr(module, "is_loopback", lambda _: False)
    asked = len(at.venue.requests)

    assert "not be safe" in at("account set --new-keys", code=2, secrets=SECRETS)["error"]["message"]
    assert at("account info", code=5)["error"]["code"] == "offline"
    assert len(at.venue.requests) == asked


@pytest.mark.parametrize("name", ["alpaca", "bybit"])
def test_a_paper_account_takes_no_other_host_which_could_be_the_live_one(alice, venues, monkeypatch, name):
    monkeypatch.setattr(transport, "is_loopback", lambda _: False)
    alice.set_passphrase()
    venue = venues(name, alice.clock.now)
    add = f"alice-uta account add --id x {venue.flags} --base-url {venue.url.replace('http', 'https')}"

    assert "could lead to live money" in alice.fails(2, add, secrets=SECRETS)["message"]


@pytest.mark.parametrize("key", [" ", "made-up-key\u200b"])
def test_a_badly_pasted_key_is_named(at, key):
    assert (
        "the key is blank, or"
        in at("account set --new-keys", code=2, secrets={**SECRETS, "key": key})["error"]["message"]
    )


def test_another_package_adds_a_broker(alice, tmp_path, monkeypatch):
    (package := tmp_path / "extra/acme-1.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[alice.brokers]\nacme = alice_uta.brokers.sim.broker:Simulator\n")
    monkeypatch.syspath_prepend(package.parent)

    alice("alice-uta account add --id mine --broker acme --cash 5")

    assert alice("alice-uta account info --account mine")["cash"] == "5.00"


def test_locking_stops_a_connected_account_and_history_stays_readable(at):
    at.trade("buy 1 X")
    at.alice("alice lock")
    asked = len(at.venue.requests)

    assert at("account info", code=5)["error"]["code"] == "locked"
    assert (at("order trades")["total"], len(at.venue.requests)) == (1, asked)
    at.alice("alice unlock")
    assert at.held() == {"AAPL": "1"}


def test_read_only_holds_at_staging_and_at_push_until_the_owner_lifts_it(at):
    hash = at.commit("buy 1 X")["hash"]
    at("account set --read-only", secrets={})

    assert "read-only" in at.refuses("buy 1 X")
    assert at.alice.push(hash, 4)["error"]["code"] == "read-only"
    assert at("account set --writable", code=4, secrets={})["error"]["code"] == "needs-secret"
    at("account set --writable")
    at.alice.push(hash)


def test_a_new_address_needs_the_keys_again_and_takes_effect_at_once(at):
    moved = f"account set --base-url {at.venue.url.replace('127.0.0.1', 'localhost')}"
    assert at(moved, code=2)["error"]["code"] == "needs-secret"
    at(moved, code=4, secrets={**SECRETS, "key": "mistyped"})
    at("account info")
    assert at.venue.requests[-1].headers["Host"].startswith("127.")

    at(moved, secrets=SECRETS)

    at("account info")
    assert at.venue.requests[-1].headers["Host"].startswith("localhost")


def test_an_account_that_answers_403_is_named_and_the_total_is_incomplete(at):
    other = Connected(at.alice, type(at.venue)(at.alice.clock.now).start(), "other").add()
    at.trade("buy 1 X")
    other.venue.outage = 403
    at.restart()

    portfolio = at.alice("alice-uta account portfolio")
    other.venue.stop()

    assert [each["alice_id"] for each in portfolio["positions"]] == ["alpaca:AAPL"]
    assert portfolio["incomplete"][0].startswith("other: Alpaca refused the keys")
    assert portfolio["totals"][1] == {
        "mode": "paper",
        "currency": "USD",
        "cash": "99900.00",
        "equity": "100000.00",
        "complete": False,
    }


def test_accounts_are_asked_side_by_side_and_a_hung_one_is_not_waited_for(at, monkeypatch):
    Connected(at.alice, at.venue, "hung").add()
    both_asked, released, real = threading.Barrier(2), threading.Event(), Alpaca.holdings

    def holdings(broker):
        both_asked.wait(30)
        held = real(broker)
        if broker.venue.account == "hung":
            released.wait(30)
        return held

    monkeypatch.setattr(Alpaca, "holdings", holdings)
    monkeypatch.setattr(registry, "PATIENCE", 1)
    portfolio = at.alice("alice-uta account portfolio")
    released.set()

    assert portfolio["incomplete"] == ["hung: no answer in 1 s"]


def tick(at, **span):
    """How many requests the background sync makes once this much time has passed."""
    before = len(at.venue.requests)
    at.alice.clock.advance(**span)
    at.alice.services.get(Scheduler).settle()
    return len(at.venue.requests) - before


def test_the_background_sync_follows_working_orders_and_otherwise_rests(at):
    at.trade("buy 10 X --limit-price 95")
    at.alice.restart()
    at.alice.services.get(Syncing).begin()
    assert not tick(at, seconds=10), "it is locked"
    at.alice("alice unlock")
    assert tick(at, seconds=3)
    assert not tick(at, seconds=3)

    at.move(95)
    assert tick(at, seconds=3)

    assert at.shown()["status"] == "filled"
    assert not tick(at, minutes=4)
    assert tick(at, minutes=2)


def test_the_background_sync_backs_off_and_says_once_that_an_account_is_offline(at):
    at.trade("buy 10 X --limit-price 95")
    at.alice.services.get(Syncing).begin()
    at.venue.outage = 500

    assert [bool(tick(at, seconds=20)) for _ in range(6)] == [True, False, True, False, False, True]
    at.venue.outage = None
    tick(at, minutes=5)

    events = [each["type"] for each in at.alice("alice events --type account")["events"]]
    assert events == ["account.online", "account.offline", "account.added"]


def test_alpacas_budget_keeps_any_minute_under_its_limit(monkeypatch):
    slept, times = [], []
    monkeypatch.setattr(throttle, "time", SimpleNamespace(monotonic=lambda: sum(slept), sleep=slept.append))
    way = throttle.Throttle("Alpaca", SetClock())
    for _ in range(600):
        way.spend(SECONDS_PER_REQUEST, burst=BURST_SECONDS)
        times.append(sum(slept))

    assert times[40] == 0
    assert 150 <= max(sum(start <= each <= start + 60 for each in times) for start in times) < 200
