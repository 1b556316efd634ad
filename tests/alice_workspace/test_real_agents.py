"""The main job, under the real Claude Code and the real Codex."""

import csv
import json

import pytest

from tests.support.agents import use_mock
from tests.support.isolation import loopback_only
from tests.support.mock_model import MockModel
from tests.support.outside import fixture

DAY = "2020-03-16"


@pytest.mark.parametrize(("agent", "model"), [("claude", None), ("codex", "gpt-5.5"), ("codex", "gpt-6.2-sol")])
@loopback_only
def test_an_agent_commits_and_waits_and_the_owner_pushes(installed, agent, model):
    prices = fixture("ohlcv-lean/AAPL.csv")
    close = next(row["close"] for row in csv.DictReader(prices.read_text().splitlines()) if row["date"] == DAY)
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
    (filled,) = installed.push(pending["hash"])["operations"]
    assert (pending["author"], filled["status"], filled["avg_price"]) == ("research", "filled", close)
