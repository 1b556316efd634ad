"""What a workspace cannot do, and what the owner cannot do without the passphrase."""

import json

import pytest

from gateway.api import OWNER, Refused, Unavailable
from gateway.runtime.registry import Registry
from gateway.storage.vault import Vault
from tests.support.desk import PASSPHRASE

LOOSENING = [
    "alice-uta guard set --account sim --type max-position-size --value 90",
    "alice-uta guard remove --account sim --type no-short",
    "alice-uta grant add --workspace main --account sim --max-order-value 1000",
    "alice-uta account resume",
    "alice-uta account add --id other --broker sim",
    "alice-uta account remove --account sim --yes",
    "alice config set --key trading.approval_expiry --value 30d",
    "alice passphrase set",
    "alice unlock",
]


def refusals(alice):
    return alice("alice events --type authority.refused --limit 500")["events"]


def position_limit(alice):
    return alice("alice-uta guard list --account sim")["guards"][0]["value"]


def test_every_owners_command_is_refused_to_a_workspace_and_logged(alice):
    research = alice.workspace("research")
    owners = [
        command.name
        for command in alice.services.get(Registry).commands()
        if command.caller is OWNER and not command.local
    ]

    codes = {name: alice.fails(4, name, workspace=research)["code"] for name in owners}

    assert codes == dict.fromkeys(owners, "owner-only")
    assert [(event["by"], event["data"]["command"]) for event in refusals(alice)] == [
        ("research", name) for name in owners[::-1]
    ]


def test_a_workspace_cannot_approve_even_with_the_passphrase(alice):
    alice.set_passphrase()
    research = alice.workspace("research")
    hash = alice.commit("buy 1 ACMECO", workspace=research)["hash"]

    alice.fails(8, f"alice-uta git push --hash {hash} --yes", workspace=research, secrets={"passphrase": PASSPHRASE})
    alice.fails(4, f"alice-uta git push --hash {hash} --override no-short", workspace=research)

    assert alice.held() == {}


@pytest.mark.parametrize("line", [*LOOSENING, "alice-uta git push --yes"])
def test_approving_and_loosening_need_the_passphrase_even_while_unlocked(alice, line):
    alice.commit("buy 1 ACMECO")
    alice.set_passphrase()

    assert alice.fails(4, line, secrets={})["code"] == "needs-secret"
    assert alice.fails(4, line, secrets={"passphrase": "a wrong guess"})["code"] == "wrong-passphrase"
    assert len(refusals(alice)) == 2
    alice(line, secrets={"passphrase": PASSPHRASE, "new_passphrase": "another good one"})


def test_guessing_is_slowed_across_restarts(alice):
    alice.set_passphrase()
    for _ in range(3):
        alice.fails(4, "alice unlock", secrets={"passphrase": "a wrong guess"})
    alice.restart()

    assert alice.fails(4, "alice unlock")["code"] == "slow-down"
    alice.clock.advance(seconds=3)
    assert alice("alice unlock")["locked"] is False


def test_an_edit_by_hand_waits_for_the_owner(alice):
    alice("alice-uta guard set --account sim --type cooldown --value 1s")
    alice.set_passphrase()
    path = alice.home / "config/accounts.json"
    path.write_text(path.read_text().replace('"25"', '"95"'))
    alice.restart()

    assert position_limit(alice) == "25"
    alice.fails(4, "alice config confirm --yes", secrets={})
    assert alice("alice config confirm --yes")["changes"][0]["key"] == "accounts.accounts.sim.guards"
    assert position_limit(alice) == "95"


def test_a_forged_signed_copy_stops_trading(alice):
    alice.set_passphrase()
    path = alice.home / "secrets/in-force/accounts.json"
    path.write_text(path.read_text().replace('\\"25\\"', '\\"95\\"'))
    alice.restart()

    assert "tampered" in alice.fails(1, "alice-uta git status")["message"]


def test_sealed_keys_open_only_when_unlocked_and_for_what_they_were_bound_to(alice):
    alice.set_passphrase()
    vault = alice.services.get(Vault)
    vault.seal("broker", {"key": "made-up-key"}, vault.open(PASSPHRASE), bound_to="paper")
    alice.restart()
    vault = alice.services.get(Vault)

    stored = b"".join(path.read_bytes() for path in alice.home.rglob("*") if path.is_file())
    assert b"made-up-key" not in stored
    assert PASSPHRASE.encode() not in stored
    with pytest.raises(Unavailable, match="locked"):
        vault.unseal("broker", bound_to="paper")
    alice("alice unlock")
    assert vault.unseal("broker", bound_to="paper") == {"key": "made-up-key"}
    with pytest.raises(Refused):
        vault.unseal("broker", bound_to="live")


def test_a_reset_drops_keys_and_grants_and_keeps_history_and_guards(alice):
    hash = alice.trade("buy 1 ACMECO")["hash"]
    alice.set_passphrase()
    alice("alice-uta guard set --account sim --type max-orders-per-day --value 7")
    alice(LOOSENING[2])
    vault = alice.services.get(Vault)
    vault.seal("broker", {"key": "made-up-key"}, vault.open(PASSPHRASE), bound_to="")
    alice.passphrase = None

    alice("alice passphrase reset --yes")

    assert not vault.has_sealed("broker")
    assert alice("alice-uta grant list")["grants"] == []
    assert "max-orders-per-day" in json.dumps(alice("alice-uta guard list"))
    assert alice(f"alice-uta git show --hash {hash}")["status"] == "pushed"
