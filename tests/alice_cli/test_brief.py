import json
from datetime import UTC, date, datetime, time
from types import SimpleNamespace

import pytest

from gateway.api import Unavailable
from gateway.storage.events import Events
from tests.alice_uta.portfolio.conftest import picked
from traderhub.earnings import EarningsDates


@pytest.fixture(autouse=True)
def reports(alice):
    """The day on which each company next reports. None stands for a source that is down."""
    known = {}

    def upcoming(symbols, within, patience):
        if None in known:
            return [], dict.fromkeys(symbols, Unavailable("the source did not answer"))
        times = {symbol: datetime.combine(known[symbol], time(21), UTC) for symbol in symbols if symbol in known}
        soon = (symbol for symbol in times if times[symbol] <= alice.clock.now() + within)
        return [SimpleNamespace(symbol=each, time=times[each], estimated=False, stale_reason=None) for each in soon], {}

    alice.services.get(EarningsDates).upcoming = upcoming
    return known


def publish(alice, tmp_path, *titles):
    items = ({"title": title, "source": "wire", "published": alice.clock.now().isoformat()} for title in titles)
    (tmp_path / "wire.jsonl").write_text("\n".join(map(json.dumps, items)))
    alice(f"alice rss import --file {tmp_path}/wire.jsonl")


def test_the_morning_in_one_call(alice, reports, tmp_path):
    research = alice.workspace("research")
    alice("alice-uta guard set --account sim --type max-daily-loss --value 2%")
    alice.price("AAPL", 100)
    alice.trade("buy 240 AAPL")
    alice("alice brief")
    alice.trade("sell 10 AAPL --stop-price 95 --tif gtc")
    alice.clock.advance(hours=18)
    alice.price("AAPL", 93)
    hash = alice.commit("buy 1 AAPL", workspace=research)["hash"]
    alice("alice-workspace track add --name NVDA --type asset")
    alice("alice-workspace track add --name 'C++ (tools)'")
    publish(alice, tmp_path, "AAPL slips", "Demand for c++ (tools) grows", "NVDA rises", "Wheat falls")
    reports |= {"AAPL": date(2027, 3, 1), "NVDA": date(2027, 1, 12), "IBM": date(2027, 1, 7)}
    alice.services.get(Events).record("cron.error", job="research/scan", error="the agent exited 1")

    brief = alice("alice brief")

    assert picked(brief["accounts"], "equity", "day_pnl", "day_percent") == [("98320.00", "-1680.00", "-1.68")]
    assert picked(brief["fills"], "side", "qty", "price", "realized") == [("sell", "10", "93", "-70.00")]
    assert picked(brief["waiting"], "hash", "author") == [(hash, "research")]
    assert brief["limits"] == ["sim:AAPL is at 21.8 of max-position-size 25", "sim is at 1680 of max-daily-loss 2000"]
    assert {item["title"] for item in brief["news"]} == {"AAPL slips", "Demand for c++ (tools) grows", "NVDA rises"}
    assert picked(brief["earnings"], "symbol", "time") == [("NVDA", "2027-01-12T21:00:00+00:00")]
    assert picked(brief["failed_runs"], "job", "error") == [("research/scan", "the agent exited 1")]
    assert brief["unavailable"] == ["news may be missing: no feed has answered yet; see: alice rss fetch"]


def test_each_caller_is_shown_a_fill_once_and_a_peek_does_not_count(alice):
    research = alice.workspace("research")
    alice.trade("buy 1 ACMECO")

    looks = [alice("alice brief --peek"), alice("alice brief"), alice("alice brief", workspace=research)]
    alice.restart()
    alice.services.get(EarningsDates).upcoming = lambda *_: ([], {})

    assert [len(brief["fills"]) for brief in (*looks, alice("alice brief"))] == [1, 1, 1, 0]


def test_a_first_look_has_the_fills_of_last_night(alice):
    alice.trade("buy 1 ACMECO")
    alice.clock.advance(days=2)
    alice.trade("buy 2 ACMECO")
    alice.clock.advance(hours=23)

    assert picked(alice("alice brief")["fills"], "qty") == [("2",)]


def test_a_past_replay_shows_every_new_fill_and_none_of_todays_news(alice, reports, tmp_path):
    alice("alice brief")
    alice("alice-uta account add --id replay --broker sim --start 2020-03-02")
    alice.trade("buy 1 ACMECO", account="replay")
    alice("alice-uta sim advance --account replay --to 2020-03-09")
    publish(alice, tmp_path, "ACMECO slips")
    reports["ACMECO"] = date(2027, 1, 7)

    brief = alice("alice brief")

    assert picked(brief["fills"], "at") == [("2020-03-03T23:59:59+00:00",)]
    assert (brief["news"], brief["earnings"], alice("alice brief")["fills"]) == ([], [], [])


def test_a_part_that_is_unavailable_is_named_and_hides_no_other(alice, reports):
    alice("alice-uta account add --id broken --broker sim")
    alice.trade("buy 1 ACMECO", account="broken")
    alice.trade("buy 1 ACMECO")
    with (alice.home / "trading/broken/ledger.jsonl").open("a") as ledger:
        ledger.write("not a record\n")
    reports[None] = None

    brief = alice("alice brief")

    assert [each.partition(":")[0] for each in brief["unavailable"]] == [
        "broken",
        "news may be missing",
        "earnings of ACMECO",
    ]
    assert picked(brief["fills"], "alice_id") == [("sim:ACMECO",)]


def test_a_busy_morning_stays_under_4_kb_and_says_what_it_left_out(alice, tmp_path):
    for _ in range(25):
        alice("alice-uta order place --alice-id sim:ACMECO --side buy --qty 1")
    alice.push(alice("alice-uta git commit --message many")["hash"])
    for _ in range(25):
        alice(f"alice-uta order place --alice-id sim:ACMECO --side buy --qty 1 --message {'长' * 900}")
    publish(alice, tmp_path, *(f"ACMECO {number} {'é' * 300}" for number in range(50)))

    text, as_json = alice.run("alice brief --peek").out, alice.run("alice brief --json")
    brief = as_json.json

    assert max(len(text.encode()), len(as_json.out.encode())) < 4000
    shown = {part: len(brief[part]) for part in ("fills", "waiting", "news")}
    assert min(shown.values()) > 1
    assert {part: count + brief["left_out"][part] for part, count in shown.items()} == {
        "fills": 25,
        "waiting": 25,
        "news": 50,
    }
