import random
import threading
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from gateway.runtime.jobs import Scheduler


def cron(expression, zone="America/New_York", more=""):
    return f'when: {{kind: cron, cron: "{expression}", timezone: {zone}{more}}}'


def preview(desk, when, after, count):
    desk.write("a", when)
    times = desk(f"next --id a --after {after} --count {count}")["times"]
    return [f"{datetime.fromisoformat(time).astimezone(UTC):%m-%d %H:%M}" for time in times]


def test_a_wall_time_runs_once_on_the_days_that_clocks_change(desk):
    assert preview(desk, cron("0 6 * * *"), "2027-03-13", 3) == ["03-13 11:00", "03-14 10:00", "03-15 10:00"]
    assert preview(desk, cron("30 2 * * *"), "2027-03-14", 2) == ["03-14 07:00", "03-15 06:30"]
    assert preview(desk, cron("30 1 * * *"), "2027-11-07", 2) == ["11-07 05:30", "11-08 06:30"]
    assert preview(desk, cron("30 1 * * *"), "2027-11-07T06:10Z", 1) == ["11-08 06:30"]
    assert preview(desk, cron("30 * * * *"), "2027-11-07T05:00Z", 3) == ["11-07 05:30", "11-07 06:30", "11-07 07:30"]


def test_the_zone_is_the_issues_and_the_listing_shows_it(desk):
    assert preview(desk, cron("30 9 * * 1-5"), "2027-01-09", 1) == ["01-11 14:30"]
    assert preview(desk, cron("30 9 * * 1-5"), "2027-07-10", 1) == ["07-12 13:30"]
    (row,) = desk("list")["issues"]
    assert (row["when"], row["next_run"]) == ("cron 30 9 * * 1-5 America/New_York", "2027-01-06T09:30:00-05:00")


def test_a_range_of_one_is_that_one_value(desk):
    desk.write("a", 'when: {kind: cron, cron: "30-30 09-9 * * fri-FRI", timezone: UTC}')

    times = desk("next --id a --after 2027-01-04 --count 2")["times"]

    assert times == ["2027-01-08T09:30:00+00:00", "2027-01-15T09:30:00+00:00"]


def test_a_calendar_skips_the_days_on_which_the_exchange_is_shut(desk):
    nyse = ", calendar: XNYS"
    assert preview(desk, cron("0 9 * * *", more=nyse), "2027-01-15", 2) == ["01-15 14:00", "01-19 14:00"]
    assert preview(desk, cron("30 6 * * *", "Asia/Tokyo", nyse), "2027-01-15", 2) == ["01-15 21:30", "01-19 21:30"]
    assert preview(desk, f"when: {{every: 1d{nyse}}}", "2027-01-15", 2) == ["01-15 15:00", "01-19 15:00"]
    desk.go_to("2027-01-18T15:00Z")
    assert [(run["outcome"], run["occurrences"]) for run in desk.runs()] == [("missed", 8)]
    for more, cause in ((nyse, "could never fire"), (", calendar: XNYSS", "no exchange calendar")):
        desk.write("a", cron("0 9 * * 6", more=more))
        assert cause in desk("show --id a")["error"]


def test_a_late_run_starts_within_its_grace_and_is_otherwise_logged_as_missed(desk):
    desk.write("a", cron("30 8 * * *", "UTC"), "grace: 15m")

    desk.go_to("2027-01-06T08:32Z", "2027-01-07T22:00Z", "2027-01-10T08:32Z")

    found = [(run["due"][5:16], run["outcome"], run["occurrences"]) for run in desk.runs()]
    assert found == [
        ("01-06T08:30", "done", 1),
        ("01-07T08:30", "missed", 1),
        ("01-08T08:30", "missed", 2),
        ("01-10T08:30", "done", 1),
    ]
    assert len(desk.agent.calls) == 2


def test_no_restart_mending_or_clock_set_back_runs_an_occurrence_again(desk, alice):
    when = cron("0 22 * * *", "UTC")
    desk.write("a", when)
    desk.go_to("2027-01-05T22:00Z")

    desk.restart()
    desk.go_to("2027-01-05T22:30Z", "2027-01-05T21:59Z", "2027-01-05T22:01Z")
    desk.write("a", when, "grace: [")
    desk.write("a", when)
    desk.write("a", when, "status: done")
    desk.go_to("2027-01-05T21:59Z")
    desk.write("a", when)
    desk.go_to("2027-01-05T22:02Z")

    assert desk.outcomes() == ["done"]
    assert [event["type"] for event in alice("alice events --type cron")["events"]] == ["cron.done", "cron.fire"]


def test_a_clock_that_ran_a_year_ahead_does_not_stall_the_schedule(desk):
    desk.write("a", cron("0 22 * * *", "UTC"))

    desk.go_to("2028-01-05T12:00Z", "2027-01-05T16:00Z", "2027-01-05T22:00Z")

    assert desk.outcomes() == ["missed", "done"]


def test_a_time_that_has_just_passed_runs_once(desk):
    desk.write("a", "when: {kind: at, at: 2027-01-05T14:59:00Z}")
    desk.restart()
    desk.pass_(days=1)

    assert desk.outcomes() == ["done"]
    assert [desk("show --id a")[field] for field in ("state", "next_run", "error")] == ["finished", None, None]


def test_a_closed_or_deleted_issue_owes_nothing_when_it_returns(desk):
    for id in "ab":
        desk.write(id, "when: {kind: every, every: 1h}")
    desk("update --id a --status done")
    (desk.folder / "b.md").unlink()
    desk.pass_(2, hours=5)

    desk("update --id a --status todo")
    desk.write("b", "when: {kind: every, every: 1h}")
    assert desk.runs() == []
    desk.pass_(hours=1)
    assert desk.outcomes() == ["done", "done"]


def test_an_issue_never_overlaps_itself_and_runs_wait_for_a_place_by_priority(desk, alice):
    alice("alice config set --key scheduler.at_once --value 1")
    for id, priority in (("low", "low"), ("urgent", "urgent")):
        desk.write(id, "when: {kind: every, every: 1h}", f"priority: {priority}")
    scheduler, started, release = alice.services.get(Scheduler), threading.Event(), threading.Event()
    desk.agent.act = lambda _: started.set() or (release.wait(30) and "CHAT_NO")

    for hours in (1, 8):  # the second is a jump of the clock during the run
        alice.clock.advance(hours=hours)
        scheduler.tick()
        assert scheduler.wait_for("__issues__", 30)
        assert started.wait(30)
    assert [call.issue for call in desk.agent.calls] == ["urgent"]
    assert desk("run --id urgent", code=4)["error"]["code"] == "running"
    desk("run --id low", code=5)
    release.set()
    desk.pass_(2)

    assert desk.outcomes("urgent") == ["done", "missed", "done"]
    assert desk.outcomes("low") == ["missed", "done"]


YEAR = {
    "America/New_York": ("01:30", "02:30"),
    "Europe/London": ("01:30",),
    "Australia/Lord_Howe": ("02:15",),  # whose clocks move by half an hour
    "America/Santiago": ("00:30", "23:30"),  # whose clocks move at midnight
    "Asia/Kolkata": ("09:15",),
}


def watched(zone, walls, start, end):
    """What someone finds who looks at a wall clock every quarter of an hour."""
    step, where = timedelta(minutes=15), ZoneInfo(zone)
    highest = start.astimezone(where).replace(tzinfo=None)
    while (start := start + step) <= end:
        while highest < start.astimezone(where).replace(tzinfo=None):
            highest += step
            if f"{highest.hour:02}:{highest.minute:02}" in walls:
                yield start


def test_a_year_in_five_zones_fires_every_occurrence_once_or_logs_it_as_missed(desk, alice):
    start, end, chance = datetime(2027, 1, 5, 15, tzinfo=UTC), datetime(2028, 1, 6, tzinfo=UTC), random.Random(6)
    expected = {}
    for zone, walls in YEAR.items():
        id = zone.partition("/")[2]
        desk.write(id, cron(f"{walls[0][3:]} {','.join(wall[:2] for wall in walls)} * * *", zone), "grace: 20m")
        expected[id] = list(watched(zone, walls, start, end))

    asleep_until, looks = start, []
    for due in sorted({due for dues in expected.values() for due in dues}):
        luck = chance.random()
        if luck < 0.04:
            asleep_until = max(asleep_until, due + timedelta(hours=chance.uniform(0, 72)))
        elif luck < 0.05:
            desk.restart()
        elif luck < 0.07:
            desk.go_to((alice.clock.time - timedelta(hours=3)).isoformat())  # the clock is set back
        if due >= asleep_until:
            looks.append(due + timedelta(minutes=chance.choice([0, 0, 5])))
            desk.go_to(looks[-1].isoformat())
    desk.go_to((end + timedelta(minutes=25)).isoformat())

    calls = Counter(call.issue for call in desk.agent.calls)
    for id, dues in expected.items():
        accounted, ran = [], []
        for run in desk.runs(id):
            first = dues.index(datetime.fromisoformat(run["due"]))
            accounted += dues[first : first + run["occurrences"]]
            ran += dues[first : first + 1] * (run["outcome"] == "done")
        assert accounted == dues
        in_time = {look - timedelta(minutes=late) for look in looks for late in (0, 5, 15, 20)}
        assert set(dues) & set(looks) <= set(ran) <= in_time
        assert len(dues) > len(ran) == calls[id] > len(dues) / 3
