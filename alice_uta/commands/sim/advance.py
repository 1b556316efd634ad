from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountName
from alice_uta.commands.sim import Moved, controlled, moved, sim
from alice_uta.core.holdings import Holdings
from alice_uta.reconcile.differences import Act
from alice_uta.reports.snapshots import Snapshots
from gateway.api import (
    ANYONE,
    WRITE,
    Call,
    about,
)
from gateway.api.since import Day


@sim.command(effect=WRITE, caller=ANYONE, example="--account replay --to 2020-03-16")
def advance(
    call: Call,
    registry: AccountRegistry,
    snapshots: Snapshots,
    account: AccountName,
    to: Annotated[Day, about("Play up to this day's close.")],
) -> Moved:
    """Move an account's clock forwards, filling its orders against each bar on the way."""
    holder = registry.account(account)
    call.channel.progress(f"playing up to {to}")
    with holder.exclusive():
        simulator, closes = controlled(call, holder), list[Holdings]()
        snapshots.take_owed(holder, retry=False)
        bars = simulator.advance(to, closes)
        holder.follow_zone()
        snapshots.keep_replay(holder, closes)
        return moved(holder, Act(call.caller.name, f"moved the clock to {to}"), bars=bars)
