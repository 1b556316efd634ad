from decimal import Decimal
from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AliceId
from alice_uta.brokers.paper.broker import Paper
from alice_uta.commands.position import position
from alice_uta.orders.syncing import reconcile
from alice_uta.reconcile.differences import Act
from alice_uta.views.base import AccountResult
from gateway.api import WRITE, Call, Number, Refused, Typed, about, plain
from traderhub.market.instruments import identify


class WrittenOff(AccountResult):
    alice_id: str
    price: Number


@position.command(effect=WRITE, example="--alice-id paper:TWTR --price 54.20")
def write_off(
    call: Call,
    registry: AccountRegistry,
    alice_id: AliceId,
    price: Annotated[Typed, about("What each share came to, as in a takeover.", ge=0)] = Decimal(0),
) -> WrittenOff:
    """Close a paper holding that has lost its quote, at nothing or at a stated price."""
    account, typed = registry.split(alice_id)
    if not isinstance(broker := account.broker, Paper):
        raise Refused(f"{account.id} is not a built-in paper account, so its holdings are its broker's to end")
    symbol = identify(typed).symbol
    call.confirm(f"Close all of {account.alice_id(symbol)} at {plain(price)}?")
    with account.exclusive():
        broker.write_off(symbol, price)
        reconcile(account, act=Act(call.caller.name, f"wrote off {symbol} at {plain(price)}", symbol))
    return WrittenOff(account=account.id, mode=account.mode, alice_id=account.alice_id(symbol), price=price)
