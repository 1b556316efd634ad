from typing import Annotated

from pydantic import AwareDatetime

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter, BaseCurrency
from alice_uta.commands.account import account as group
from alice_uta.reports.snapshots import Snapshots
from alice_uta.views.today import Today, summarise
from gateway.api import READ, about


@group.command(effect=READ, example="--account sim")
def today(
    registry: AccountRegistry,
    snapshots: Snapshots,
    account: AccountFilter = None,
    cursor: Annotated[str, about("An earlier result's, to list the fills since then in place of today's.")] = "",
    fills_since: Annotated[
        AwareDatetime | None, about("Or since this time, where the cursor lacks an account. A past replay lists all.")
    ] = None,
    currency: BaseCurrency = None,
) -> Today:
    """Show equity, the day's P&L, new fills, commits that wait for approval, and limits that are nearly reached."""
    return summarise(registry.in_use(account), snapshots, cursor, fills_since, currency)
