from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import WhichAccount
from alice_uta.commands.git import git, staging_in
from alice_uta.dialogues.proposing import commit_staged
from alice_uta.views.diffs import Proposal
from gateway.api import ANYONE, WRITE, BadInput, Call, Text, about


@git.command(effect=WRITE, caller=ANYONE, example='--message "Breakout on volume; wrong below 115"')
def commit(
    call: Call,
    registry: AccountRegistry,
    message: Annotated[Text, about("Why. The owner decides on this, and the log keeps it.")],
    account: WhichAccount = None,
) -> Proposal:
    """Turn what you have staged on one account into a commit, which then waits for the owner."""
    holder = staging_in(call, registry, account)
    if not holder:
        raise BadInput(f"{call.author} has nothing staged, so no commit was made", "stage with: alice-uta order place")
    return commit_staged(call, holder, message)
