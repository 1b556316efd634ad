import shutil

import pytest

from tests.support.desk import place


@pytest.fixture
def bot(alice):
    alice.price("AAPL", 100)
    alice.price("MSFT", 100)
    alice.set_passphrase()
    workspace = alice.workspace("bot")
    limits = "--max-order-value 1000 --max-daily-value 1500 --symbol aapl --kind place --expires 2d"
    return {**workspace, "grant": alice(f"alice-uta grant add --workspace bot --account sim {limits}")["id"]}


def ask(alice, workspace, order, code):
    hash = alice.commit(order, workspace=workspace)["hash"]
    return alice(f"alice-uta git push --hash {hash}", workspace=workspace, code=code)


def test_a_grant_pushes_within_its_limits_and_the_log_names_it(alice, bot):
    assert ask(alice, bot, "buy 10 AAPL", 0)["grant"] == bot["grant"]
    assert alice("alice-uta git log")["commits"][0]["grant"] == bot["grant"]
    alice.restart()

    assert "over its 1000" in ask(alice, bot, "buy 11 AAPL", 8)["error"]["message"]
    assert "over its 1500" in ask(alice, bot, "buy 6 AAPL", 8)["error"]["message"]
    assert "does not cover MSFT" in ask(alice, bot, "buy 1 MSFT", 8)["error"]["message"]
    alice.clock.advance(days=1)
    ask(alice, bot, "buy 6 AAPL", 0)
    close = alice("alice-uta position close --alice-id sim:AAPL --qty 1 --message out", workspace=bot)["hash"]
    assert "does not cover close" in alice.fails(8, f"alice-uta git push --hash {close}", workspace=bot)["message"]
    alice.clock.advance(days=1)
    assert "expired" in ask(alice, bot, "buy 1 AAPL", 8)["error"]["message"]


def test_a_grant_passes_no_guard_and_no_halt(alice, bot):
    ask(alice, bot, "sell 1 AAPL", 4)
    alice("alice-uta account halt", workspace=bot)

    ask(alice, bot, "buy 1 AAPL", 4)


def test_a_grant_serves_one_workspace_and_its_own_commits(alice, bot):
    other = alice.workspace("other")
    theirs = ask(alice, other, "buy 1 AAPL", 8)["hash"]

    alice.fails(4, f"alice-uta git push --hash {theirs}", workspace=bot)
    shutil.rmtree(bot["path"])
    ask(alice, alice.workspace("bot"), "buy 1 AAPL", 8)


def test_a_revoked_grant_ends_at_once(alice, bot):
    alice(f"alice-uta grant revoke --id {bot['grant']}", secrets={})

    ask(alice, bot, "buy 1 AAPL", 8)


def test_a_halt_cancels_entries_keeps_stops_and_survives_a_restart(alice, bot):
    alice.trade("buy 10 MSFT --stop-loss 90")
    alice.trade("buy 5 AAPL --limit-price 95")
    alice.restart()

    halted = alice("alice-uta account halt --cancel-open --reason odd", workspace=bot)
    alice.restart()

    assert [(order["alice_id"], order["status"]) for order in halted["orders"]] == [("sim:AAPL", "cancelled")]
    assert [order["type"] for order in alice("alice-uta order list")["orders"]] == ["stop"]
    assert "bot halted this account: odd" in alice.trade("buy 1 AAPL", code=4)["error"]["message"]
    alice("alice-uta account resume")
    alice.trade("buy 2 AAPL")


def test_a_halt_stops_a_push_between_two_operations(alice, monkeypatch):
    from alice_uta.brokers.sim.broker import Simulator

    def place_then_halt(*arguments, real=Simulator.place):
        alice("alice-uta account halt --account sim")
        return real(*arguments)

    alice(place("buy 1 ACMECO"))
    alice(place("buy 1 BOLTCO"))
    monkeypatch.setattr(Simulator, "place", place_then_halt)

    pushed = alice.push(alice("alice-uta git commit --message two")["hash"], code=4)

    assert [operation["status"] for operation in pushed["operations"]] == ["filled", "not-sent"]


def test_a_read_only_account_takes_no_order(alice):
    alice("alice-uta account add --id watched --broker sim --read-only")

    assert alice.fails(4, place("buy 1 ACMECO", "watched"))["code"] == "read-only"


def test_a_removed_account_is_archived_and_its_name_starts_afresh(alice, bot):
    alice.trade("buy 1 AAPL")

    archived = alice("alice-uta account remove --account sim --yes")["archived_at"]
    alice("alice-uta account add --id sim --broker sim")

    assert (alice.home / archived / "ledger.jsonl").exists()
    assert (alice.held(), alice("alice-uta grant list")["grants"]) == ({}, [])


def test_a_halt_cancels_the_sells_that_go_beyond_the_position(alice):
    alice.price("AAPL", 100)
    alice("alice-uta guard set --account sim --type no-short --value false")
    for order in ("buy 100 AAPL", "sell 100 AAPL --limit-price 120", "sell 100 AAPL --stop-price 90"):
        alice.trade(order)

    alice("alice-uta account halt --cancel-open")

    assert [order["type"] for order in alice("alice-uta order list")["orders"]] == ["stop"]
