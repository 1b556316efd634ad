from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter
from alice_uta.core.prices import Mode
from alice_uta.views.base import AccountsResult, framing
from gateway.api import FOLLOWS, READ, Group, Moment, Row

market = Group("The hours of an account's market.", time=FOLLOWS)


class ClockLine(Row):
    account: str
    mode: Mode
    now: Moment
    is_open: bool
    next_open: Moment | None
    next_close: Moment | None


class Clocks(AccountsResult):
    clocks: list[ClockLine]


@market.command(effect=READ, example="--account sim")
def clock(registry: AccountRegistry, account: AccountFilter = None) -> Clocks:
    """Show each account's time, and whether its market is open."""
    survey = registry.survey(account, lambda one: one.broker.clock(), unused_too=True)
    rows = [ClockLine(account=one.id, mode=one.mode, **dict(found)) for one, found in survey.answers]
    return Clocks(clocks=rows, **framing(survey, rows))
