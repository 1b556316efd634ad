from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.brokers.sim.broker import Simulator
from alice_uta.orders.syncing import reconcile
from alice_uta.reconcile.differences import Act
from alice_uta.views.base import AccountResult
from gateway.api import (
    FOLLOWS,
    Call,
    Group,
    Moment,
    Number,
    Refused,
    about,
)
from gateway.api.workspaces import Workspaces

sim = Group("Drive a simulated account: its prices, its clock and its costs.", time=FOLLOWS)


class Moved(AccountResult):
    alice_id: str | None = None
    price: Number | None = None
    now: Moment
    bars: int | None = None
    synced: Annotated[str | None, about("What this did to orders and positions.")] = None


def controlled(call: Call, account: Account) -> Simulator:
    """A replay that a workspace lives in is driven only by that workspace and the owner."""
    if not (simulator := account.simulator):
        message = f"{account.id} is a {account.mode} account, whose prices and clock are the market's"
        raise Refused(message, "use a sim account")
    if (caller := call.caller.workspace) and caller.replay != account.id:
        for resident in (each for each in account.venue.services.get(Workspaces).all() if each.replay == account.id):
            raise Refused(f"{resident.name} lives in {account.id}, so only it and the owner drive it", code="not-yours")
    return simulator


def named(call: Call, registry: AccountRegistry, alice_id: str) -> tuple[Account, Simulator, str]:
    account, typed = registry.split(alice_id)
    simulator = controlled(call, account)
    return account, simulator, simulator.spelling(typed)


def moved(account: Account, act: Act, **facts: object) -> Moved:
    entry = reconcile(account, act=act)
    synced = entry and entry.commit.message.partition("; ")[2]
    return Moved.model_validate(
        {"account": account.id, "mode": account.mode, "now": account.now(), "synced": synced or None, **facts}
    )
