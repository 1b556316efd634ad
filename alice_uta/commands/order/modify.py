from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import CommitNow, LimitPrice, OrderId, StopPrice, WhichAccount
from alice_uta.commands.order import order
from alice_uta.dialogues.proposing import propose
from alice_uta.orders import staging
from alice_uta.views.diffs import Proposal
from gateway.api import ANYONE, WRITE, Call, Positive, about


@order.command(effect=WRITE, caller=ANYONE, example="--order-id sim-1 --limit-price 121")
def modify(
    call: Call,
    registry: AccountRegistry,
    order_id: OrderId,
    qty: Annotated[Positive | None, about("The new total, counting what has filled.")] = None,
    limit_price: LimitPrice = None,
    stop_price: StopPrice = None,
    account: WhichAccount = None,
    message: CommitNow = None,
) -> Proposal:
    """Stage a change to a working order."""
    holder, target = registry.order(order_id, account)
    return propose(
        call,
        holder,
        [staging.amending(holder, target, qty=qty, limit_price=limit_price, stop_price=stop_price)],
        message,
    )
