from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter
from alice_uta.commands.account import account as group
from alice_uta.core.prices import Mode
from alice_uta.reports.snapshots import Snapshots
from alice_uta.views.base import AccountsResult, framing
from gateway.api import (
    ANYONE,
    WRITE,
    Moment,
    Money,
    Row,
    Unavailable,
)


class Taken(Row):
    account: str
    mode: Mode
    at: Moment
    currency: str
    cash: Money | None
    equity: Money
    positions: int


class TakenAll(AccountsResult):
    snapshots: list[Taken]


@group.command(effect=WRITE, caller=ANYONE, example="--account sim")
def snapshot(registry: AccountRegistry, snapshots: Snapshots, account: AccountFilter = None) -> TakenAll:
    """Record each account's equity and positions now. One that fails is tried once more, and stores no guess."""
    snapshots.take_owed(registry.account(account) if account else None, retry=False)
    survey = snapshots.take(registry.in_use(account), "manual")
    rows = [
        Taken.model_validate({**dict(taken), "account": one.id, "mode": one.mode, "positions": len(taken.positions)})
        for one, taken in survey.answers
    ]
    result = TakenAll(snapshots=rows, **framing(survey, rows))
    if survey.failures:
        message = f"not every account has a snapshot: {'; '.join(survey.failures)}"
        raise Unavailable(message, "see: alice doctor", result=result if rows else None)
    return result
