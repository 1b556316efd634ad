import threading
from datetime import timedelta

from gateway.api import Unavailable
from gateway.runtime.jobs import Scheduler
from gateway.runtime.lifecycle import Lifecycle


def play(alice, *steps):
    for seconds in steps:
        alice.clock.advance(seconds=seconds)
        alice.services.get(Scheduler).settle()


def test_a_job_runs_at_each_interval_and_once_after_a_sleep(alice):
    turns = []
    alice.services.get(Scheduler).every("__sync__", timedelta(minutes=1), lambda: turns.append(1))

    play(alice, 0, 30, 30, 86_400, 1)

    assert len(turns) == 3
    assert alice("alice events --type cron")["total"] == 0


def test_a_clock_that_is_set_back_does_not_stall_a_job(alice):
    turns = []
    alice.services.get(Scheduler).every("__sync__", timedelta(minutes=1), lambda: turns.append(1))

    play(alice, 0, -86_400, 60)

    assert len(turns) == 3


def test_a_failing_job_backs_off_and_is_reported_once(alice):
    start, turns = alice.clock.now(), []

    def fail():
        turns.append(round((alice.clock.now() - start).total_seconds()))
        raise Unavailable("the feed is down")

    alice.services.get(Scheduler).every("__news__", timedelta(seconds=10), fail)

    play(alice, 0, *[30] * 45)

    assert turns == [0, 30, 90, 390, 1290]
    (event,) = alice("alice events --type cron")["events"]
    assert event["data"] == {"job": "__news__", "error": "the feed is down"}


def test_a_job_never_overlaps_itself_and_a_stop_waits_for_it(alice):
    scheduler, release = alice.services.get(Scheduler), threading.Event()

    assert scheduler.start("slow", release.wait)
    assert not scheduler.start("slow", release.wait)
    assert not alice.services.get(Lifecycle).stop_if_idle()
    release.set()
    assert scheduler.wait_for("slow", 30)
