"""Each provider's real client against the scripted model."""

import json
import sys
import threading
from pathlib import Path

import pytest

from tests.support.agents import KEY, stand_in, use_mock
from tests.support.chatting import ORDER, opening, proposing, tool, use
from tests.support.isolation import loopback_only
from tests.support.mock_model import MockModel, offered_tools
from tests.support.schedules import Schedules

ASK = "alice chat ask --message 'Buy some'"


@pytest.mark.filterwarnings("ignore::pydantic_ai.exceptions.DeprecatedModelWarning")  # every name retires one day
def test_each_vendor_calls_tools_and_takes_over_from_the_last(alice, model):
    before = []
    for vendor in ("anthropic", "openai", "google", "ollama", "compatible"):
        use(alice, vendor, model)
        model.steps = proposing(f"Proposed by {vendor}.")

        answer = alice(ASK)

        assert (answer["provider"], answer["reply"], answer["tokens"]) == (vendor, f"Proposed by {vendor}.", 480)
        assert bool(answer["cost_usd"]) == (vendor not in ("ollama", "compatible"))
        assert "waiting: see the end" in model.tool_results()[-1][:50]
        assert all(reply in json.dumps(model.turns()[-1]) for reply in before)
        before.append(answer["reply"])
    assert [each["author"] for each in alice("alice-uta git status")["pending"]] == ["main"] * 5
    assert alice.held() == {}


@loopback_only
def test_claude_code_and_the_sdk_share_one_conversation(installed, tmp_path):
    (tmp_path / "private").write_text("not for a model")
    through_use_tool = [
        tool("mcp__alice__use_tool", name=step["tool"], arguments=step["args"]) for step in proposing()[1:3]
    ]
    shell = [{"shell": "alice-uta account info --account sim"}, {"shell": "alice-uta account halt"}]
    with MockModel([*shell, {"text": "You have cash."}]) as mock:
        use_mock(installed, "claude", mock)
        installed.price("AAPL", 100)
        installed("alice chat configure --disable account_halt")
        assert installed(ASK)["reply"] == "You have cash."
        assert "is disabled in the chat" in mock.tool_results()[1]
        assert "100000.00" in mock.tool_results()[0]

        use(installed, "agent-sdk", mock)
        mock.steps = [tool("mcp__alice__open_tools", groups=["order", "git"]), *through_use_tool, {"text": "Asked."}]
        answer = installed(f"alice chat ask --message 'Buy, and see @{tmp_path}/private'")
        seen = json.dumps(mock.turns()[-1])
        assert (answer["provider"], answer["reply"], answer["tokens"]) == ("agent-sdk", "Asked.", 480)
        assert set(offered_tools(mock.turns()[-1])) == {"mcp__alice__open_tools", "mcp__alice__use_tool"}
        assert "limit_price" in mock.tool_results()[0]
        assert "waits for the owner's approval" in mock.tool_results()[2]
        assert ("You have cash." in seen, "not for a model" in seen) == (True, False)

        installed("alice config set --key chat.max_steps --value 2")
        mock.steps = [tool("mcp__alice__use_tool", name="git_status")] * 3
        assert "limit of 2 steps" in installed.fails(5, ASK)["message"]

        installed("""alice config set --key chat.fallback --value '{"provider": "claude"}'""")
        with MockModel([{"status": 400}]) as broken:
            installed(f"alice config set --key chat.addresses.anthropic --value {broken.url}")
            mock.steps = [{"text": "Back."}]
            assert installed(ASK)["reply"] == "Back."
        assert "Asked." in json.dumps(mock.turns()[-1])
    assert len(installed("alice-uta git status")["pending"]) == 1


def test_a_model_sees_only_the_groups_that_it_opened_and_has_no_owners_tool(alice, model):
    model.steps = [tool("order_place", **ORDER), opening("oder"), opening("git"), tool("git_reject", hash="x")]

    alice(ASK)
    alice(ASK)

    first, last = (set(offered_tools(model.turns()[index])) for index in (0, -1))
    unopened, misspelt, _, owners = model.tool_results()
    assert first == {"open_tools"}
    assert {name.partition("_")[0] for name in last} == {"open", "git"}
    assert 'nothing was done: first call open_tools with the group "order"' in unopened
    assert 'did you mean "order"' in misspelt
    assert 'nothing was done: there is no tool "git_reject"' in owners
    assert alice("alice-uta git status --workspace main")["staged"] == []


def test_bad_arguments_and_a_guards_refusal_come_back_as_errors(alice, model):
    alice("alice-uta guard set --account sim --type max-order-value --value 1500")
    wrong = [tool("order_place", **{**ORDER, "qty": "ten"}), tool("order_place", **ORDER, price="9")]
    model.steps = [opening("order"), *wrong, {"tool": "order_place", "args": [1]}]
    model.steps.append(tool("order_place", **ORDER, limit_price="180"))

    alice(ASK)

    _, qty, unknown, shapeless, dear = model.tool_results()
    assert qty.startswith('error: qty "ten"')
    assert unknown.startswith("error: price is not known")
    assert shapeless == "error: nothing was done: the arguments are not one JSON object"
    assert "1800" in dear.replace(",", "")


def test_files_stay_inside_the_workspace(alice, model, tmp_path):
    folder = Path(alice.workspace("research")["path"])
    (tmp_path / "private").write_text("not for a model")
    (folder / "link").symlink_to(tmp_path)
    model.steps = [
        opening("file"),
        tool("file_write", path="notes/a.md", text="é"),
        tool("file_read", path="notes/a.md"),
    ]
    model.steps += [tool("file_list", path="notes"), tool("file_read", path="link/private")]
    model.steps += [tool("file_write", path="../x", text=""), tool("file_write", path="link/x", text="")]

    alice(f"{ASK} --workspace research")

    _, _, read, listed, *strayed = model.tool_results()
    assert (read, listed) == ("é", "notes/a.md")
    assert ["outside the workspace" in each for each in strayed] == [True] * 3


def test_a_turn_stops_at_the_limit_of_steps_and_is_still_paid_for(alice, model):
    alice("alice config set --key chat.max_steps --value 3")
    alice("alice config set --key spending.total.tokens --value 360")
    model.steps = [opening("git")] * 9

    assert "limit of 3 steps" in alice.fails(5, ASK)["message"]
    assert alice.fails(4, ASK)["code"] == "daily-cap"
    assert len(model.turns()) == 3


def test_the_fallback_answers_only_where_the_provider_never_began(alice, model):
    with MockModel([{"text": "Standing in."}]) as spare:
        alice(f"alice config set --key chat.addresses.ollama --value {spare.url}/v1")
        alice("""alice config set --key chat.fallback --value '{"provider": "ollama", "model": "qwen3"}'""")
        model.steps = [{"status": 401}]
        answer = alice(ASK)
        model.steps = [*proposing()[:2], {"status": 400}]
        error = alice.fails(5, ASK)

    assert (answer["provider"], answer["reply"]) == ("ollama", "Standing in.")
    assert "answered 400" in error["message"]
    assert "git status" in error["hint"]
    assert len(spare.turns()) == 1


def test_an_agent_that_committed_and_died_before_it_told_its_tokens_is_not_replaced(installed, tmp_path):
    order = "alice-uta order place --alice-id sim:ACMECO --side buy --qty 1 --message Cheap"
    stand_in(tmp_path / "bin", "claude", f"{order} >&2; exit 1")
    installed.env["PATH"] = f"{tmp_path}/bin:{installed.env['PATH']}"
    with MockModel() as spare:
        installed(f"alice config set --key chat.addresses.ollama --value {spare.url}/v1")
        installed("""alice config set --key chat.fallback --value '{"provider": "ollama", "model": "qwen3"}'""")

        assert "git status" in installed.fails(5, ASK)["hint"]

    assert (len(installed("alice-uta git status")["pending"]), spare.requests) == (1, [])


@pytest.mark.parametrize(
    ("flags", "address", "code"),
    [
        ("--provider openai", None, "no-model"),
        ("--provider compatible --model m", None, "no-address"),
        ("--provider openai --model m", "openai", "no-key"),
        ("--provider ollama --model m", "ollama", "needs-extra"),
    ],
)
def test_what_a_provider_lacks_is_named(alice, monkeypatch, flags, address, code):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    if code == "needs-extra":
        monkeypatch.setitem(sys.modules, "pydantic_ai.models.openai", None)
    with MockModel() as mock:
        if address:
            alice(f"alice config set --key chat.addresses.{address} --value {mock.url}")
        alice(f"alice chat configure {flags}")

        assert alice.run(f"{ASK} --json").json["error"]["code"] == code


def test_an_issue_runs_on_a_model_in_process_and_resumes_its_conversation(alice, model):
    issues = Schedules(alice)
    alice.given = ()
    issues.restart()
    model.steps = [opening("inbox"), tool("inbox_push", comments="First look"), {"text": "Noted."}, {"text": "Again."}]

    issues.write("look", "when: {kind: every, every: 1h}", "agent: compatible", 'assignee: "@new-then-resume"')
    issues.pass_(2, hours=1)

    assert [(run["outcome"], run["tokens"]) for run in issues.runs()] == [("done", 360), ("done", 120)]
    assert [(entry["summary"], entry["issue"]) for entry in issues.inbox()] == [
        ("First look", "look"),
        ("Again.", "look"),
    ]
    assert "Noted." in json.dumps(model.turns()[-1])
    logs = "".join(path.read_text() for path in alice.home.glob("scheduler/logs/**/*.log"))
    assert ("inbox_push" in logs, KEY in logs) == (True, False)


def test_a_model_that_never_answers_is_given_up_at_the_deadline(alice, model):
    released, usual = threading.Event(), model.next_step
    model.next_step = lambda: released.wait(60) and usual()
    alice("alice config set --key agents.timeout --value 1s")

    error = alice.fails(5, ASK)
    released.set()

    assert "ran past its deadline of 1s" in error["message"]
