import time

import pytest

from alice_uta.reports.schedule import keep_snapshots
from gateway.runtime.jobs import Scheduler
from tests.alice_uta.invariants import lines
from tests.alice_uta.portfolio.conftest import picked


def stored(alice, account="sim"):
    path = alice.home / f"trading/{account}/snapshots.jsonl"
    return picked(lines(path), "trigger", "equity") if path.exists() else []


@pytest.fixture
def after(alice):
    """Lets the background jobs run, some time later."""
    keep_snapshots(alice.services)

    def wait(**span):
        alice.clock.advance(**span)
        alice.services.get(Scheduler).settle()

    return wait


def test_one_is_taken_every_fifteen_minutes(alice, after):
    counts = []
    for minutes in (1, 14, 1):
        after(minutes=minutes)
        counts.append(len(stored(alice)))

    assert counts == [1, 1, 2]


def test_one_follows_each_push_and_rejection_and_delays_neither(alice, at, after):
    alice("alice-uta sim costs --account sim --fee 5")
    at(100, "buy 10 AAPL")
    alice(f"alice-uta git reject --hash {alice.commit('buy 1 AAPL')['hash']} --reason no")
    assert stored(alice) == []

    after(seconds=1)

    assert stored(alice) == [("opening", "100000"), ("push", "99995"), ("rejection", "99995")]
    assert alice("alice-uta account performance")["gain"] == "-5.00"


def test_one_that_is_owed_is_taken_before_the_gateway_stops(alice, at, after):
    at(100, "buy 10 AAPL")
    alice.restart()

    assert stored(alice) == [("push", "100000")]


def test_the_real_gateway_takes_one_after_a_push(installed):
    installed.trade("buy 1 ACMECO")
    deadline = time.monotonic() + 60
    while not stored(installed) and time.monotonic() < deadline:
        time.sleep(0.1)

    assert ("push", "100000") in stored(installed)


def test_a_failed_account_gets_one_retry(alice, outside):
    flaky, down = outside("flaky"), outside("down")
    flaky.failures, down.failures, down.reads = 1, 99, 0

    answer = alice("alice-uta account snapshot", code=5)

    assert picked(answer["snapshots"], "account") == [("sim",), ("flaky",)]
    assert "down: the broker answered 403" in answer["error"]["message"]
    assert (down.reads, stored(alice, "down")) == (2, [])


@pytest.mark.parametrize("flags", [{"stale": True}, {"gaps": ["XRP has no price"]}])
def test_a_guess_is_never_stored(alice, outside, flags):
    outside("doubtful").flags = flags

    assert "no snapshot was stored" in alice.fails(5, "alice-uta account snapshot --account doubtful")["message"]
    assert stored(alice, "doubtful") == []


def test_a_deposit_is_no_gain(alice, outside, public):
    venue = outside("saver")
    for transfer, interest in ((0, 0), (0, 1000), (89_000, 10_000), (-100_000, 0)):
        alice.clock.advance(days=1)
        venue.flow("transfer", transfer)
        venue.flow("interest", interest)
        alice("alice-uta account snapshot")

    result = alice("alice-uta account performance --account saver")
    last_two = alice("alice-uta account performance --account saver --since 2027-01-08")

    assert picked([result], "deposits", "gain", "equity") == [("-11000.00", "11000.00", "10000.00")]
    assert picked(result["measures"], "return_percent", "max_drawdown_percent") == [("21.00", "0.00")]
    assert "There is no benchmark" in result["note"]
    assert (last_two["start"], last_two["measures"][0]["return_percent"]) == ("2027-01-07", "10.00")


def test_history_ends_at_the_last_snapshot_when_the_broker_is_down(alice, outside):
    venue = outside("down")
    venue.failures = 1
    assert "403" in alice.fails(3, "alice-uta account history --account down")["message"]
    alice("alice-uta account snapshot")
    venue.failures, venue.cash = 99, 1

    history = alice("alice-uta account history --account down")

    assert (history["stale"], picked(history["points"], "equity")) == (True, [("10000.00",)])


def test_a_replay_has_a_point_for_every_day_and_draws_them(alice, tmp_path):
    alice("alice-uta account add --id replay --broker sim --start 2020-01-01")
    alice.trade("buy 10 ACMECO", account="replay")
    alice("alice-uta sim advance --account replay --to 2020-01-31")

    history = alice(f"alice-uta account history --account replay --image {tmp_path}/equity.png --limit 5")
    snapshots = alice("alice-uta account history --account replay --by snapshot --until 2020-01-02")

    assert (history["total"], history["points"][0]["at"][:10]) == (31, "2020-01-31")
    assert history["points"][0]["equity"] == alice("alice-uta account info --account replay")["equity"]
    assert "2020-01-01" in history["chart"].splitlines()[-1]
    assert (tmp_path / "equity.png").read_bytes().startswith(b"\x89PNG")
    assert picked(snapshots["points"], "trigger") == [("replay",), ("push",)]


def test_an_account_that_is_added_again_starts_afresh(alice):
    for cash in (5, 7):
        alice(f"alice-uta account add --id again --broker sim --cash {cash}")
        alice("alice-uta account snapshot")
        assert picked(alice("alice-uta account history --account again")["points"], "equity") == [(f"{cash}.00",)]
        alice("alice-uta account remove --account again --yes")
