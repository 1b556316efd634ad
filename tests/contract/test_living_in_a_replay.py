"""A workspace in a replay is shown nothing from after that clock, by any command that there is or will be."""

import json
import shlex

import pytest

from gateway.api import ANYONE, PRESENT
from gateway.runtime.registry import Registry
from tests.support.bar_files import imported, loaded, weekdays

DAYS = weekdays("2023-01-02", 330)
TODAY, LATER = DAYS[299], ("7777", "foreseen")  # whatever comes later has one of these in it
NEVER_RETURNS = {"alice mcp serve"}


@pytest.fixture
def past(alice, tmp_path):
    for symbol in ("SPY", "AAPL"):
        imported(alice, symbol, DAYS, [100] * 300 + [7777] * 30, "--adjusted splits")
    alice(f"alice market dividend --symbol AAPL --amount 7777 --on {DAYS[305]}")
    news = [
        {"title": f"AAPL tariff {word}", "published": f"{day}T12:00Z"}
        for word, day in (("known", TODAY), ("foreseen", DAYS[300]))
    ]
    (tmp_path / "news.jsonl").write_text("\n".join(map(json.dumps, news)))
    alice(f"alice rss import --file {tmp_path}/news.jsonl")
    alice(f"alice-uta account add --id replay --broker sim --start {TODAY}")
    alice(f"alice-uta sim dividend --alice-id replay:SPY --amount 7777 --on {DAYS[306]}")
    imported(alice, "FORESEEN", DAYS[310:], [5] * 20)
    alice.price("AAPL", 7777)
    alice.push(alice("alice-uta order place --alice-id sim:AAPL --side buy --qty 1 --message foreseen")["hash"])
    peer = alice.workspace("foreseen")
    alice.grant(peer)
    for line in ("inbox push --comments foreseen", "track add --name foreseen", "issue create --title foreseen"):
        alice(f"alice-workspace {line}", workspace=peer)
    return alice("alice-workspace new --name past --replay replay")


def test_no_command_shows_what_came_later(alice, past):
    alice.push(alice.commit("buy 1 AAPL", account="replay", workspace=past)["hash"])
    refused = set()
    for command in alice.services.get(Registry).commands():
        if command.caller is not ANYONE or command.local or command.name in NEVER_RETURNS:
            continue
        later = "--as-of 2026-12-31" * ("as_of" in command.arguments.model_fields)
        for flags in {"", command.example, command.example.replace("sim", "replay"), f"{command.example} {later}"}:
            answer = alice.run(f"{command.name} {flags} --json", workspace=past)
            shown = (answer.out + answer.err).lower()
            assert not [word for word in LATER if word in shown], f"{command.name} {flags}: {shown}"
            assert '"code":"internal"' not in shown, f"{command.name} {flags}"
            refused |= {command.name} if "present-only" in shown else set()
        assert (command.name in refused) == (command.time is PRESENT), command.name
    assert {
        "alice events",
        "alice-workspace inbox read",
        "alice-workspace peer read",
        "traderhub equity profile",
    } < refused


def test_research_follows_the_clock_and_sees_the_accounts_own_bars(alice, past):
    loaded(alice, "OWN", DAYS[298:301], [5, 6, 7])

    def prices():
        return [each["price"] for each in alice("alice market quote --symbol AAPL,OWN", workspace=past)["quotes"]]

    assert prices() == ["100", "6"]
    assert [item["title"] for item in alice("alice rss glob", workspace=past)["items"]] == ["AAPL tariff known"]
    alice(f"alice-uta sim advance --account replay --to {DAYS[300]}", workspace=past)
    assert prices() == ["7777", "7"]


def test_a_tool_call_is_held_to_the_same_clock(alice, past):
    arguments = shlex.quote(json.dumps({"symbol": ["AAPL"]}))

    assert (
        "7777"
        in alice.run(
            f"alice mcp call --tool market_quote --arguments {arguments}", workspace=alice.workspace("now")
        ).out
    )
    assert "7777" not in alice.run(f"alice mcp call --tool market_quote --arguments {arguments}", workspace=past).out


def test_it_trades_nowhere_else_and_no_peer_moves_its_clock(alice, past):
    assert (
        "no account"
        in alice.fails(3, "alice-uta order place --alice-id sim:AAPL --side buy --qty 1", workspace=past)["message"]
    )
    assert [each["id"] for each in alice("alice-uta account list", workspace=past)["accounts"]] == ["replay"]
    line = f"alice-uta sim advance --account replay --to {DAYS[300]}"
    assert alice.fails(4, line, workspace=alice.workspace("other"))["code"] == "not-yours"
    assert alice(line)["now"].startswith(str(DAYS[300]))


def test_only_a_replay_can_be_lived_in(alice):
    assert alice.fails(4, "alice-workspace new --name past --replay sim")["code"] == "no-replay"
