"""Trading as git."""

import json
import os
import pty
import time
from unittest.mock import Mock

import pytest

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.dialogues.pushing import push_as_owner
from gateway.api import Call, Caller, Unavailable
from gateway.api.call import Channel
from gateway.storage.vault import Vault
from tests.support.desk import place


def test_nothing_reaches_the_broker_before_the_owner_pushes(alice):
    research = alice.workspace("research")
    alice.price("AAPL", 100)
    alice(place("buy 10 aapl"), workspace=research)
    diff = alice("alice-uta git diff", workspace=research)
    hash = alice("alice-uta git commit --message why", workspace=research)["hash"]
    asked = alice("alice-uta git push", workspace=research, code=8)

    assert (diff["cash_before"], diff["cash_after"], diff["positions"][0]["weight_after"]) == (
        "100000.00",
        "99000.00",
        "1.00",
    )
    assert (asked["hash"], asked["status"], alice.held()) == (hash, "pending", {})
    pushed = alice.push(hash)
    assert (pushed["author"], pushed["decided_by"], pushed["after"]["positions"]) == (
        "research",
        "owner",
        {"AAPL": "10"},
    )
    assert [(op["status"], op["filled_qty"], op["avg_price"]) for op in pushed["operations"]] == [
        ("filled", "10", "100")
    ]


def test_two_workspaces_and_the_owner_never_mix(alice):
    one, two = alice.workspace("one"), alice.workspace("two")
    for workspace, order in ((one, "buy 1 ACMECO"), (two, "buy 2 BOLTCO"), (None, "buy 3 MARKET")):
        alice(place(order), workspace=workspace)
    alice("alice-uta git reset")

    alice.push(alice("alice-uta git commit --message mine", workspace=one)["hash"])

    assert alice.held() == {"ACMECO": "1"}
    assert [each["operation"] for each in alice("alice-uta git status --workspace two")["staged"]] == [
        "buy 2 BOLTCO at market"
    ]


def test_a_message_commits_that_operation_alone_and_reset_drops_by_number(alice):
    alice(place("buy 1 ACMECO"))
    alice(place("buy 2 BOLTCO"))

    assert len(alice.commit("buy 3 MARKET")["operations"]) == 1
    alice("alice-uta git reset --index 1")
    assert [each["operation"] for each in alice("alice-uta git status")["staged"]] == ["buy 2 BOLTCO at market"]
    alice.fails(3, "alice-uta git reset --index 2")


def test_staged_pending_and_held_survive_a_restart(alice):
    alice.trade("buy 10 ACMECO")
    alice.commit("buy 1 BOLTCO")
    alice(place("buy 1 MARKET"))
    before = alice("alice-uta git status"), alice("alice-uta account info --account sim")

    alice.restart()

    assert (alice("alice-uta git status"), alice("alice-uta account info --account sim")) == before


def test_a_rejection_is_there_for_the_agent_to_learn_from(alice):
    research = alice.workspace("research")
    hash = alice.commit("buy 1 ACMECO", workspace=research)["hash"]

    rejected = alice(f"alice-uta git reject --hash {hash} --reason 'too early'")

    (line,) = alice("alice-uta git log", workspace=research)["commits"]
    assert (line["message"], line["reason"], rejected["operations"][0]["status"]) == (
        "[rejected] test",
        "too early",
        "user-rejected",
    )
    assert "too early" in alice.fails(4, f"alice-uta git push --hash {hash}", workspace=research)["message"]
    alice.push(hash, code=4)


def test_sync_records_only_changes_and_log_filters_by_symbol(alice):
    alice.price("AAPL", 100)
    hash = alice.trade("buy 10 AAPL --limit-price 95")["hash"]
    alice.trade("buy 1 ACMECO")
    alice.price("AAPL", 95)
    ledger = (alice.home / "trading/sim/ledger.jsonl").read_bytes()

    assert alice("alice-uta git sync")["changed"] is False
    assert (alice.home / "trading/sim/ledger.jsonl").read_bytes() == ledger
    log = alice("alice-uta git log --symbol aapl")
    assert (log["total"], [commit["message"][:6] for commit in log["commits"]]) == (2, ["[sync]", "test"])
    assert alice(f"alice-uta git show --hash {hash}")["operations"][0]["status"] == "filled"


def test_a_close_never_turns_into_a_short(alice):
    alice.trade("buy 50 ACMECO")
    alice("alice-uta guard remove --account sim --type no-short")
    alice.fails(4, "alice-uta position close --alice-id sim:ACMECO --qty 80")
    close = alice("alice-uta position close --alice-id sim:ACMECO --message out")["hash"]
    alice.trade("sell 30 ACMECO")

    assert "the position is 20" in alice.push(close, code=4)["error"]["message"]
    assert alice.held() == {"ACMECO": "20"}


def test_a_close_takes_the_positions_exits_with_it(alice):
    alice.price("AAPL", 100)
    alice.trade("buy 50 AAPL")
    alice.trade("sell 50 AAPL --stop-price 90 --tif gtc")

    alice.push(alice("alice-uta position close --alice-id sim:AAPL --qty 20 --message some")["hash"])
    assert [order["qty"] for order in alice("alice-uta order list")["orders"]] == ["30"]
    alice.push(alice("alice-uta position close --alice-id sim:AAPL --message all")["hash"])
    assert (alice("alice-uta order list")["orders"], alice.held()) == ([], {})


def test_a_commit_stops_at_its_first_failure(alice):
    alice.price("AAPL", 100)
    alice("alice-uta sim costs --account sim --fee 1000")
    for guard in ("max-position-size", "max-gross-exposure"):
        alice(f"alice-uta guard remove --account sim --type {guard}")
    for qty in (1, 995, 2):
        alice(place(f"buy {qty} AAPL"))

    pushed = alice.push(alice("alice-uta git commit --message three")["hash"], code=4)

    assert [op["status"] for op in pushed["operations"]] == ["filled", "rejected", "not-sent"]
    assert "buying power" in pushed["error"]["message"]


def test_an_approval_is_of_one_commit_and_never_of_its_replacement(alice):
    research = alice.workspace("research")
    small = alice.commit("buy 1 ACMECO", workspace=research)["hash"]
    digest = alice(f"alice-uta git diff --hash {small}")["digest"]
    alice(f"alice-uta git withdraw --hash {small}", workspace=research)
    alice.commit("buy 100 ACMECO", workspace=research)

    assert "out of date" in alice.push(digest, code=4)["error"]["message"]
    assert alice.held() == {}


def test_yes_approves_nothing_unnamed_where_several_wait(alice):
    alice.commit("buy 1 ACMECO")
    alice.commit("buy 2 BOLTCO")

    assert "--hash" in alice.fails(2, "alice-uta git push --yes")["hint"]


def test_a_pending_commit_expires(alice):
    hash = alice.commit("buy 1 ACMECO")["hash"]
    alice.clock.advance(hours=24)

    assert "expired" in alice.push(hash, code=4)["error"]["message"]


def test_the_owner_is_asked_again_if_the_price_has_moved_since_the_commit(alice):
    alice.price("AAPL", 100)
    hash = alice.commit("buy 10 AAPL")["hash"]
    alice(f"alice-uta git diff --hash {hash}")
    alice.price("AAPL", 103)
    alice.restart()

    assert "AAPL has moved +3.0%" in alice.push(hash, code=8)["error"]["message"]
    alice(f"alice-uta git diff --hash {hash}")
    assert "--seen AAPL=103" in alice.push(hash, code=8)["error"]["hint"]
    assert alice.push(hash, flags="--seen AAPL=103")["operations"][0]["avg_price"] == "103"


def test_a_push_goes_by_the_prices_that_its_approver_says_they_saw(alice):
    alice.price("AAPL", 100)
    hash = alice.commit("buy 10 AAPL")["hash"]
    alice.price("AAPL", 103)
    alice(f"alice-uta git diff --hash {hash}")

    assert "AAPL has moved +3.0%" in alice.push(hash, 8, "--seen AAPL=100")["error"]["message"]
    for seen in ("APPL=103", "AAPL=0"):
        assert "you saw no price" in alice.push(hash, 8, f"--seen {seen}")["error"]["message"]
    assert "SYMBOL=PRICE" in alice.push(hash, 2, "--seen AAPL=NaN")["error"]["message"]
    assert "--yes" in alice.fails(2, f"alice-uta git push --hash {hash} --seen AAPL=103")["message"]
    assert alice.push(hash, 0, "--seen aapl=102.5")["status"] == "pushed"


def test_short_hashes_stay_unique(alice, monkeypatch):
    from alice_uta.core.commits import Commit

    real = Commit.digest
    monkeypatch.setattr(Commit, "digest", lambda commit: f"{commit.nonce:08x}{real(commit)[8:]}")

    assert [alice.commit("buy 1 ACMECO")["hash"] for _ in range(3)] == ["00000000", "00000001", "00000002"]


def test_a_hash_pushed_eight_times_at_once_executes_once(installed):
    hash = installed.commit("buy 10 ACMECO")["hash"]

    pushes = [installed.start(f"alice-uta git push --hash {hash} --yes") for _ in range(8)]

    assert sorted((push.communicate(), push.returncode)[1] for push in pushes) == [0] + [4] * 7
    assert installed.held() == {"ACMECO": "10"}


def test_wait_returns_with_the_owners_decision(installed):
    research = installed.workspace("research")
    hash = installed.commit("buy 1 ACMECO", workspace=research)["hash"]
    installed.fails(8, "alice-uta git push --wait 0.1s", workspace=research)

    with installed.start(f"alice-uta git push --hash {hash} --wait 1m --json", workspace=research) as waiter:
        time.sleep(0.2)
        installed.push(hash)

        assert json.loads(waiter.communicate()[0])["operations"][0]["status"] == "filled"
    assert waiter.returncode == 0


def test_a_bare_push_walks_the_owner_through_what_waits(installed):
    hashes = [installed.commit(f"buy {qty} ACMECO")["hash"] for qty in (1, 2, 3)]
    keyboard, terminal = pty.openpty()

    with installed.start("alice-uta git push", stdin=terminal, stderr=terminal) as walk:
        os.write(keyboard, b"r\ntoo small\ns\ny\n")
        screen = b""
        while b"[3/3]" not in screen:
            screen += os.read(keyboard, 4096)
        walk.communicate()
    os.close(keyboard)
    os.close(terminal)

    assert b"buy 2 ACMECO at market" in screen
    assert [installed(f"alice-uta git show --hash {hash}")["status"] for hash in hashes] == [
        "rejected",
        "pending",
        "pushed",
    ]


def test_a_stop_that_the_market_has_passed_is_shown_at_what_it_will_cost(alice):
    alice.price("AAPL", 50)
    alice.commit("buy 200 AAPL --stop-price 60")
    alice.price("AAPL", 100)

    diff = alice("alice-uta git diff")

    assert (diff["operations"][0]["value"], diff["cash_after"], diff["guards"]) == ("20000.00", "80000.00", "refused")


@pytest.mark.parametrize("flags", ["", "--hash {hash}"])
def test_a_look_from_elsewhere_does_not_move_the_price_that_a_prompt_approves(installed, flags):
    installed.price("AAPL", 100)
    hash = installed.commit("buy 10 AAPL")["hash"]
    keyboard, terminal = pty.openpty()
    push = installed.start(
        f"alice-uta git push {flags.format(hash=hash)}", stdin=terminal, stdout=terminal, stderr=terminal
    )

    def read_to(*ends):
        screen = ""
        while not any(end in screen for end in ends):
            screen += os.read(keyboard, 65536).decode(errors="replace")
        return screen

    with push:
        try:
            read_to("(q)uit", "[y/N]")
            installed.price("AAPL", 150)
            installed(f"alice-uta git diff --hash {hash}")
            os.write(keyboard, b"y\n")

            assert "has moved +50.0%" in read_to("[y/N]", "filled")
            assert installed.held() == {}
        finally:
            push.kill()
            os.close(terminal)
            os.close(keyboard)


def walk(alice, *typed):
    """A bare push at a terminal. Returns the questions that were asked."""
    answers, asked = iter(typed), []

    class Terminal(Channel):
        interactive = True

        def ask(self, question, *, secret=False):
            asked.append(question.split()[0])
            return next(answers)

    services = alice.services
    push_as_owner(
        Call(Caller(), Terminal()), services.get(AccountRegistry), services.get(Vault), None, None, None, None
    )
    return asked


def test_a_walk_asks_again_for_a_mistyped_passphrase_and_not_at_all_for_a_refused_commit(alice):
    alice.price("AAPL", 100)
    for qty in (900, 1, 2):
        alice.commit(f"buy {qty} AAPL")
    alice.set_passphrase()

    asked = walk(alice, "y", "y", "a slip", alice.passphrase, "y")

    assert asked == ["[1/3]", "[2/3]", "Passphrase:", "Passphrase:", "[3/3]"]
    assert alice.held() == {"AAPL": "3"}


def test_a_walk_goes_on_past_an_account_that_does_not_answer(alice, monkeypatch):
    alice("alice-uta account add --id away --broker sim")
    alice.commit("buy 1 ACMECO", account="away")
    alice.commit("buy 2 ACMECO")
    monkeypatch.setattr(
        alice.services.get(AccountRegistry).account("away"), "holdings", Mock(side_effect=Unavailable("offline"))
    )

    assert walk(alice, "y") == ["[2/2]"]
    assert alice.held() == {"ACMECO": "2"}


def test_the_diff_of_a_partial_close_leaves_the_rest_under_its_stop_and_target(alice):
    alice.price("AAPL", 100)
    alice.trade("buy 10 AAPL --stop-loss 90 --take-profit 120")
    alice("alice-uta position close --alice-id sim:AAPL --qty 4")

    diff = alice("alice-uta git diff")

    assert (diff["positions"][0]["qty_after"], diff["cash_after"]) == ("6", "99400.00")
