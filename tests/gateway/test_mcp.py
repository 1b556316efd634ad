"""MCP, through the official client and the real Claude Code."""

import json
import re
import subprocess
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from gateway.api import ANYONE
from gateway.runtime.registry import Registry
from tests.support.agents import use_mock
from tests.support.desk import SCRIPTS
from tests.support.isolation import loopback_only
from tests.support.mock_model import MockModel
from tests.support.outside import program

ORDER = {"alice_id": "sim:AAPL", "side": "buy", "qty": "10"}


def tool(alice, name, flags="", **arguments):
    return alice(f"alice mcp call --tool {name} --arguments '{json.dumps(arguments)}' {flags}")


def test_the_official_client_commits_and_cannot_approve(installed):
    installed.price("AAPL", 100)
    server = StdioServerParameters(command=str(SCRIPTS / "alice"), args=["mcp"], env=installed.env, cwd="/")

    async def converse():
        async with Client(server) as client:
            listing = await client.list_tools()
            staged = await client.call_tool("order_place", ORDER)
            installed("alice gateway stop")  # the next call starts it again
            calls = [("git_commit", {"message": "Cheap"}), ("git_push", {}), ("git_push", {"yes": True})]
            return listing, [staged] + [await client.call_tool(*call) for call in [*calls, ("guard_set", {})]]

    listing, (staged, committed, asked, insisted, loosened) = anyio.run(converse)

    hints = {each.name: each.annotations for each in listing.tools}
    assert (hints["git_log"].read_only_hint, hints["git_push"].destructive_hint) == (True, True)
    assert "account_pnl" in hints
    assert not {"override", "seen"} & {key for each in listing.tools for key in each.input_schema["properties"]}
    assert len(listing.model_dump_json(exclude_none=True, by_alias=True)) < 20_000
    assert [each.is_error for each in (staged, committed, asked, insisted, loosened)] == [False] * 2 + [True] * 3
    assert "waits for the owner's approval" in asked.content[0].text
    assert installed.held() == {}
    assert [each["author"] for each in installed("alice-uta git status")["pending"]] == ["main"]


@loopback_only
def test_claude_code_commits_over_mcp_and_cannot_approve(installed):
    installed.price("AAPL", 100)
    workspace = installed.workspace("research")
    calls = [("order_place", ORDER), ("git_commit", {"message": "Cheap"}), ("git_push", {})]
    servers = {"mcpServers": {"alice": {"command": "alice", "args": ["mcp"]}}}

    with MockModel([{"tool": f"mcp__alice__{name}", "args": args} for name, args in calls]) as mock:
        use_mock(installed, "claude", mock)
        claude = [program("claude"), "-p", "Buy", "--mcp-config", json.dumps(servers), "--allowedTools", "mcp__alice"]
        subprocess.run(
            claude, cwd=workspace["path"], env=installed.env, stdin=subprocess.DEVNULL, check=True, timeout=120
        )

    assert "waits for the owner's approval" in mock.tool_results()[2]
    assert installed.held() == {}
    assert [each["author"] for each in installed("alice-uta git status")["pending"]] == ["research"]


def test_http_needs_the_token_and_a_local_host_and_origin(installed):
    with installed.start("alice mcp --http") as server:
        try:
            url, token = (server.stdout.readline().split()[1] for _ in range(2))
            bearer = {"Authorization": f"Bearer {token}"}

            async def read():
                async with (
                    httpx2.AsyncClient(headers=bearer, trust_env=False) as http,
                    Client(streamable_http_client(url, http_client=http)) as client,
                ):
                    return await client.call_tool("account_info", {"account": "sim"})

            wrong = [{}, {"Authorization": "Bearer x"}, {**bearer, "Host": "a.example"}]
            wrong.append({**bearer, "Origin": "https://a.example"})
            statuses = [httpx2.post(url, json={}, headers=headers, trust_env=False).status_code for headers in wrong]
            assert statuses == [401, 401, 421, 403]
            assert "100000.00" in anyio.run(read).content[0].text
            assert url.startswith("http://127.0.0.1:")
        finally:
            server.terminate()


def test_no_group_offers_an_owners_command_and_no_two_tools_share_a_name(alice):
    groups = [each["group"] for each in alice("alice mcp groups")["groups"]]
    names = alice(f"alice mcp tools --group {' --group '.join(groups)}")["names"]

    commands = [each for each in alice.services.get(Registry).commands() if each.words[1] in groups]
    allowed = ["_".join(each.words[1:]).replace("-", "_") for each in commands if each.caller is ANYONE]
    assert sorted(names) == sorted(allowed)
    assert "git_commit" in names
    assert not {"git_reject", "guard_set", "grant_add", "config_set", "account_resume"} & set(names)


def test_a_buy_limit_is_valued_at_its_limit_here_too(alice):
    alice.price("AAPL", 100)
    alice("alice-uta guard set --account sim --type max-order-value --value 1500")

    staged = tool(alice, "order_place", **ORDER, limit_price=180, message="Cheap")["text"]

    assert re.search(r"max-order-value\W.*1,?800", staged)
    assert alice.push(re.search(r"hash: (\w+)", staged)[1], code=4)["error"]["code"] == "guard"


def test_a_disabled_tool_or_one_of_another_group_is_neither_listed_nor_run(alice):
    alice("""alice config set --key tools.disabled --value '["order_place", "position"]'""")

    names = alice("alice mcp tools")["names"]

    assert [name for name in ("order_list", "order_place", "position_close") if name in names] == ["order_list"]
    assert "nothing was done" in tool(alice, "order_place", **ORDER)["text"]
    assert tool(alice, "git_status", "--group order")["exit_code"] == 3
    assert 'did you mean "order"' in alice.fails(3, "alice mcp --group oder")["message"]


@pytest.mark.parametrize(("qty", "said"), [(0.00001, "0.00001"), (3, "3"), ("ten", 'qty "ten"'), (True, 'qty "True"')])
def test_a_quantity_may_be_a_json_number(alice, qty, said):
    alice.price("AAPL", 100)

    assert said in tool(alice, "order_place", **{**ORDER, "qty": qty, "limit_price": None})["text"]


def test_a_long_answer_is_bounded_and_a_tool_that_reads_writes_no_file(alice, tmp_path):
    workspace = alice.workspace("research")
    alice.price("AAPL", 100)
    for _ in range(45):
        alice(f"alice-uta order place --alice-id sim:AAPL --side buy --qty 1 --message {'why' * 400}")

    usual, most = tool(alice, "git_log")["text"], tool(alice, "git_log", limit=1000)["text"]
    notes = Path(workspace["path"], "notes.md")
    notes.write_text("mine")
    saved = tool(alice, "git_log", "--workspace research", out="notes.md")
    effects = {each["name"]: each["effect"] for each in alice("alice mcp tools --group git --group account")["tools"]}

    assert len(usual) < 8000 < len(most) <= 32_000
    assert "of 45; next: --offset" in most
    assert (saved["exit_code"], notes.read_text()) == (2, "mine")
    assert (effects["git_log"], effects["account_history"]) == ("read", "write")  # which can draw to a file
