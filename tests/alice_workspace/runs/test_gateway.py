"""The scheduler in a real gateway, with real processes."""

import os
import plistlib
import signal
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

from gateway.server.service_files import unit_for
from tests.support.agents import stand_in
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
