"""A week on replayed prices, from research to the scorecard: an agent proposes, and the owner decides."""

from datetime import date
from pathlib import Path

from tests.support.schedules import Schedules

DAYS = [date(2020, 2, day) for day in (20, 21, 24, 25, 26, 27, 28)]
CLOSES = {"ACME": [95, 100, 98, 96, 88, 85, 80], "BOLT": [50, 50, 50, 50, 52, 54, 55]}


def write_bars(path, closes):
    """Each day opens at the last close, so that a stop fills at its own price."""
    rows = zip(DAYS, [closes[0], *closes], closes, strict=False)
    lines = [f"{day},{open},{max(open, close)},{min(open, close)},{close}" for day, open, close in rows]
    path.write_text("\n".join(["date,open,high,low,close", *lines]))


def test_a_week(alice, tmp_path):
    schedules = Schedules(alice)

    def agent(line, code=0):
        return alice(line, workspace=schedules.workspace, code=code)

    def propose(line):
        agent(line)
        return agent("alice-uta git push", code=8)["hash"]

    def close_of(day):
        return alice(f"alice-uta sim advance --account replay --to 2020-02-{day}")

    # Friday: research, and a thesis with a stop.
    alice("alice-uta account add --id replay --broker sim --start 2020-02-21")
    assert "alice market import" in agent("alice analysis snapshot --symbol ACME", code=5)["error"]["hint"]
    for symbol, closes in CLOSES.items():
        write_bars(tmp_path / "bars.csv", closes)
        alice(f"alice-uta sim load --alice-id replay:{symbol} --file {tmp_path}/bars.csv")
        alice(f"alice market import --symbol {symbol} --file {tmp_path}/bars.csv")
    assert "--symbol ACME;" in agent("alice market bars --symbol replay:ACME", code=5)["error"]["hint"]
    bars = agent("alice market bars --symbol ACME --since 7d --as-of 2020-02-21")["bars"]
    assert [bar["close"] for bar in bars] == ["95", "100"]

    agent("alice-workspace track add --name Breakout --type thesis --description 'Wrong below 90'")
    Path(schedules.workspace["path"], "acme.md").write_text("A new high: [[Breakout]]\n")
    assert alice("alice-workspace track show --name breakout")["backlinks"][0]["path"] == "acme.md"
    qty = agent("alice-uta position size --alice-id replay:ACME --stop-price 90 --risk-percent 1")["qty"]
    thesis = propose(f"alice-uta order place --alice-id replay:ACME --side buy --qty {qty} --stop-loss 90 -m Breakout")
    assert alice.held("replay") == {}
    alice.push(thesis)
    schedules("create --title Brief --every 1d --command 'alice brief'")
    schedules.pass_()

    # Monday: the brief arrives by itself, with its columns in line, and the book is rebalanced.
    close_of(24)
    schedules.pass_(days=1, minutes=1)
    (brief,) = schedules.inbox("report")
    assert "replay sim USD 99,800.00 -200.00" in " ".join(brief["comments"].split())
    assert "\t" not in brief["comments"]
    shown = alice.run("alice-workspace issue log --run 1", width=100).out
    assert any(line.startswith("replay ") for line in shown.partition("$ alice brief")[0].splitlines())
    alice.push(propose("alice-uta position rebalance --account replay --target BOLT=10.03 -m Diversify"))

    # Tuesday: the owner turns one down, and the agent reads why.
    close_of(25)
    assert alice.held("replay") == {"ACME": "100", "BOLT": "200"}
    dip = propose("alice-uta order place --alice-id replay:ACME --side buy --qty 50 -m 'Buy the dip'")
    alice(f"alice-uta git reject --hash {dip} --reason 'A falling knife'")
    assert agent("alice-uta git log --status rejected")["commits"][0]["reason"] == "A falling knife"

    # Wednesday: the stop and the schedule both outlive a restart.
    schedules.restart()
    close_of(26)
    schedules.pass_(days=1)
    assert alice.held("replay") == {"BOLT": "200"}
    assert schedules.outcomes() == ["done", "done"]
    assert "replay:ACME sell 100 90 -1,000.00" in " ".join(schedules.inbox("report")[-1]["comments"].split())

    # Friday: what each decision earned. A span counts back from the replay's own day.
    close_of(28)
    (score,) = agent("alice-uta git scorecard --account replay --since 7d")["scores"]
    assert (score["workspace"], score["pushed"], score["rejected"]) == ("research", 2, 1)
    assert (score["realized"], score["unrealized"], score["hypothetical"]) == ("-1000.00", "1000.00", "-800.00")
    assert [trade["price"] for trade in agent("alice-uta order trades --account replay --since 2d")["trades"]] == ["90"]
    assert alice("alice-uta git verify --account replay")["ok"]
