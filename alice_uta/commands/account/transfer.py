from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountName
from alice_uta.brokers.sim.base import Simulated
from alice_uta.commands.account import account as group
from alice_uta.orders.syncing import reconcile
from alice_uta.reconcile.differences import Act
from alice_uta.reports.snapshots import Snapshots
from alice_uta.views.base import AccountResult
from gateway.api import WRITE, BadInput, Call, Money, Number, Refused, Typed, about, plain
from gateway.api.since import Day
from traderhub.market.money import Amount, Currency


class Transferred(AccountResult):
    amount: Number
    currency: str
    cash: Annotated[Money, about("What the account now holds in that currency.")]


@group.command(effect=WRITE, example="--account sim --amount 5000")
def transfer(
    call: Call,
    registry: AccountRegistry,
    snapshots: Snapshots,
    account: AccountName,
    amount: Annotated[Typed, about("Negative to take cash out.", ge=-(10**12), le=10**12)],
    currency: Annotated[Currency | None, about("The account's by default.")] = None,
    on: Annotated[Day | None, about("An earlier day, if no equity has been recorded since.")] = None,
) -> Transferred:
    """Pay cash into a sim or paper account, or take it out. It counts as no gain or loss."""
    one = registry.account(account)
    if not isinstance(broker := one.broker, Simulated):
        raise Refused(f"{one.id} is at an outside broker, so its cash is moved there")
    if not amount:
        raise BadInput("--amount is 0, which moves nothing")
    money, today = Amount(amount, currency or broker.currency), one.today()
    with one.exclusive():
        snapshots.take_owed(one, retry=False)
        if on and on > today:
            raise BadInput(f"{on} is after the account's today, {today}", "leave out --on")
        if on and on < today and (last := snapshots.log(one).latest) and one.day_of(last.at) >= on:
            raise BadInput(
                f"equity was recorded on {one.day_of(last.at)} without it, so returns would be wrong", "leave out --on"
            )
        if not (earlier := on if on != today else None):
            snapshots.take([one], "manual", retry=False)  # so that the curve has the account as it was
        broker.transfer(money, earlier)
        reconcile(
            one,
            act=Act(
                call.caller.name, f"{'paid in' if amount > 0 else 'took out'} {plain(abs(amount))} {money.currency}"
            ),
        )
        snapshots.take([one], "manual", retry=False)
    held = one.holdings()
    cash = held.balances.get(money.currency, held.cash)
    return Transferred(account=one.id, mode=one.mode, amount=amount, currency=money.currency, cash=cash)
