"""The scheduler in a real gateway, with real processes."""

import json
import os
import plistlib
import signal
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from gateway.units import unit_for
from tests.support.agents import EVERY_AGENT, stand_in, use_mock
from tests.support.isolation import loopback_only
from tests.support.mock_model import MockModel
from tests.support.outside import program


def schedule_now(workspace, *fields):
    when = f"when: {{kind: at, at: {datetime.now(UTC).isoformat(timespec='seconds')}}}"
    text = "\n".join(["---", "title: Morning", when, *fields, "---", "Write the morning note."])
    Path(workspace["path"], ".alice/issues/morning.md").write_text(text)


def run_number(installed, number, *, ended=True):
    deadline = time.monotonic() + 150
    while time.monotonic() < deadline:
        answer = installed.run(f"alice-workspace issue log --run {number} --json")
        if not answer.code and (answer.json["outcome"] != "running" or not ended):
            return answer.json
        time.sleep(0.2)
    raise AssertionError(installed.run("alice-workspace issue list").out)


@pytest.mark.parametrize("agent", EVERY_AGENT)
@loopback_only
def test_a_real_client_pushes_a_report_resumes_and_has_a_401_recorded(installed, agent):
    steps = [
        {"shell": "alice-workspace inbox push --doc note.md --comments 'Morning note'"},
        {"text": "The first answer."},
        {"text": "The second answer."},
        {"status": 401},
    ]
    with MockModel(steps) as mock:
        use_mock(installed, agent, mock)
        workspace = installed.workspace("research")
        Path(workspace["path"], "note.md").write_text("DAX up.")
        runs = []
        for number in (1, 2, 3):
            schedule_now(workspace, f"agent: {agent}", 'assignee: "@new-then-resume"')
            runs.append(run_number(installed, number))
            time.sleep(1)  # the next is for a later second

    first, second, third = runs
    assert [run["outcome"] for run in runs] == ["done", "done", "failed"], runs
    assert (first["reply"], first["tokens"], second["tokens"]) == ("The first answer.", 240, 120)
    assert "The first answer." in first["output"]
    assert second["session_id"] == first["session_id"]
    assert "The first answer." in json.dumps(mock.turns()[2])
    assert third["error"]
    entries = installed("alice-workspace inbox read")["entries"][::-1]
    assert [(entry["workspace"], entry["issue"], entry["run"], entry["comments"]) for entry in entries] == [
        (workspace["id"], "morning", "1", "Morning note"),
        (workspace["id"], "morning", "2", "The second answer."),
    ]


def test_a_run_whose_gateway_is_killed_is_marked_and_not_repeated(installed, tmp_path):
    stand_in(tmp_path / "bin", "claude", "sleep 3")
    installed.env["PATH"] = f"{tmp_path / 'bin'}:{installed.env['PATH']}"
    schedule_now(installed.workspace("research"))
    assert run_number(installed, 1, ended=False)["outcome"] == "running"

    os.kill(installed.pid, signal.SIGKILL)
    time.sleep(0.2)

    assert run_number(installed, 1)["outcome"] == "interrupted"
    assert installed("alice-workspace issue show --id morning")["state"] == "finished"
    assert "not retried" in installed("alice-workspace inbox read")["entries"][0]["comments"]


def test_install_writes_a_unit_with_no_key_and_starts_nothing(installed, tmp_path):
    installed.env |= {"ALICE_HOME": str(tmp_path / 'a "100%" home'), "ANTHROPIC_API_KEY": "made-up"}

    path = Path(installed("alice gateway install")["path"])

    assert path.is_relative_to(installed.env["HOME"])
    assert "made-up" not in path.read_text()
    assert not installed("alice gateway status")["running"]
    if path.suffix == ".service":
        assert f'Environment="ALICE_HOME={tmp_path}/a \\"100%%\\" home"' in path.read_text()
        verdict = subprocess.run([program("systemd-analyze"), "verify", path], capture_output=True, text=True)
        assert verdict.returncode == 0
        assert path.name not in verdict.stderr


def test_on_macos_the_unit_is_a_launch_agent(tmp_path):
    unit = unit_for(tmp_path / "a & b", {"HOME": str(tmp_path), "PATH": "/opt/bin:relative"}, "darwin")

    agent = plistlib.loads(unit.content)

    assert unit.path == tmp_path / "Library/LaunchAgents/local.alice.plist"
    assert agent["EnvironmentVariables"] == {
        "HOME": str(tmp_path),
        "PATH": "/opt/bin",
        "ALICE_HOME": f"{tmp_path}/a & b",
    }
