from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AliceId
from alice_uta.commands.sim import Moved, moved, named, sim
from alice_uta.reconcile.differences import Act
from gateway.api import (
    ANYONE,
    WRITE,
    Call,
    Positive,
    Typed,
    about,
    plain,
)


@sim.command(effect=WRITE, caller=ANYONE, example="--alice-id sim:AAPL --price 190")
def price(
    call: Call,
    registry: AccountRegistry,
    alice_id: AliceId,
    price: Annotated[Positive, about("The new price.")],
    volume: Annotated[Typed | None, about("The most that can fill at it, for partial fills.", ge=0)] = None,
) -> Moved:
    """Set a price, creating the symbol if need be. The price jumps, so an order that it passes fills there."""
    account, simulator, symbol = named(call, registry, alice_id)
    with account.exclusive():
        simulator.set_price(symbol, price, volume)
        act = Act(call.caller.name, f"set {symbol} to {plain(price)}", symbol, is_routine=call.caller.is_owner)
        return moved(account, act, alice_id=account.alice_id(symbol), price=price)
