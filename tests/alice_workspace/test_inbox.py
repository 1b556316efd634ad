import shutil
import time
from pathlib import Path

from alice_workspace.inbox import store
from alice_workspace.workspaces.run_tickets import RunTickets
from gateway.api.workspaces import Workspaces
from gateway.storage.events import Events


def entries(alice, flags=""):
    return alice(f"alice-workspace inbox read {flags}")["entries"]


def test_a_report_keeps_its_document_as_it_was_when_pushed(alice):
    research = alice.workspace("research")
    note = Path(research["path"], "dax.md")
    note.write_text("# DAX\n\nIt closed **higher**.\n")

    alice("alice-workspace inbox push --doc dax.md --comments 'A high'", workspace=research)
    note.write_text("rewritten")
    alice.restart()

    (entry,) = entries(alice)
    assert (entry["workspace"], entry["author"], entry["kind"]) == (research["id"], "research", "report")
    assert (entry["comments"], entry["documents"]) == ("A high", ["dax.md"])
    assert alice("alice-workspace inbox show --id 1")["documents"][0]["markdown"].endswith("**higher**.\n")
    assert "It closed higher." in alice.run("alice-workspace inbox show --id 1", width=80).out


def test_a_picture_comes_back_byte_for_byte(alice, tmp_path):
    research = alice.workspace("research")
    Path(research["path"], "chart.png").write_bytes(picture := b"\x89PNG\0\xff\r\n")
    alice("alice-workspace inbox push --doc chart.png", workspace=research)

    assert "not text" in alice.run("alice-workspace inbox show --id 1").out
    alice(f"alice-workspace inbox save --id 1 --file {tmp_path / 'copy.png'}")

    assert (tmp_path / "copy.png").read_bytes() == picture


def test_a_push_that_cannot_be_whole_adds_nothing(alice, tmp_path):
    research = alice.workspace("research")
    (tmp_path / "private.md").write_text("private")
    Path(research["path"], "link.md").symlink_to(tmp_path / "private.md")

    alice.fails(2, "alice-workspace inbox push --comments ' '", workspace=research)
    alice.fails(3, "alice-workspace inbox push --doc AGENTS.md --doc missing.md", workspace=research)
    alice.fails(4, "alice-workspace inbox push --doc link.md", workspace=research)

    assert entries(alice) == []


def test_only_the_owner_reading_clears_the_unread_mark(alice):
    research = alice.workspace("research")
    for words in ("one", "two", "three"):
        alice(f"alice-workspace inbox push --comments {words}", workspace=research)

    alice("alice-workspace inbox show --id 1", workspace=research)
    alice.fails(4, "alice-workspace inbox mark --all", workspace=research)
    alice("alice-workspace inbox show --id 2")

    assert [entry["comments"] for entry in entries(alice, "--unread")] == ["three", "one"]
    assert alice("alice-workspace inbox mark --all") | {"note": None} == {"changed": 2, "unread": 0, "note": None}
    assert alice("alice-workspace inbox mark --id 3 --unread")["unread"] == 1


def test_a_push_during_a_run_is_stamped_with_it(alice):
    research, other = alice.workspace("research"), alice.workspace("other")

    with alice.services.get(RunTickets).during(alice.services.get(Workspaces).find("research"), "morning", "7"):
        during = alice("alice-workspace inbox push --comments a", workspace=research)
        elsewhere = alice("alice-workspace inbox push --comments b", workspace=other)
    after = alice("alice-workspace inbox push --comments c", workspace=research)

    stamps = [(each["issue"], each["run"]) for each in (during, elsewhere, after)]
    assert stamps == [("morning", "7"), (None, None), (None, None)]


def test_an_agent_in_a_loop_is_slowed_down(alice, monkeypatch):
    monkeypatch.setattr(store, "MAX_PUSHES_AN_HOUR", 2)
    research, push = alice.workspace("research"), "alice-workspace inbox push --comments again"
    alice(push, workspace=research)
    alice(push, workspace=research)

    assert alice.fails(4, push, workspace=research)["code"] == "slow-down"
    alice.clock.advance(hours=1)
    assert alice(push, workspace=research)["id"] == "3"


def test_a_request_and_its_fill_arrive_once_and_deciding_clears_the_request(alice):
    research = alice.workspace("research")
    alice.price("AAPL", 100)
    order = "alice-uta order place --alice-id sim:AAPL --side buy --qty 10 --message 'Cheap\n[click](http://x)'"
    hash = alice(order, workspace=research)["hash"]
    alice("alice-uta git push", workspace=research, code=8)

    (request,) = entries(alice, "--unread")
    assert (request["kind"], request["hash"], request["workspace"]) == ("approval", hash, research["id"])
    assert request["summary"] == rf"research asks you to approve {hash} in sim (sim): Cheap ⏎ \[click\](http://x)"

    alice.push(hash)
    for _ in range(2):
        alice.restart()
        shutil.rmtree(alice.home / "cache")
        assert [(entry["kind"], entry["unread"]) for entry in entries(alice)] == [("fill", True), ("approval", False)]
    assert entries(alice, "--kind fill")[0]["comments"] == "Bought 10 AAPL at 100 in sim (sim)"


def test_failures_arrive_and_a_job_that_keeps_failing_is_told_once_a_day(alice):
    events = alice.services.get(Events)
    events.record("commit.unknown", account="ib", mode="live", hash="3fa9c1d2")
    for hours in (1, 1, 24):
        alice.clock.advance(hours=hours)
        events.record("cron.error", job="__news__", error="no feed answered")
        entries(alice)

    assert [entry["summary"] for entry in entries(alice, "--kind failure")] == [
        "The news job failed: no feed answered",
        "The news job failed: no feed answered",
        "The outcome of 3fa9c1d2 in ib (live) is unknown; do not place it again",
    ]


def test_fills_still_arrive_after_the_event_log_is_begun_anew(alice):
    alice.price("AAPL", 100)
    for _ in range(3):
        alice.trade("buy 1 AAPL")
    entries(alice)
    alice.restart()
    shutil.rmtree(alice.home / "events")

    alice.trade("buy 2 AAPL")

    assert entries(alice)[0]["comments"].startswith("Bought 2 AAPL")


def test_the_gateway_posts_a_fill_with_nobody_reading(installed):
    installed.price("AAPL", 100)
    installed.trade("buy 1 AAPL")

    for _ in range(200):
        if "inbox.posted" in (installed.home / "events/events.jsonl").read_text():
            break
        time.sleep(0.1)

    assert "Bought 1 AAPL" in (installed.home / "inbox/inbox.jsonl").read_text()
