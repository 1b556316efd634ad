import json
import stat

import pytest


def edit(alice, section, content):
    (alice.home / "config").mkdir(parents=True, exist_ok=True)
    (alice.home / f"config/{section}.json").write_bytes(content if isinstance(content, bytes) else content.encode())


def default_agent(alice):
    return alice("alice config get --key agents.default")["value"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_edit_takes_effect_without_a_restart(alice, encoding):
    assert default_agent(alice) == "claude"
    edit(alice, "agents", '{"default": "codex"}\r\n'.encode(encoding))

    assert default_agent(alice) == "codex"


@pytest.mark.parametrize(
    "broken",
    ['{"default": ', '{"defualt": "claude"}', '{"timeout": "1m", "timeout": "2m"}', "[" * 99_999],
    ids=range(4),
)
def test_the_last_good_version_stands_in_for_a_broken_edit_across_restarts(alice, broken):
    alice("alice config set --key agents.default --value codex")
    edit(alice, "agents", broken)
    alice.restart()

    assert default_agent(alice) == "codex"
    assert "agents.json" in json.dumps(alice("alice doctor", code=1)["checks"])
    alice("alice config set --key agents.timeout --value 5m")
    assert (alice.home / "config/agents.json.unused").read_text() == broken
    assert alice("alice doctor")["ok"]


def test_a_value_that_is_not_valid_changes_nothing(alice):
    assert "agents.timeout" in alice.fails(2, "alice config set --key agents.timeout --value soon")["message"]
    assert alice("alice config get --key agents.timeout")["value"] == "30m"


def test_a_secret_is_the_owners_alone_and_is_never_echoed(alice):
    stored = alice("alice secret set --name FRED", secrets={"key": "made-up-key"})
    alice.fails(4, "alice secret list", workspace=alice.workspace("research"))

    holders = [path for path in alice.home.rglob("*") if path.is_file() and b"made-up-key" in path.read_bytes()]
    assert "made-up-key" not in json.dumps(stored)
    assert holders == [alice.home / "secrets/keys.json"]
    assert stat.S_IMODE(holders[0].stat().st_mode) == 0o600
    assert alice("alice secret list")["names"] == ["fred"]
