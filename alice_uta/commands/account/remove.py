from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.commands.account import account as group
from alice_uta.views.base import AccountResult
from gateway.api import WRITE, BadInput, Call, about
from gateway.storage.vault import Vault


class Removed(AccountResult):
    archived_at: str


@group.command(effect=WRITE, example="--account replay")
def remove(
    call: Call,
    registry: AccountRegistry,
    vault: Vault,
    account: Annotated[str | None, about("The account's id.")] = None,
    id: Annotated[str | None, about("The same as --account.")] = None,
) -> Removed:
    """Remove an account with its keys and grants, and archive its history. Nothing is closed at the broker."""
    if not (account or id):
        raise BadInput("--account is required", "see: alice-uta account list")
    gone = registry.account(account or id or "")
    mode = gone.mode
    call.confirm(f"Remove {gone.id}? Its positions and working orders stay as they are at the broker.")
    proof = vault.prove(call)
    registry.drop_grants(gone, proof)
    archived = registry.archive(gone, proof)
    vault.discard(gone.id)
    registry.events.announce("account.removed", by=call.caller.name, account=gone.id, mode=mode)
    return Removed(account=gone.id, mode=mode, archived_at=archived)
