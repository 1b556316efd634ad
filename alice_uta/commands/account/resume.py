from alice_uta.accounts.registry import AccountRegistry
from alice_uta.commands.account import OneOrAll
from alice_uta.commands.account import account as group
from alice_uta.orders import halting
from alice_uta.views.base import AccountsResult, riskiest
from gateway.api import OWNER, WRITE, Call
from gateway.runtime.halt_notes import HaltNotes
from gateway.storage.vault import Vault


class Resumed(AccountsResult):
    resumed: tuple[str, ...]


@group.command(effect=WRITE, caller=OWNER, example="--account sim")
def resume(call: Call, registry: AccountRegistry, vault: Vault, notes: HaltNotes, account: OneOrAll = None) -> Resumed:
    """Lift a halt."""
    registry.accounts(account)
    vault.prove(call)
    notes.obey()  # or a halt from before this would undo it
    survey = registry.survey(account, lambda one: halting.resume(one, call.caller.name), unused_too=True)
    resumed = [one for one, _ in survey.answers]
    return Resumed(
        resumed=tuple(one.id for one in resumed),
        mode=riskiest(one.mode for one in resumed),
        incomplete=tuple(survey.failures),
    )
