from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AliceId, CommitNow, WhichAccount
from alice_uta.commands.position import position
from alice_uta.dialogues.proposing import propose, propose_plan
from alice_uta.orders import staging
from alice_uta.plans import reverting
from alice_uta.views.diffs import Proposal
from gateway.api import ANYONE, WRITE, BadInput, Call, Positive, about


@position.command(effect=WRITE, caller=ANYONE, example="--alice-id sim:ACMECO")
def close(
    call: Call,
    registry: AccountRegistry,
    alice_id: Annotated[AliceId | None, about("ACCOUNT:SYMBOL, such as sim:AAPL.")] = None,
    qty: Annotated[Positive | None, about("How much of it; all by default.")] = None,
    all_: Annotated[bool, about("Flatten an account: cancel every working order and close every position.")] = False,
    account: WhichAccount = None,
    message: CommitNow = None,
) -> Proposal:
    """Stage a market order that closes a position, and never opens the opposite one.

    Working exits that would be left too large are cut down or cancelled first, in the same commit.
    """
    if all_ and not (alice_id or qty):
        return propose_plan(call, reverting.flatten(registry.sole_account(account)), message)
    if all_ or account or not alice_id:
        raise BadInput("give --alice-id for one position, or --all with --account for all of them")
    holder, symbol = registry.split(alice_id)
    return propose(call, holder, staging.closing(holder, symbol, qty), message)
