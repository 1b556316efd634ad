from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AliceId, CommitNow, WhichAccount
from alice_uta.commands.position import position
from alice_uta.dialogues.proposing import propose_plan
from alice_uta.plans import protecting
from alice_uta.reports.valuing import Valuer
from alice_uta.views.diffs import Proposal
from gateway.api import ANYONE, WRITE, BadInput, Call, Positive, about


@position.command(effect=WRITE, caller=ANYONE, example="--account sim --percent 8")
def protect(
    call: Call,
    registry: AccountRegistry,
    valuer: Valuer,
    account: WhichAccount = None,
    alice_id: Annotated[AliceId | None, about("Only this position, as ACCOUNT:SYMBOL.")] = None,
    percent: Annotated[Positive | None, about("Put each stop this far from the price.", lt=100)] = None,
    atr: Annotated[Positive | None, about("Or this many 14-day average true ranges from it.", le=100)] = None,
    stop_price: Annotated[Positive | None, about("Or at this price, for one position.")] = None,
    trail: Annotated[bool, about("Have each stop follow the best price at that distance.")] = False,
    message: CommitNow = None,
) -> Proposal:
    """Stage a stop for whatever no working stop covers, in one position or all, and name what cannot be covered."""
    if sum(each is not None for each in (percent, atr, stop_price)) != 1:
        raise BadInput("give one of --percent, --atr and --stop-price", "for example: --percent 8")
    holder, symbol = registry.split(alice_id) if alice_id else (registry.sole_account(account), None)
    if account and registry.account(account) is not holder:
        raise BadInput(f"--alice-id is in {holder.id}, and --account is {account}", "leave out --account")
    distance = protecting.Distance(percent, atr, stop_price, trail)
    return propose_plan(call, protecting.protect(holder, valuer, symbol, distance), message)
