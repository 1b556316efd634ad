from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import Hash
from alice_uta.commands.git import git
from alice_uta.orders import pending
from alice_uta.views.commits import CommitView
from gateway.api import OWNER, WRITE, Call, Text, about


@git.command(effect=WRITE, caller=OWNER, example='--hash 3fa9c1d2 --reason "too large"')
def reject(
    call: Call, registry: AccountRegistry, hash: Hash, reason: Annotated[Text, about("Why, for its author.")]
) -> CommitView:
    """Turn a pending commit down. Its author sees the reason in the log."""
    account, entry = registry.commit(hash)
    return CommitView.of(account, pending.drop(account, entry.hash, "rejected", call.caller.name, reason))
