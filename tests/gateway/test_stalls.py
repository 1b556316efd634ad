"""Stopping works while the gateway is suspended or full, and nothing loosens by a restart or a restore."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from alice_uta.orders.syncing import Syncing
from gateway import wire
from gateway.runtime.jobs import Scheduler
from gateway.server.sockets import MAX_CALLS_PER_SOCKET
from tests.support.desk import PASSPHRASE
from tests.venues.accounts import Connected
from tests.venues.alpaca import Alpaca


@pytest.mark.parametrize("ending", [signal.SIGCONT, signal.SIGKILL])
def test_a_halt_is_recorded_while_the_gateway_is_suspended(installed, ending):
    research, pid = installed.workspace("research"), installed.pid
    os.kill(pid, signal.SIGSTOP)
    try:
        with installed.start("alice doctor") as doctor:
            halt = installed.run("alice-uta account halt --reason stuck", workspace=research)
            told = doctor.communicate(timeout=60)[1]
    finally:
        os.kill(pid, ending)

    assert (halt.code, doctor.returncode) == (5, 5)
    assert "the halt is recorded" in halt.err
    assert "does not answer" in told
    assert installed.commit("buy 1 ACMECO")["refusals"][0]["guard"] == "halt"
    installed("alice-uta account resume")
    assert installed.commit("buy 1 ACMECO")["guards"] == "pass"


def test_a_halt_gets_through_a_socket_that_is_full(installed):
    research = installed.workspace("research")
    with contextlib.ExitStack() as waiting:
        for _ in range(MAX_CALLS_PER_SOCKET):
            wire.reach(
                wire.socket_path(str(installed.home), research["id"]),
                waiting.enter_context(socket.socket(socket.AF_UNIX)),
            )

        assert installed.run("alice-uta git status", workspace=research).code == 5
        assert installed("alice-uta account halt", workspace=research)["halted"] == ["sim", "paper"]


def test_a_halt_over_mcp_waits_behind_no_other_call(installed):
    research = installed.workspace("research")
    installed.commit("buy 1 ACMECO", workspace=research)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    waits = [(id, "tools/call", {"name": "git_push", "arguments": {"wait": "10m"}}) for id in range(1, 46)]
    with installed.start("alice mcp serve", workspace=research, stderr=subprocess.DEVNULL) as server:

        def send(id, method, params):
            print(
                json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | ({} if id is None else {"id": id})),
                file=server.stdin,
                flush=True,
            )

        send(0, "initialize", hello)
        server.stdout.readline()
        for message in [(None, "notifications/initialized", {}), *waits, (99, "tools/call", {"name": "account_halt"})]:
            send(*message)
        answer = json.loads(server.stdout.readline())
        server.kill()

    assert (answer["id"], answer["result"]["isError"]) == (99, False)


def test_the_inbox_says_that_a_restart_has_locked_an_account(alice):
    venue = Alpaca(alice.clock.now).start()
    alice.set_passphrase()
    Connected(alice, venue, "alpaca").add()
    venue.stop()
    alice.restart()

    alice.services.get(Syncing).begin()
    for _ in range(2):
        alice.services.get(Scheduler).settle()
        alice.clock.advance(minutes=1)

    assert len(alice.notices("alpaca (paper) is locked")) == 1


def test_a_restore_keeps_the_stricter_setting_and_runs_nothing_again(installed, tmp_path):
    research, file = installed.workspace("research"), tmp_path / "alice.zip"
    installed("alice-workspace evolution on --id research --yes")
    installed("alice-uta guard set --account sim --type max-position-size --value 90 --symbol ACMECO")
    installed("alice-uta guard set --account sim --type max-order-value --value 500")
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 4))
    fields = ["title: once", f"when: {{kind: at, at: {at}}}", "command: alice-uta git status"]
    Path(research["path"], ".alice/issues/once.md").write_text("\n".join(["---", *fields, "---", ""]))
    installed(f"alice backup --file {file}")
    installed("alice-workspace evolution off --id research")
    installed("alice-uta guard remove --account sim --type max-position-size --symbol ACMECO")
    installed("alice-uta guard set --account sim --type max-order-value --value 9000")
    installed("alice config set --key tools.disabled --value '[\"git_push\"]'")
    installed.set_passphrase()
    while not installed("alice-workspace issue runs", workspace=research)["runs"]:
        time.sleep(0.2)

    restored = installed(f"alice restore --file {file} --yes", secrets={"passphrase": PASSPHRASE})

    guards = {
        (each["type"], each["symbol"]): each["value"]
        for each in installed("alice-uta guard list --account sim")["guards"]
    }
    assert (guards["max-position-size", "ACMECO"], guards["max-order-value", None]) == ("25", "500")
    in_force = {each["key"]: each["in_force"] for each in restored["settings"]}
    assert (in_force["sandbox.evolving"], in_force["tools.disabled"]) == ([], ["git_push"])
    assert installed.fails(4, "alice-uta account resume", secrets={})["code"] == "needs-secret"
    assert installed("alice-workspace issue show --id once", workspace=research)["next_run"] is None


@pytest.mark.parametrize("tool", ["--tool account_halt", "--tool=account_halt"])
def test_a_halt_is_known_however_its_tool_is_named(tool):
    assert wire.is_halt(f"alice mcp call {tool}".split())
    assert not wire.is_halt(f"alice mcp call {tool}_not".split())
