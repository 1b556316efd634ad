import os
import shutil
import signal
import socket
import subprocess
import sys

import platformdirs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway import client, wire
from tests.support.desk import Installed
from tests.support.waiting import until


def owner_socket(installed):
    return wire.socket_path(str(installed.home), None)


def call_as_build(installed, build, *argv, address=None):
    request = wire.frame(wire.REQUEST, wire.pack([build, "alice-uta", "/", "0", "", *argv]))
    return client.converse(client.connect(address or owner_socket(installed)), request)


def test_status_stop_and_help_start_no_gateway(installed):
    assert installed("alice gateway status")["running"] is False
    assert installed("alice gateway stop")["running"] is False
    assert "Example:" in installed.run("alice-uta order place --help").out
    assert not installed.home.exists()


def test_simultaneous_first_calls_start_one_gateway(installed):
    calls = [installed.start("alice gateway start --fields pid") for _ in range(8)]

    assert {call.communicate()[0] for call in calls} == {f"pid: {installed.pid}\n"}


def test_stop_returns_once_the_gateway_has_let_go(installed):
    first = installed("alice gateway start")["pid"]
    installed("alice gateway stop")

    assert installed("alice gateway status")["running"] is False
    assert installed("alice gateway start")["pid"] != first


def test_a_stale_socket_is_replaced_and_nothing_acknowledged_is_lost(installed):
    pending = installed.commit("buy 1 ACMECO")["hash"]
    os.kill(installed.pid, signal.SIGKILL)
    until(
        lambda: (
            not installed("alice gateway status")["running"]
            if installed.run("alice gateway status").code == 0
            else False
        )
    )

    assert [commit["hash"] for commit in installed("alice-uta git status")["pending"]] == [pending]


def test_a_long_home_with_spaces_works(tmp_path):
    far = Installed(tmp_path / ("a long name " * 10) / "é", tmp_path)
    try:
        workspace = far.workspace("research")
        assert far("alice-uta git status", workspace=workspace)["author"] == "research"
    finally:
        far.close()


def test_a_gateway_of_another_build_makes_way_for_the_owner_and_not_for_a_workspace(installed):
    workspace, old = installed.workspace("research"), installed.pid
    theirs = wire.socket_path(str(installed.home), workspace["id"])

    assert call_as_build(installed, "other", "git", "status", address=theirs) == (wire.EXIT, 0)
    assert installed.pid == old
    assert call_as_build(installed, "other", "git", "status")[0] == wire.NEEDS_GATEWAY
    assert installed("alice gateway start")["pid"] != old


def test_the_gateway_inherits_no_key_and_ends_with_its_home(installed):
    installed.run("alice gateway start", env={"ANTHROPIC_API_KEY": "made-up", "PYTHONPATH": "/nowhere"})
    pid = installed.pid
    if sys.platform == "linux":
        with open(f"/proc/{pid}/environ") as environment:
            assert not {"made-up", "/nowhere"} & {pair.partition("=")[2] for pair in environment.read().split("\0")}
    with socket.socket(socket.AF_UNIX) as watcher:
        wire.reach(owner_socket(installed), watcher)
        watcher.settimeout(9)
        shutil.rmtree(installed.home)

        assert watcher.recv(1) == b""


def test_follow_streams_events_until_ctrl_c(installed):
    installed("alice gateway start")
    with installed.start("alice events --follow --type commit --json") as follower:
        os.set_blocking(follower.stdout.fileno(), False)
        until(lambda: installed.commit("buy 1 ACMECO") and "commit.created" in follower.stdout.readline())
        follower.send_signal(signal.SIGINT)

        assert follower.wait() == 130
        assert "Traceback" not in follower.stderr.read()


def test_a_closed_pipe_is_quiet(installed):
    reader, writer = os.pipe()
    os.close(reader)
    with installed.start("alice-uta guard list", stdout=writer) as call:
        os.close(writer)

        assert (call.stderr.read(), call.wait()) == ("", 141)


def test_a_home_that_cannot_be_used_is_named(installed):
    installed.home.write_text("a file")

    assert str(installed.home) in installed.fails(5, "alice doctor")["message"]


def test_garbage_on_the_socket_harms_nothing(installed):
    pid = installed("alice gateway start")["pid"]

    @settings(max_examples=60)
    @given(
        st.binary()
        | st.lists(st.text(max_size=8)).map(
            lambda fields: wire.frame(wire.REQUEST, wire.pack([wire.build_id(), *fields]))
        )
    )
    def send(data):
        with socket.socket(socket.AF_UNIX) as peer:
            wire.reach(owner_socket(installed), peer)
            peer.sendall(data)

    send()
    assert installed.pid == pid
    assert "Traceback" not in (installed.home / "run/gateway.log").read_text()


@pytest.mark.parametrize("xdg", ["", "/data/of mine"])
def test_the_default_home_is_the_one_that_platformdirs_names(monkeypatch, xdg):
    monkeypatch.delenv("ALICE_HOME")
    monkeypatch.setenv("XDG_DATA_HOME", xdg)

    assert wire.configured_home() == platformdirs.user_data_dir("alice")


def test_the_client_imports_almost_nothing():
    script = "import sys; had = set(sys.modules); import gateway.client; print(*sorted(set(sys.modules) - had))"

    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()

    assert set(imported) <= {"_socket", "gateway", "gateway.client", "gateway.wire"}


def test_offline_refuses_a_name_before_it_is_looked_up():
    script = (
        "import sys; from gateway.worker import offline; offline.enforce(); sys.audit('socket.getaddrinfo', %r, 80)"
    )

    def outcome(host):
        return subprocess.run([sys.executable, "-c", script % host], capture_output=True, text=True).stderr

    assert "ALICE_OFFLINE is set" in outcome("broker.invalid")
    assert outcome("127.0.0.1") == ""


def test_the_demo_runs_and_leaves_the_home_alone(installed):
    answer = installed.run("alice demo")

    assert answer.code == 0, answer.err
    assert all(word in answer.out for word in ("waiting:", "filled", "[rejected]", "[sync]"))
    assert not installed.home.exists()
