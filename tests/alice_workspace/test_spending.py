from decimal import Decimal

import pytest

from alice_workspace.spending import Spending
from gateway.api import Refused


def spend(alice, spender, tokens=None, usd=None):
    spending = alice.services.get(Spending)
    spending.admit(spender)
    spending.record(spender, tokens, usd and Decimal(usd))


@pytest.mark.parametrize(
    ("used", "cap"), [({"tokens": 6_000_000}, "10000000 tokens"), ({"tokens": 1, "usd": "5"}, "10 USD")]
)
def test_an_issue_stops_at_its_cap_and_others_go_on(alice, used, cap):
    spend(alice, "main/a", **used)
    spend(alice, "main/a", **used)
    alice.restart()

    with pytest.raises(Refused, match=f"main/a has reached its daily cap of {cap}"):
        spend(alice, "main/a")
    spend(alice, "main/b")


def test_chat_counts_towards_the_total_and_the_day_turns_in_the_owners_zone(alice):
    alice("alice config set --key spending.timezone --value asia/tokyo")
    alice("alice config set --key spending.total.runs --value 1")
    spend(alice, "chat")  # at midnight in Tokyo

    for hours in (12, 11):
        alice.clock.advance(hours=hours)
        with pytest.raises(Refused, match="Alice has reached its daily cap of 1 runs"):
            spend(alice, "main/a")
    alice.clock.advance(hours=1)
    spend(alice, "main/a")

    assert alice("alice events --type inbox.posted")["total"] == 1


def test_a_cap_that_is_raised_by_hand_waits_for_the_passphrase(alice):
    alice("alice config set --key spending.total.runs --value 0")
    alice.set_passphrase()
    (alice.home / "config/spending.json").write_text('{"total": {"runs": 99}}')

    with pytest.raises(Refused):
        spend(alice, "chat")
