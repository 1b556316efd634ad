from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import CommitNow, Hash
from alice_uta.commands.git import git
from alice_uta.dialogues.proposing import propose_plan
from alice_uta.plans import reverting
from alice_uta.views.diffs import Proposal
from gateway.api import ANYONE, WRITE, Call


@git.command(effect=WRITE, caller=ANYONE, example='--hash 3fa9c1d2 --message "The thesis was wrong"')
def revert(call: Call, registry: AccountRegistry, hash: Hash, message: CommitNow = None) -> Proposal:
    """Stage the inverse of what a commit really filled, at the market, and cancel what it left working.

    What it opened is closed only as far as it is still held. An order that it cancelled is not placed again.
    """
    account, entry = registry.commit(hash)
    return propose_plan(call, reverting.revert(account, entry.hash), message)
