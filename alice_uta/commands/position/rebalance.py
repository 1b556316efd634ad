from decimal import Decimal
from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import CommitNow, Fractional, WhichAccount
from alice_uta.commands.position import position
from alice_uta.dialogues.proposing import propose_plan
from alice_uta.plans import rebalancing, weights
from alice_uta.views.diffs import Proposal
from gateway.api import ANYONE, WRITE, BadInput, Call, Typed, about
from gateway.formats.sheets import DecimalMark, Dialect


@position.command(effect=WRITE, caller=ANYONE, example="--account sim --target ACMECO=20 --target BOLTCO=10")
def rebalance(
    call: Call,
    registry: AccountRegistry,
    account: WhichAccount = None,
    target: Annotated[list[str], about("SYMBOL=PERCENT of equity.")] = [],
    file: Annotated[str | None, about("A table of symbols and weights, in place of --target.")] = None,
    tolerance: Annotated[Typed, about("Leave what is within this many points of its target.", ge=0)] = Decimal("0.5"),
    sell_others: Annotated[bool, about("Also close what is not named.")] = False,
    fractional: Fractional = False,
    decimal: DecimalMark = None,
    message: CommitNow = None,
) -> Proposal:
    """Stage the fewest market orders that reach target weights: sells first, within the cash, never on margin.

    Working market and limit orders count as if they will fill, and those that overshoot a target are cancelled.
    """
    if bool(target) == bool(file):
        raise BadInput("give one of --target and --file", "for example: --target AAPL=20 --target SPY=25")
    holder = registry.sole_account(account)
    if file:
        wanted = weights.read(call.read_file(file, weights.MAX_BYTES), file, Dialect(decimal=decimal))
    else:
        wanted = weights.typed(target)
    plan = rebalancing.rebalance(holder, wanted, tolerance, sell_others=sell_others, fractional=fractional)
    return propose_plan(call, plan, message)
