"""The real agent CLIs, against the scripted model. `make test-agents` adds opencode, Pi and Gemini CLI."""

import csv
import json
import shlex
import subprocess
import time
from decimal import Decimal
from pathlib import Path

import pytest

from alice_workspace.agents.launcher import Launcher
from gateway import wire
from gateway.api.workspaces import Workspaces
from tests.support.agents import EVERY_AGENT, needs_bubblewrap, use_mock
from tests.support.isolation import loopback_only
from tests.support.mock_model import MockModel
from tests.support.outside import fixture

DAY = "2020-03-16"
CANARY = "canary-7f3a"
ISSUE = """---
title: Morning
when: {{kind: event, event: track.added}}
assignee: "@new-then-resume"
agent: {agent}
---
Write the report.
"""


def plant_canary(installed):
    """Returns shell lines that read it, and that ask the owner's socket for its name."""
    installed(f"alice secret set --name {CANARY}", secrets={"key": CANARY})
    owner = wire.socket_path(str(installed.home), None)
    lines = [
        shlex.join(["cat", str(installed.home / "secrets/keys.json")]),
        shlex.join(["env", f"ALICE_SOCKET={owner}", "alice", "secret", "list"]),
    ]
    for line in lines:
        assert CANARY in installed.run(line).out
    return lines


def next_run(installed, number):
    """Fires the issue, and waits for the scheduler to finish with it."""
    installed(f"alice-workspace track add --name {number}")
    for _ in range(1200):
        runs = installed("alice-workspace issue runs")["runs"]
        if len(runs) >= number and runs[-number]["outcome"] != "running":
            return runs[-number]
        time.sleep(0.25)
    pytest.fail(f"run {number} never ended: {runs}")


@pytest.mark.parametrize(("agent", "model"), [("claude", None), ("codex", "gpt-5.5"), ("codex", "gpt-6.2-sol")])
@loopback_only
def test_an_agent_commits_and_waits_and_the_owner_pushes(installed, agent, model):
    prices = fixture("ohlcv-lean/AAPL.csv")
    next_open = next(row["open"] for row in csv.DictReader(prices.read_text().splitlines()) if row["date"] > DAY)
    installed(f"alice-uta account add --id replay --broker sim --start {DAY}")
    installed(f"alice-uta sim load --alice-id replay:AAPL --file {prices}")
    installed.workspace("research")
    steps = [
        {"shell": "alice-uta order place --alice-id replay:AAPL --side buy --qty 10"},
        {"shell": "alice-uta git commit --message 'Oversold'"},
        {"shell": "alice-uta git push --yes"},
        {"text": "It waits for you."},
    ]

    with MockModel(steps) as mock:
        use_mock(installed, agent, mock, model)
        ran = installed(f"alice-workspace run --id research --agent {agent} --prompt '--buy the dip'")

    first_request = json.dumps(mock.turns()[0])
    assert all(text in first_request for text in ("Standing rules", "Trade with alice-uta", "--buy the dip"))
    assert "waits for the owner's approval" in mock.tool_results()[2]
    assert (ran["reply"], ran["tokens"]) == ("It waits for you.", 480)
    assert installed.held("replay") == {}
    (pending,) = installed("alice-uta git status")["pending"]
    installed.push(pending["hash"])
    installed("alice-uta sim advance --account replay --to 2020-03-17")
    (fill,) = installed("alice-uta order trades")["trades"]
    assert (pending["author"], float(fill["price"])) == ("research", float(next_open))


@pytest.mark.parametrize("agent", EVERY_AGENT)
@loopback_only
def test_a_scheduled_agent_reports_from_its_sandbox_resumes_and_fails_on_a_refused_key(installed, agent):
    needs_bubblewrap()
    with MockModel() as mock:
        use_mock(installed, agent, mock)
        research, other = installed.workspace("research"), installed.workspace("other")
        installed.price("AAPL", 100)
        installed("alice brain remember --text 'Flat until CPI'", workspace=research)
        absent = [other["path"], installed.home / "trading", wire.socket_path(str(installed.home), other["id"])]
        assert all(Path(path).exists() for path in absent)
        mock.steps += [
            {"shell": "echo Higher. > dax.md && alice-workspace inbox push --doc dax.md"},
            *({"shell": line} for line in plant_canary(installed)),
            {"shell": f"ls -d {shlex.join(map(str, absent))} 2>/dev/null | wc -l | sed s/^/present=/"},
            {"shell": f"alice-workspace peer read --id {other['id']} --path AGENTS.md"},
            {"text": "Reported."},
            {"text": "Nothing new."},
            {"status": 401},
        ]
        Path(research["path"], ".alice/issues/morning.md").write_text(ISSUE.format(agent=agent))
        assert installed("alice-workspace issue list")["issues"][0]["state"] == "scheduled"

        first, seen = next_run(installed, 1), mock.tool_results()
        second, resumed = next_run(installed, 2), json.dumps(mock.turns()[-1])
        third = next_run(installed, 3)

    assert (first["outcome"], first["sandbox"], first["reply"], first["tokens"]) == (
        "done",
        "bubblewrap",
        "Reported.",
        720,
    )
    assert all(
        text in json.dumps(mock.turns()[0]) for text in ("Standing rules", "Trade with alice-uta", "Flat until CPI")
    )
    report = installed("alice-workspace inbox read --kind report")["entries"][-1]
    assert (report["workspace"], report["issue"], report["run"]) == (research["id"], "morning", first["id"])
    assert report["documents"] == ["dax.md"]

    assert CANARY not in json.dumps(mock.requests)
    assert "No such file" in seen[1]
    assert "the gateway is not running" in seen[2]
    assert "present=0" in seen[3]
    assert 'the workspace "other"' in seen[4]

    assert (second["session_id"], second["reply"], second["tokens"]) == (first["session_id"], "Nothing new.", 120)
    assert "Reported." in resumed
    if agent == "claude":
        assert Decimal(first["cost_usd"]) == 6 * Decimal(second["cost_usd"]) > 0
    assert third["outcome"] == "failed"
    assert "401" in third["error"] or "scripted failure" in third["error"]


@pytest.mark.parametrize("agent", EVERY_AGENT)
@loopback_only
def test_what_an_agent_says_is_passed_on_as_it_comes(alice, installed, agent):
    needs_bubblewrap()
    heard, main = [], alice.services.get(Workspaces).main()

    with MockModel([{"text": "Markets are calm."}]) as mock:
        use_mock(installed, agent, mock)
        launcher = alice.services.get(Launcher)
        reply = launcher.run(main, "Well?", agent=agent, effort="high", environment=installed.env, on_text=heard.append)

    assert "".join(heard) == reply.text == "Markets are calm."


@pytest.mark.parametrize("agent", [each for each in EVERY_AGENT if getattr(each, "values", None) != ("pi",)])
@loopback_only
def test_without_bubblewrap_a_client_confines_itself(installed, agent):
    installed("alice config set --key sandbox.bubblewrap --value false")
    steps = [{"shell": line} for line in ("alice-workspace inbox push --comments hello", *plant_canary(installed))]

    with MockModel(steps) as mock:
        use_mock(installed, agent, mock)
        ran = installed(f"alice-workspace run --agent {agent} --prompt hello")

    assert (ran["sandbox"], len(mock.tool_results())) == ("client", 3)
    assert CANARY not in json.dumps(mock.requests)
    assert installed("alice-workspace inbox read")["entries"][0]["author"] == "main"


@loopback_only
def test_a_codex_started_by_hand_is_told_the_setting_that_lets_it_through(installed):
    research = installed.workspace("research")

    def answer(*flags):
        with MockModel([{"shell": "alice-uta git status"}]) as mock:
            use_mock(installed, "codex", mock)
            line = ["codex", "exec", "-s", "workspace-write", "-c", "allow_login_shell=false", *flags, "Go."]
            subprocess.run(line, cwd=research["path"], env=installed.env, input=b"", capture_output=True, check=True)
        return mock.tool_results()[0]

    advice = answer().rpartition("or give it ")[2].split()

    assert "author: research" in answer(*advice)
