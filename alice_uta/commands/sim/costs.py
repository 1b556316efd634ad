from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountName
from alice_uta.commands.sim import sim
from alice_uta.settings import Costs
from alice_uta.views.base import AccountResult
from gateway.api import (
    OWNER,
    WRITE,
    Call,
    Number,
    Refused,
    Typed,
    about,
)
from gateway.storage.vault import Vault


class CostsView(AccountResult):
    fee: Number
    fee_percent: Number
    slippage_percent: Number
    volume_percent: Number | None


@sim.command(effect=WRITE, caller=OWNER, example="--account sim --fee 1 --slippage-percent 0.05")
def costs(
    call: Call,
    registry: AccountRegistry,
    vault: Vault,
    account: AccountName,
    fee: Annotated[Typed | None, about("For each order that fills.")] = None,
    fee_percent: Annotated[Typed | None, about("Of the value of each fill.")] = None,
    slippage_percent: Annotated[Typed | None, about("Against each order that takes the market's price.")] = None,
    volume_percent: Annotated[Typed | None, about("The most of a bar's volume that can fill.")] = None,
) -> CostsView:
    """Set a simulated account's fees, slippage and share of volume, or with no flag show them."""
    holder = registry.account(account)
    if holder.broker.is_outside:
        raise Refused(f"{holder.id} is at an outside broker, which sets its own costs")
    given = dict(zip(Costs.model_fields, (fee, fee_percent, slippage_percent, volume_percent), strict=True))
    if changes := {name: value for name, value in given.items() if value is not None}:
        registry.configure(holder.id, lambda was: was and was.but(costs=was.costs.but(**changes)), vault.prove(call))
    return CostsView(account=holder.id, mode=holder.mode, **dict(holder.settings.costs))
