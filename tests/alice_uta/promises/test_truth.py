"""What a command says was sent is what the broker received, and what staging refuses is refused at approval."""

import csv
import io

import pytest

from tests.support.schedules import Schedules

BUY = "command: alice-uta order place --alice-id sim:ACMECO --side buy --qty 1 --message scheduled"
HOURLY = "when: {kind: every, every: 1h}"


@pytest.fixture
def research(alice):
    alice.price("AAPL", 100)
    return alice.workspace("research")


def fates(answer):
    return [(each["hash"], each["status"]) for each in answer["commits"]]


def test_a_waiting_or_refused_commit_neither_hides_nor_blocks_a_later_one(alice, research):
    alice.grant(research, order=2000)
    waits, refused, small = (alice.commit(f"buy {qty} AAPL", workspace=research)["hash"] for qty in (80, 900, 10))

    pushed = alice("alice-uta git push", workspace=research)

    assert fates(pushed) == [(waits, "pending"), (refused, "pending"), (small, "pushed")]
    assert "max-position-size" in pushed["commits"][1]["outcome"]
    assert (pushed["hash"], alice.held()) == (small, {"AAPL": "10"})


def test_a_push_that_ends_in_waiting_says_what_went_out_before(alice, research):
    alice.grant(research, order=2000)
    small, large = (alice.commit(f"buy {qty} AAPL", workspace=research)["hash"] for qty in (10, 80))

    asked = alice("alice-uta git push", workspace=research, code=8)

    assert fates(asked) == [(small, "pushed"), (large, "pending")]
    assert asked["error"]["message"].startswith(f"orders of {small} went out")


def test_an_old_commit_does_not_go_out_on_a_later_days_allowance(alice, research):
    alice.grant(research, order=1000, day=1000, expires="7d")
    _, old = (alice.commit("buy 10 AAPL", workspace=research)["hash"] for _ in range(2))
    alice("alice-uta git push", workspace=research, code=8)
    alice.clock.advance(hours=20)
    new = alice.commit("buy 5 AAPL", workspace=research)["hash"]

    assert fates(alice("alice-uta git push", workspace=research)) == [(old, "pending"), (new, "pushed")]


def test_a_scheduled_commands_commit_is_asked_for_or_pushed_under_a_grant(alice):
    desk = Schedules(alice)
    desk.write("buy", HOURLY, BUY)
    desk.pass_(hours=1)
    assert (len(desk.inbox("approval")), alice.held()) == (1, {})

    alice.grant(desk.workspace)
    desk.pass_(hours=1)
    assert (desk.outcomes(), alice.held()) == (["done", "done"], {"ACMECO": "1"})


def test_an_issue_from_before_the_upgrade_only_asks_until_it_is_edited(alice):
    desk = Schedules(alice)
    desk.write("buy", HOURLY, BUY)
    alice.grant(desk.workspace)
    (alice.home / "scheduler/older-issues.json").unlink()  # as in a home of format 0.1
    desk.restart()
    desk.pass_(hours=1)
    assert (len(desk.inbox("approval")), alice.held()) == (1, {})

    desk.write("buy", HOURLY, BUY, body="Read and kept.")
    desk.pass_(hours=1)
    assert alice.held() == {"ACMECO": "1"}


def test_a_commit_that_cannot_be_paid_for_is_refused_unless_it_sells_first(alice, research):
    for guard in ("max-position-size", "max-gross-exposure"):
        alice(f"alice-uta guard remove --account sim --type {guard}")
    alice.price("MSFT", 100)
    hash = alice.commit("buy 600 MSFT")["hash"]
    alice.trade("buy 600 AAPL")

    assert "needs 60000.00 of buying power" in alice(f"alice-uta git diff --hash {hash}")["refusals"][0]["reason"]
    assert alice.push(hash, 4)["error"]["code"] == "guard"
    alice("alice-uta position close --alice-id sim:AAPL")
    assert alice("alice-uta order place --alice-id sim:MSFT --side buy --qty 600")["guards"] == "pass"


@pytest.mark.parametrize("order", ["buy 10 AAPL --stop-loss 95", "buy 10 AAPL --limit-price 97 --stop-loss 95"])
def test_a_stop_loss_that_the_price_has_passed_is_refused_at_approval(alice, research, order):
    hash = alice.commit(order)["hash"]
    alice.price("AAPL", 90)

    assert alice(f"alice-uta git diff --hash {hash}")["guards"] == "refused"
    assert "--stop-loss 95 is not below" in alice.push(hash, 4, "--seen AAPL=90")["error"]["message"]


def test_the_diff_of_a_perpetual_moves_only_its_gain(connect):
    at = connect("bybit")
    at.trade("buy 100 ETH/USDT:USDT")
    at.venue.move("ETH/USDT:USDT", 110)
    hash = at("position rebalance --target ETH/USDT=20 --sell-others --message swap")["hash"]

    promised = at.alice(f"alice-uta git diff --hash {hash}")["cash_after"]

    assert promised == at.alice.push(hash)["after"]["cash"] == "80800.00"


@pytest.mark.parametrize("name", ["log.tsv", "log.csv", "log.csv --csv"])
def test_no_cell_of_a_saved_table_is_a_formula(alice, research, tmp_path, name):
    for message in ("=1+1", "a;=1+1;b", "fell;-5%"):
        alice(f"alice-uta order place --alice-id sim:AAPL --side buy --qty 1 --message '{message}'")
    alice.run(f"alice-uta git log --out {tmp_path / name}")

    text = (tmp_path / name.split()[0]).read_text()
    cells = [cell for mark in ",;\t" for row in csv.reader(io.StringIO(text), delimiter=mark) for cell in row]
    assert not [cell for cell in cells if cell.startswith("=")]
    assert "fell;-5%" in text
