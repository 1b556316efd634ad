"""Who is listened to, and what they can type."""

import json
import logging
import threading

import pytest

from tests.support.bot_api import OWNER, STRANGER, TOKEN, Failure, pair


def test_a_code_pairs_one_private_chat_once_and_everyone_else_is_ignored(alice, unpaired):
    code = pair(alice, unpaired)

    unpaired.write(code, STRANGER)
    unpaired.write("/halt", STRANGER)
    unpaired.write("/halt", chat={"id": -5, "type": "group"})
    unpaired.settle()

    assert {message["chat"] for message in unpaired.sent} == {OWNER}
    assert alice("alice-uta git status")["halted"] == []
    assert alice("alice telegram status")["chat"] == f"User {OWNER}"


def test_a_wrong_code_an_old_one_and_one_sent_in_a_group_pair_nobody(alice, phone):
    code = alice("alice telegram pair")["code"]
    phone.write(code[::-1], STRANGER)
    phone.write(code, STRANGER, chat={"id": -5, "type": "group"})
    phone.settle()
    alice.clock.advance(minutes=11)

    phone.write(code, STRANGER)
    phone.settle()

    assert alice("alice telegram status")["chat"] == f"User {OWNER}"


def test_pairing_is_the_owners_needs_the_passphrase_and_names_a_bad_token(alice, unpaired):
    alice(f"alice config set --key telegram.address --value {unpaired.url}")

    assert "not a bot's token" in alice.fails(2, "alice telegram pair", secrets={"token": "a/b"})["message"]
    assert alice.fails(5, "alice telegram pair", secrets={"token": "1:wrong"})["code"] == "bad-token"
    assert alice.fails(4, "alice telegram pair", workspace=alice.workspace("research"))["code"] == "owner-only"
    alice.set_passphrase()
    assert alice.fails(4, "alice telegram pair", secrets={"token": TOKEN})["code"] == "needs-secret"


@pytest.mark.parametrize("change", ["passphrase", "reset", "edit", "bot", "unpair"])
def test_a_pairing_ends_when_what_it_rests_on_changes(alice, unpaired, change):
    if change != "passphrase":
        alice.set_passphrase()
    pair(alice, unpaired)
    keys = alice.home / "secrets/keys.json"

    {
        "passphrase": alice.set_passphrase,
        "reset": lambda: alice("alice passphrase reset --yes"),
        "edit": lambda: keys.write_text(keys.read_text().replace(f":{OWNER},", f":{STRANGER},")),
        "bot": lambda: alice("alice secret set --name telegram", secrets={"token": "7:another"}),
        "unpair": lambda: alice("alice telegram unpair", secrets={}),
    }[change]()

    status = alice("alice telegram status")
    assert (status["state"], bool(status["error"])) == ("unpaired", change != "unpair")


def test_each_command_answers(alice, phone, model):
    alice.trade("buy 10 AAPL")
    answers = {
        "/status": "equity: 100,000.00",
        "/portfolio": "sim:AAPL",
        "/pending": "Nothing waits",
        "/heartbeat on": "enabled: yes",
        "/Heartbeat@desk_bot OFF": "enabled: no",
        "How are we?": "done",
        "/compact": "tokens after",
        "/settings ollama qwen3": "provider: ollama · model: qwen3",
        "/settings olama": "it should be",
        "/halt prices look wrong": "halted: sim",
        "/portfolo": 'did you mean "portfolio"',
    }

    for typed, expected in answers.items():
        phone.write(typed)
        phone.hear(expected)


def test_halt_does_not_wait_for_the_model(phone, model):
    released, usual = threading.Event(), model.next_step
    model.next_step = lambda: released.wait(60) and usual()

    phone.write("Think hard")
    phone.write("/halt")
    phone.hear("halted: sim")
    released.set()
    phone.hear("done")


def test_an_old_message_is_not_acted_on_and_a_forwarded_one_is_not_the_owners_word(alice, phone, model):
    phone.write("Sell it all", date=1)
    phone.hear("over an hour old")
    phone.write("/heartbeat on", date=1)
    phone.hear("over an hour old")
    phone.write("/halt", forward_origin={"type": "hidden_user"})
    phone.hear("done")

    assert len(model.turns()) == 1
    assert "someone else's text" in json.dumps(model.turns())
    assert alice("alice-uta git status")["halted"] == []
    phone.write("/halt", date=1)
    phone.hear("halted: sim")


def test_a_message_that_telegram_sends_again_after_a_restart_is_answered_once(phone, model):
    def down(method):
        if method == "getUpdates":
            raise Failure(502, "Bad Gateway")

    phone.until(lambda: not phone.updates)
    phone.failing = down
    phone.write("Hello")
    phone.hear("done")
    assert phone.updates
    phone.alice.close()
    phone.failing = lambda _: None

    phone.restart()
    phone.write("Again")
    phone.hear("done")

    assert [each["text"] for each in phone.alice("alice chat read")["messages"]] == ["Hello", "done", "Again", "done"]


def test_the_token_is_in_no_log_error_or_event(alice, phone, caplog):
    def broken(method):
        raise Failure(500, f"Internal error at /bot{TOKEN}/{method}")

    caplog.set_level(logging.DEBUG)
    phone.failing = broken
    alice("alice-workspace inbox push --comments Hello")
    phone.deliver()

    said = alice.run("alice telegram pair").err + alice.run("alice events --json").out + caplog.text
    stored = [path for path in alice.home.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]
    assert all(words in said for words in ("answered 500 to getMe", "answered 500 to sendMessage", "HTTP Request"))
    assert TOKEN not in said
    assert stored == [alice.home / "secrets/keys.json"]
