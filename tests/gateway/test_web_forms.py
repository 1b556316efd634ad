"""Forms, filled in and posted as the page serves them."""

import lxml.html
import pytest

from tests.support.bot_api import TOKEN, BotApi
from tests.support.desk import PASSPHRASE
from tests.support.visitor import Visitor
from tests.venues.alpaca import Alpaca
from tests.venues.market import KEYS


@pytest.fixture
def owner(alice):
    visitor = Visitor(alice)
    with visitor.http:
        visitor.sign_in()
        yield visitor


def form(owner, view, holding):
    return lxml.html.fromstring(owner.view(view).text).xpath(f"//form[.//*[text()='{holding}' or @value='{holding}']]")[
        0
    ]


def submit(owner, view, holding, typed={}):  # noqa: B006
    found = form(owner, view, holding)
    assert set(typed) <= set(found.fields.keys())
    fields = {name: value or "" for name, value in found.form_values()} | typed
    return owner.run(found.action.removeprefix("run/"), **fields)


@pytest.fixture
def alpaca(alice):
    venue = Alpaca(alice.clock.now).start()
    yield venue
    venue.stop()


def test_a_live_account_is_added_only_once_its_question_is_answered(alice, owner, alpaca):
    alice.set_passphrase()
    owner.link = alice("alice web --no-open")["url"]
    owner.sign_in(PASSPHRASE)
    typed = {"id": "real", "broker": "alpaca", "mode": "live", "base_url": alpaca.url}
    keys = {f"{name}:secret": key for name, key in KEYS.items()}

    asked = submit(owner, "settings", "Add an account", typed | keys)["html"]
    assert all(part in asked for part in ("with LIVE money?", 'name="yes"'))
    assert "real" not in [each["id"] for each in alice("alice-uta account list")["accounts"]]
    assert "fill in the key" in owner.run("alice-uta account add", **typed, yes="true")["html"]
    assert not owner.run("alice-uta account add", **typed, **keys, yes="true")["failed"]
    assert "refused the keys" in submit(owner, "settings", "New keys", keys | {"key:secret": "another"})["html"]


def test_an_account_can_be_changed_and_removed(alice, owner):
    assert not submit(owner, "settings", "Change", {"read_only:switch": "true"})["failed"]
    assert alice("alice-uta account list")["accounts"][0]["status"] == "read-only"
    assert not submit(owner, "settings", "Remove")["failed"]
    assert [each["id"] for each in alice("alice-uta account list")["accounts"]] == ["paper"]


def test_approve_goes_by_the_prices_on_its_own_page_whatever_another_tab_showed(alice, owner):
    for symbol in ("AAPL", "MSFT"):
        alice.price(symbol, 100)
        alice(f"alice-uta order place --alice-id sim:{symbol} --side buy --qty 1")
    alice("alice-uta git commit --message Both")
    first = form(owner, "approvals", "Send")
    alice.price("MSFT", 120)
    owner.view("approvals")

    assert "MSFT has moved +20.0%" in owner.run("alice-uta git push", **dict(first.form_values()))["html"]
    assert alice.held() == {}
    assert not submit(owner, "approvals", "Send")["failed"]


def test_a_cancel_names_its_order_and_says_that_it_still_waits(alice, owner):
    alice.price("AAPL", 100)
    order_id = alice.trade("buy 1 AAPL --limit-price 99")["operations"][0]["order_id"]

    assert f">{order_id}</td>" in owner.view("portfolio").text
    assert form(owner, "portfolio", "Cancel order").inputs["message"].get("required") is not None
    assert "Nothing is sent until you" in submit(owner, "portfolio", "Cancel order")["html"]


def test_changing_a_channel_changes_only_what_was_typed(alice, owner):
    alice("alice chat configure --channel deep --provider ollama --model qwen3 --prompt 'One.\nTwo.'")

    assert not submit(owner, "chat", "Change", {"model": "opus"})["failed"]
    submit(owner, "chat?channel=deep", "Change", {"provider": "openai"})
    stored = {"provider": "openai", "model": None, "prompt": "One.\nTwo.", "disabled_tools": [], "workspace": None}
    assert alice("alice config get --key chat.channels.deep")["value"] == stored
    submit(owner, "chat?channel=deep", "Change", {"prompt:prose": ""})
    assert alice("alice config get --key chat.channels.deep.prompt")["value"] == ""
    submit(owner, "chat?channel=deep", "Remove")
    assert alice("alice chat list")["total"] == 1


def test_one_entry_can_be_marked_as_read(alice, owner):
    first, _ = (alice(f"alice-workspace inbox push --comments {word}")["id"] for word in ("One", "Two"))

    submit(owner, f"entry?id={first}", "Mark as read")

    assert alice("alice-workspace inbox read")["unread"] == 1


def test_a_key_can_be_written_and_never_read_back(alice, owner):
    told = submit(owner, "settings?tab=keys", "Store a key", {"name": "fred", "key:secret": "made-up-key"})

    assert alice("alice secret list")["names"] == ["fred"]
    assert "made-up-key" not in told["html"] + owner.view("settings?tab=keys").text + owner.view("events").text


@pytest.mark.parametrize(
    ("key", "before", "field", "typed", "stored"),
    [
        ("tools.groups", "[]", "value:setting:lines", "order\r\n\r\n git ", ["order", "git"]),
        ("tools.groups", '["git"]', "value:setting:lines", "", []),
        ("tools.ask", "false", "value:setting:switch", "true", True),
        ("trading.timezone", "UTC", "value:setting", "", None),
        ("trading.price_tolerance_percent", "1", "value:setting", " 0.1 ", "0.1"),
        ("scheduler.at_once", "9", "value:setting", "", 4),
        ("providers.budgets", '{"fred": 1}', "value:setting:json", "", {}),
        ("chat.fallback", '{"provider": "ollama"}', "value:setting:json", "", None),
    ],
)
def test_a_setting_stores_what_was_typed_or_else_its_default(alice, owner, key, before, field, typed, stored):
    alice(f"alice config set --key {key} --value '{before}'")

    assert not submit(owner, f"settings?tab={key.partition('.')[0]}", key, {field: typed})["failed"]
    assert alice(f"alice config get --key {key}")["value"] == stored


def test_a_choice_can_be_unset_again(alice, owner):
    alice("alice config set --key chat.provider --value ollama")

    assert "" in form(owner, "settings?tab=chat", "chat.provider").inputs["value:setting"].value_options


def test_pairing_with_telegram_shows_its_link_and_never_the_token(alice, owner):
    with BotApi() as api:
        submit(owner, "settings?tab=telegram", "telegram.address", {"value:setting": api.url})
        told = submit(owner, "settings?tab=telegram", "Pair a chat", {"token:secret": TOKEN})["html"]

    assert 'href="https://t.me/' in told
    assert TOKEN not in told + owner.view("settings?tab=telegram").text
    assert not submit(owner, "settings?tab=telegram", "Unpair")["failed"]
    assert alice("alice telegram status")["state"] == "unpaired"
