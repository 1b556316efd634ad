from typing import Annotated

from alice_uta import staging
from alice_uta.arguments import AliceId, CommitNow
from alice_uta.commands.position import position
from alice_uta.desk import Desk
from alice_uta.proposing import propose
from alice_uta.views.diffs import Proposal
from gateway.api import ANYONE, WRITE, Call, Positive, about


@position.command(effect=WRITE, caller=ANYONE, example="--alice-id sim:ACMECO")
def close(
    call: Call,
    desk: Desk,
    alice_id: AliceId,
    qty: Annotated[Positive | None, about("How much of it; all by default.")] = None,
    message: CommitNow = None,
) -> Proposal:
    """Stage a market order that closes a position, and never opens the opposite one.

    Working exits that would be left too large are cut down or cancelled first, in the same commit.
    """
    account, symbol = desk.split(alice_id)
    return propose(call, account, staging.closing(account, symbol, qty), message)
