"""A new setting names what exists and keeps to its range. One that is stored already still loads."""

import json
from datetime import timedelta
from decimal import Decimal
from typing import get_args

import pytest
from pydantic import BaseModel

from gateway.storage.config import Config
from gateway.storage.config_checks import Within


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("trading.approval_expiry", "0s", "0s is not from 1m to 366d"),
        ("trading.price_tolerance_percent", "200", "200 is not from 0 to 100"),
        ("portfolio.snapshot_every", "1s", "1m"),
        ("portfolio.currency", "EURO", 'no currency "EURO"; did you mean "EUR"'),
        ("tools.disabled", '["git-push"]', 'did you mean "git_push"'),
        ("heartbeat.workspace", "nosuch", 'no workspace "nosuch"'),
        ("heartbeat.agent", "claud", 'did you mean "claude"'),
        ("chat.channels.default.workspace", "nosuch", 'no workspace "nosuch"'),
        ("providers.budgets.yahooo", "5", 'did you mean "yahoo"'),
        ("spending.issues", '{"main/nosuch": {"runs": 1}}', 'no issue "main/nosuch"'),
        ("accounts.accounts.sim.guards", '[{"type": "cooldown", "value": "soon"}]', "write a duration"),
    ],
)
def test_a_harmful_value_is_refused_in_words(alice, key, value, words):
    before = alice("alice config list --limit 999")["settings"]

    message = alice.fails(2, f"alice config set --key {key} --value '{value}'")["message"]

    assert words in message
    assert "(" not in message
    assert alice("alice config list --limit 999")["settings"] == before


def test_every_span_and_amount_has_an_upper_limit(alice):
    def unbounded(model):
        for name, field in model.model_fields.items():
            kinds = (field.annotation, *get_args(field.annotation))
            is_bounded = any(isinstance(mark, Within) or hasattr(mark, "le") for mark in field.metadata)
            if {int, Decimal, timedelta} & set(kinds) and not is_bounded:
                yield f"{model.__name__}.{name}"
            for kind in kinds:
                if isinstance(kind, type) and issubclass(kind, BaseModel) and kind.__name__ != "Grant":
                    yield from unbounded(kind)

    assert [name for section in alice.services.get(Config).sections() for name in unbounded(section)] == []


def test_a_stored_value_still_loads_and_doctor_names_it(alice):
    (alice.home / "config").mkdir(parents=True)
    (alice.home / "config/trading.json").write_text(json.dumps({"approval_expiry": "0s"}))

    assert alice("alice config get --key trading.approval_expiry")["value"] == "0s"
    alice("alice config set --key trading.max_price_age --value 5m")
    assert any("trading.approval_expiry" in each["detail"] for each in alice("alice doctor", code=1)["checks"])


def test_a_guard_or_a_grant_on_a_mistyped_symbol_is_refused(alice):
    alice.workspace("research")
    for line in (
        "guard set --type max-order-value --value 5 --symbol APPL",
        "guard set --type symbol-whitelist --value MSFT,APPL",
        "grant add --workspace research --max-order-value 5 --symbol APPL",
    ):
        assert 'no instrument "APPL"' in alice.fails(3, f"alice-uta {line} --account sim")["message"]


def test_a_blank_key_leaves_the_stored_one(alice):
    alice("alice secret set --name fred", secrets={"key": "made-up"})

    alice.fails(2, "alice secret set --name fred", secrets={"key": " "})

    assert alice("alice secret list")["names"] == ["fred"]
