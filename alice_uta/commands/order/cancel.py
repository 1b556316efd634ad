from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import CommitNow, OrderId, WhichAccount
from alice_uta.commands.order import order
from alice_uta.dialogues.proposing import propose
from alice_uta.orders import staging
from alice_uta.views.diffs import Proposal
from gateway.api import ANYONE, WRITE, Call


@order.command(effect=WRITE, caller=ANYONE, example="--order-id sim-1")
def cancel(
    call: Call, registry: AccountRegistry, order_id: OrderId, account: WhichAccount = None, message: CommitNow = None
) -> Proposal:
    """Stage the cancelling of a working order."""
    holder, target = registry.order(order_id, account)
    others = staging.falling_with(holder, target)
    proposal = propose(call, holder, [staging.cancelling(holder, one) for one in (target, *others)], message)
    along = " and ".join(str(one.terms) for one in others)
    return proposal.but(note=f"The venue also cancels {along}. {proposal.note}") if others else proposal
