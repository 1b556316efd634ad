"""An issue can wait only for an event that is listed, so the list must keep up with the source."""

import ast

from gateway.storage.events import TYPES
from tests.support.outside import ROOT

PACKAGES = ("alice_cli", "alice_uta", "alice_workspace", "gateway", "traderhub")


def test_every_event_that_the_source_spells_out_is_listed():
    sources = (path.read_text() for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    calls = [
        node
        for source in sources
        if "announce(" in source
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("announce") and node.args
    ]
    named = {call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant)}

    assert "cron.done" in named
    assert named - set(TYPES) == set()


def test_an_issue_can_wait_for_a_replaced_order_before_there_has_been_one(alice):
    assert (
        alice("alice-workspace issue create --title Watch --event order.replaced --body Look")["state"] == "scheduled"
    )
