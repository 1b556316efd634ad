from datetime import datetime
from decimal import Decimal
from itertools import pairwise

from alice_workspace.agents.interface import Reply
from gateway.runtime.lifecycle import Lifecycle

HALF_HOURLY = "when: {kind: every, every: 30m}"
ONCE = "when: {kind: at, at: 2027-01-05T15:01Z}"


def fail(_):
    return Reply(error="401 from the model")


def test_failures_back_off_then_pause_with_one_notice(desk, alice):
    desk.write("a", ONCE)
    desk.agent.act = fail

    desk.pass_(200, seconds=30.5)

    starts = [datetime.fromisoformat(run["started"]) for run in desk.runs()]
    assert [round((b - a).seconds / 30.5) for a, b in pairwise(starts)] == [1, 2, 10, 30, 119]
    (notice,) = desk.inbox()
    assert "paused after 6 failures" in notice["comments"]
    assert "401 from the model" in notice["comments"]
    assert alice("alice events --type cron.error")["total"] == 6


def test_a_pause_outlasts_a_restart_until_it_is_resumed(desk):
    desk.write("a", HALF_HOURLY)
    desk.agent.act = fail
    desk.pass_(24, minutes=30)
    desk.restart()
    desk.pass_(24, minutes=30)
    assert (len(desk.agent.calls), desk("show --id a")["state"]) == (6, "paused")

    desk.agent.act = lambda _: "CHAT_NO"
    desk("resume --id a")
    desk.pass_()

    assert desk.outcomes()[-2:] == ["missed", "done"]


def test_a_resume_wakes_a_scheduler_that_had_nothing_to_do(desk):
    desk.agent.act = lambda _: Reply(error="overloaded")
    desk.write("a", "when: {kind: every, every: 1h}")
    desk.pass_(9, hours=1)
    calls = len(desk.agent.calls)

    desk("resume --id a")
    desk.pass_(hours=1)

    assert (calls, len(desk.agent.calls)) == (6, 7)


def test_a_success_resets_the_back_off(desk):
    desk.write("a", HALF_HOURLY)
    replies = iter([fail(0), fail(0), "Fine.", fail(0), "Fine."])
    desk.agent.act = lambda _: next(replies)

    for seconds in (1800, 31, 61, 1708, 31):
        desk.pass_(seconds=seconds)

    assert desk.outcomes() == ["failed", "failed", "done", "failed", "done"]


def test_a_run_that_committed_a_trade_is_never_retried(desk, alice):
    alice.price("AAPL", 100)
    desk.write("a", ONCE)
    desk.agent.act = lambda _: alice.commit("buy 1 AAPL", workspace=desk.workspace) and fail(0)

    desk.pass_(5, minutes=1)

    (run,), (pending,) = desk.runs(), alice("alice-uta git status")["pending"]
    assert (run["outcome"], run["commits"]) == ("failed", [pending["hash"]])
    assert "not retried" in desk.inbox("failure")[0]["comments"]


def test_a_run_that_a_stop_cuts_short_is_marked_and_not_repeated(desk, alice):
    desk.write("a", ONCE)
    desk.agent.act = lambda _: alice.services.get(Lifecycle).stopping.set() or Reply(error="it was interrupted")

    desk.pass_(minutes=1)
    desk.restart()
    desk.pass_(3, minutes=1)

    assert desk.outcomes() == ["interrupted"]


def test_an_empty_task_calls_no_model(desk):
    desk.write("a", HALF_HOURLY, body="# Checklist\n<!-- add\ntasks -->\n- [ ]\n")
    desk("comment --id a --text 'To be written'")

    desk.pass_(48, minutes=30)

    assert (desk.agent.calls, set(desk.outcomes())) == ([], {"skipped"})


def test_a_daily_cap_stops_the_calls_until_the_next_day_and_the_prompt_stays_flat(desk, alice):
    alice("alice config set --key spending.per_issue.runs --value 5")
    desk.go_to("2027-01-05T23:30Z")
    desk.write("a", HALF_HOURLY)
    desk.agent.act = lambda _: Reply("CHAT_NO", tokens=120, cost_usd=Decimal("0.01"))

    desk.pass_(48, minutes=30)

    assert desk.outcomes() == ["done"] * 5 + ["capped"] * 43
    assert desk("runs --id a")["today"] == {"runs": 5, "tokens": 600, "usd": "0.05", "commands": 0}
    assert desk("run --id a", code=4)["error"]["code"] == "daily-cap"
    assert len({len(call.prompt) for call in desk.agent.calls}) == len(desk.inbox()) == 1
    desk.pass_(minutes=30)
    assert len(desk.agent.calls) == 6


def test_only_an_issue_that_asks_for_it_resumes_and_only_its_own_agents_session(desk):
    desk.agent.act = lambda call: Reply("CHAT_NO", session_id=f"session-{call.run}")
    desk.write("a", 'assignee: "@new-then-resume"')

    for change in ("--effort low", "--effort high", "--agent codex", "--assignee @new-each-run"):
        desk(f"update --id a {change}")
        desk("run --id a")
        desk.restart()

    assert [call.resume for call in desk.agent.calls] == [None, "session-1", None, None]


def test_old_logs_are_pruned_and_another_workspace_cannot_read_one(desk, alice):
    alice("alice config set --key scheduler.logs_kept --value 2")
    desk.write("a", "command: alice think calc --expression 6*7")
    for _ in range(3):
        desk("run --id a")

    assert [bool(run["log"]) for run in desk.runs()] == [False, True, True]
    assert "42" in desk("log --run 3")["output"]
    assert alice("alice-workspace issue log --run 3", workspace=alice.workspace("swing"))["output"] is None
