from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import Hash
from alice_uta.commands.git import git
from alice_uta.orders import pending
from alice_uta.views.commits import CommitView
from gateway.api import ANYONE, WRITE, Call, Refused, Text, about


@git.command(effect=WRITE, caller=ANYONE, example="--hash 3fa9c1d2")
def withdraw(
    call: Call, registry: AccountRegistry, hash: Hash, reason: Annotated[Text | None, about("Why.")] = None
) -> CommitView:
    """Take back a pending commit of your own."""
    account, entry = registry.commit(hash)
    if not call.caller.is_owner and entry.commit.author != call.author:
        account.announce("authority.refused", call.caller.name, command="alice-uta git withdraw", hash=entry.hash)
        raise Refused(f"{entry.hash} is {entry.commit.author}'s commit, so it was not withdrawn", code="not-yours")
    return CommitView.of(account, pending.drop(account, entry.hash, "withdrawn", call.caller.name, reason))
