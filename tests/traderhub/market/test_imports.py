import random
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.desk import InProcess
from tests.support.markets import at


def load(alice, rows, flags="", symbol="X", code=0):
    """Rows are of a time and a close."""
    path = alice.home.parent / "bars.csv"
    lines = (f"{time},{close},{close},{close},{close},10" for time, close in rows)
    path.write_text("\n".join(["date,open,high,low,close,volume", *lines]))
    return alice(f"alice market import --symbol {symbol} --file {path} {flags}", code=code)


def days(closes, first=date(2024, 1, 1)):
    return [(first + timedelta(days=place), close) for place, close in enumerate(closes)]


def closes(alice, flags=""):
    return [float(bar["close"]) for bar in alice(f"alice market bars --symbol X {flags}")["bars"]]


def test_an_imported_symbol_comes_before_a_remote_one_until_it_is_forgotten(online, web):
    load(online, days([1, 2.5]), "--adjusted splits --currency usd", symbol="brk-b")

    bars, quote = online("alice market bars --symbol BRK.B"), online("alice market quote --symbol BRK/B")

    assert (bars["source"], bars["adjusted"], bars["currency"]) == ("imported", "splits", "USD")
    assert (quote["source"], quote["quotes"][0]["price"], quote["stale"], web.asked) == ("imported", "2.5", True, [])
    assert online("alice market search --query BRK.B")["results"][0]["source"] == "imported"
    online("alice market forget --symbol BRK.B --yes")
    assert online("alice market imports")["imports"] == []


def test_a_hong_kong_code_may_have_any_number_of_leading_zeros(alice):
    assert {load(alice, days([1, 2]), symbol=typed)["symbol"] for typed in ("700.hk", "00700.HK")} == {"0700.HK"}


def test_only_the_owner_imports(alice):
    alice.fails(4, "alice market import --symbol X --file x.csv", workspace=alice.workspace("w"))


def test_a_second_file_replaces_its_own_stretch_and_may_not_be_of_another_kind(alice):
    load(alice, days([1, 2, 3, 4]), "--adjusted none")
    load(alice, days([7, 8], date(2024, 1, 2)))

    refusal = load(alice, days([9]), "--adjusted splits", code=2)

    assert "a mix of none and splits" in refusal["error"]["message"]
    assert closes(alice) == [1, 7, 8, 4]


def test_pages_run_back_from_the_newest_or_on_from_a_start(alice):
    load(alice, days(range(1, 501)))

    assert closes(alice, "--limit 2") == [499, 500]
    assert closes(alice, "--limit 2 --offset 2") == [497, 498]
    assert closes(alice, "--limit 2 --offset 2 --since 2024-01-11") == [13, 14]
    assert closes(alice, "--offset 600") == []
    text = alice.run("alice market bars --symbol X").out
    assert len(text) < 8000
    assert "rows 1-50 of 500, counted from the end; next: --offset 50" in text
    assert len(alice.run("alice market bars --symbol X --csv").out.splitlines()) == 501


def test_a_reply_that_is_cut_for_a_model_keeps_the_newest_bars(alice):
    load(alice, days(range(1, 2001), date(2020, 1, 1)))
    alice("""alice config set --key tools.groups --value '["market"]'""")

    text = alice("""alice mcp call --tool market_bars --arguments '{"symbol": "X", "limit": 2000}'""")["text"]

    *_, newest, omission = text.splitlines()
    shown = int(omission.split("--offset ")[1].partition(";")[0])
    assert newest.split()[4] == "2000"
    assert f"\t{2001 - shown}\t" in text
    assert closes(alice, f"--limit 1 --offset {shown}") == [2000 - shown]


def test_a_capital_m_is_not_taken_for_a_minute(alice):
    load(alice, days(range(1, 41)))

    assert "1mo for a month" in alice.fails(2, "alice market bars --symbol X --interval 1M")["message"]
    assert closes(alice, "--interval 1D --limit 1") == [40]


def test_longer_bars_are_added_up_and_shorter_ones_are_refused(alice):
    load(alice, days(range(1, 41)))

    (january,) = alice("alice market bars --symbol X --interval 1mo --as-of 2024-02-05")["bars"]

    assert january == {"time": "2024-01-01", "open": "1", "high": "31", "low": "1", "close": "31", "volume": "310"}
    assert closes(alice, "--interval weekly --as-of 2024-01-17") == [7, 14]
    assert "imported as 1d bars" in alice.fails(3, "alice market bars --symbol X --interval 1h")["message"]


def test_a_weekly_file_is_known_only_when_each_week_is_over(alice):
    assert load(alice, days(range(1, 30))[::7])["interval"] == "1w"

    assert closes(alice, "--interval 1w --as-of 2024-01-10") == [1]


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ("1,1,1,nan,10", "it has no close"),
        ("1,1,1,inf,10", 'close is "inf"'),
        ("1,1,1,1,0,10", "it has 7 cells"),
        ("5,1,1,1,10", "do not lie between"),
    ],
)
def test_a_fault_deep_in_a_large_file_is_named_with_its_line(alice, tmp_path, wrong, cause):
    lines = [f"{day},1,1,1,1,10" for day, _ in days(range(600))]
    lines[500] = f"{lines[500][:11]}{wrong}"
    (tmp_path / "x.csv").write_text("\n".join(["date,open,high,low,close,volume", *lines]))

    message = alice.fails(2, f"alice market import --symbol X --file {tmp_path}/x.csv")["message"]

    assert "line 502" in message
    assert cause in message


@settings(max_examples=25)
@given(seed=st.integers(), minutes=st.integers(120, 399 * 60), kept=st.integers(0, 400))
def test_changing_what_came_after_as_of_changes_no_result(tmp_path_factory, seed, minutes, kept):
    chance = random.Random(seed)
    hours = [(chance.randint(1, 900), chance.randint(1, 900)) for _ in range(400)]
    start, known = at("2024-01-01T00:00"), minutes // 60
    as_of = f"--as-of {(start + timedelta(minutes=minutes)).isoformat()}"
    lines = [f"alice market bars --symbol X --interval {each}" for each in ("1h", "4h", "1d", "1w")]
    answers = []
    for future, count in ((0, 400), (1, max(kept, known))):
        alice = InProcess(tmp_path_factory.mktemp("as-of") / "home")
        prices = [pair[future if place >= known else 0] for place, pair in enumerate(hours[:count])]
        load(alice, [((start + timedelta(hours=place)).isoformat(), price) for place, price in enumerate(prices)])
        answers.append([alice.run(f"{line} {as_of} --json").out for line in (*lines, "alice market quote --symbol X")])
        alice.close()

    assert answers[0] == answers[1]
    assert '"close"' in answers[0][0]
