import os
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest

from gateway.api import AliceError, BadInput, Home, Unavailable
from gateway.api.errors import RateLimited, UnknownSymbol
from gateway.fetching.fetcher import Fetcher, Request
from gateway.fetching.providers import Providers
from gateway.fetching.workers import Worker
from gateway.storage.files import replace
from tests.support.markets import at
from tests.support.waiting import until
from traderhub.market.sessions import Calendars

CHORES = "tests.support.chores"


@pytest.fixture
def worker(tmp_path):
    worker = Worker(Home(tmp_path))
    yield worker
    worker.close()


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def test_a_lane_restarts_after_a_crash_and_takes_no_other_with_it(worker):
    first, other = worker.run("a", f"{CHORES}:pid", {}), worker.run("b", f"{CHORES}:pid", {})

    with pytest.raises(Unavailable, match="the worker for a stopped"):
        worker.run("a", f"{CHORES}:crash", {})

    assert worker.run("a", f"{CHORES}:pid", {}) not in (first, other)
    assert worker.run("b", f"{CHORES}:pid", {}) == other


def test_a_job_past_its_deadline_ends_its_process_once_the_others_are_done(worker, tmp_path):
    first = worker.run("a", f"{CHORES}:pid", {})
    with ThreadPoolExecutor() as pool:
        patient = pool.submit(worker.run, "a", f"{CHORES}:answer", {"folder": tmp_path})
        until((tmp_path / "calls").exists)

        with pytest.raises(Unavailable, match="did not answer"):
            worker.run("a", f"{CHORES}:wait_for", {"path": tmp_path / "never"}, 0.05)

        replace(tmp_path / "answer", b"done")
        assert patient.result() == "done"
    until(lambda: is_gone(first))


def test_an_idle_lane_exits_and_was_given_no_key(worker, monkeypatch):
    monkeypatch.setenv("APCA_API_SECRET_KEY", "made-up")
    assert "made-up" not in worker.run("a", f"{CHORES}:environment", {}).values()

    worker.idle_seconds = 0.01
    pid = worker.run("a", f"{CHORES}:pid", {})

    until(lambda: is_gone(pid))
    assert worker.lanes() == []


def test_a_failure_to_connect_is_unavailable(worker):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable):
            worker.run("a", f"{CHORES}:connect", {"port": unheard.getsockname()[1]})


class Source:
    def __init__(self, driver, folder):
        self.driver, self.folder = driver, folder
        self.request = Request("p", f"{CHORES}:answer", {"folder": folder}, timedelta(minutes=5), {"key": "made-up"})

    def says(self, text):
        replace(self.folder / "answer", text.encode())

    def get(self, **options):
        return self.driver.services.get(Fetcher).get(self.request, **options)

    @property
    def calls(self):
        return len((self.folder / "calls").read_text()) if (self.folder / "calls").exists() else 0


@pytest.fixture
def source(online, tmp_path):
    return Source(online, tmp_path)


def test_identical_requests_share_one_fetch_which_outlasts_their_patience(source, online):
    for _ in range(5):
        with pytest.raises(Unavailable, match="carries on into the cache"):
            source.get(patience=0)

    source.says("1")
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(lambda _: source.get().value, range(8))) == {"1"}
    online.restart()

    assert (source.get().value, source.calls) == ("1", 1)
    assert not any(b"made-up" in path.read_bytes() for path in online.home.rglob("*") if path.is_file())


def test_an_old_copy_is_served_stale_with_the_reason_but_not_for_what_is_gone(source, online):
    source.says("1")
    first = source.get()
    online.clock.advance(minutes=6)

    source.says("down")
    assert source.get() == ("1", first.at, "it is down")
    assert online.services.get(Providers).health("p").problem == "it is down"
    source.says("unknown")
    with pytest.raises(UnknownSymbol):
        source.get()
    source.says("2")
    assert (source.get().value, source.get().stale) == ("2", False)


def test_a_provider_that_limits_the_rate_is_left_alone_for_a_minute(source, online):
    source.says("limited")
    for _ in range(2):
        with pytest.raises(RateLimited):
            source.get()
    assert source.calls == 1

    source.says("1")
    online.clock.advance(seconds=61)
    assert source.get().value == "1"


def test_the_days_budget_is_kept_across_a_restart(source, online):
    online("alice config set --key providers.daily_calls --value 1")
    source.says("1")
    source.get()
    online.restart()

    online.clock.advance(minutes=6)
    assert "budget of 1 calls" in source.get().stale_reason
    online.clock.advance(days=1)
    assert not source.get().stale


def test_offline_the_cache_is_served_and_no_worker_starts(source, online, alice, tmp_path):
    source.says("1")
    source.get()
    alice.clock.advance(hours=1)

    assert Source(alice, tmp_path).get().stale_reason == "ALICE_OFFLINE is set, so p was not asked"
    assert alice.fails(5, "alice market quote --symbol AAPL")["code"] == "offline"
    assert alice.services.get(Worker).lanes() == []


def test_calendars_know_holidays_half_days_and_lunch(online):
    calendars = online.services.get(Calendars)
    new_york, hong_kong = calendars.get("nyse"), calendars.get("XHKG")

    assert not new_york.is_session(date(2026, 11, 26))
    assert new_york.next_close(at("2026-11-26T12:00")) == at("2026-11-27T18:00")
    assert new_york.last_traded(at("2026-11-29T12:00")) == at("2026-11-27T18:00")
    assert not hong_kong.is_open(at("2026-06-10T04:30"))
    assert hong_kong.next_open(at("2026-06-10T04:30")) == at("2026-06-10T05:00")
    with pytest.raises(AliceError, match="holidays of NYSE are known from"):
        new_york.is_session(date(1990, 1, 2))
    with pytest.raises(BadInput, match='did you mean "XETR"'):
        calendars.get("XETRA")
