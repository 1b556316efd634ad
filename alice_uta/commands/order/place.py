from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AliceId, CommitNow, LimitPrice, StopPrice
from alice_uta.commands.order import order
from alice_uta.core.orders import Side, Terms
from alice_uta.dialogues.proposing import propose
from alice_uta.orders import staging
from alice_uta.views.diffs import Proposal
from gateway.api import ANYONE, WRITE, Call, Positive, about, plain
from traderhub.market.instruments import TimeInForce


@order.command(effect=WRITE, caller=ANYONE, example="--alice-id sim:ACMECO --side buy --qty 10 --limit-price 120")
def place(
    call: Call,
    registry: AccountRegistry,
    alice_id: AliceId,
    side: Annotated[Side, about("Which way.")],
    qty: Annotated[Positive | None, about("How many shares, coins or contracts.")] = None,
    notional: Annotated[Positive | None, about("How much money, in place of --qty.")] = None,
    limit_price: LimitPrice = None,
    stop_price: StopPrice = None,
    trail_percent: Annotated[Positive | None, about("A stop that follows the best price at this distance.")] = None,
    tif: Annotated[
        TimeInForce | None, about("How long it works: day by default, or gtc for crypto and for a stop that protects.")
    ] = None,
    take_profit: Annotated[Positive | None, about("Once filled, exit with a limit here.")] = None,
    stop_loss: Annotated[Positive | None, about("Once filled, exit with a stop here.")] = None,
    extended_hours: Annotated[bool, about("Let it work before and after the regular session.")] = False,
    reduce_only: Annotated[bool, about("Have the venue hold it to the position, so it can never open one.")] = False,
    message: CommitNow = None,
) -> Proposal:
    """Stage an order. Nothing is sent until it is committed and the owner pushes.

    With no price it is a market order. --take-profit and --stop-loss are good till cancelled, and one cancels the
    other. Size and prices are fitted to the venue's steps, and shown as they will be sent.
    """
    account, symbol = registry.split(alice_id)
    typed = Terms(
        symbol=symbol,
        side=side,
        qty=qty,
        notional=notional,
        limit_price=limit_price,
        stop_price=stop_price,
        trail_percent=trail_percent,
        tif=tif or "day",
        take_profit=take_profit,
        stop_loss=stop_loss,
        extended_hours=extended_hours,
        reduce_only=reduce_only,
    )
    operation = staging.placing(account, typed, tif, () if message else account.ledger.staged(call.author))
    proposal = propose(call, account, [operation], message)
    fitted = [
        f"--{name.replace('_', '-')} {plain(was)} became {plain(now)}"
        for name in ("qty", "limit_price", "stop_price", "take_profit", "stop_loss")
        if (was := getattr(typed, name)) and (now := getattr(operation.terms, name)) != was
    ]
    return proposal.but(note=f"To fit the venue, {' and '.join(fitted)}. {proposal.note}") if fitted else proposal
