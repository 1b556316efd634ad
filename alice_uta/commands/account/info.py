from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import BaseCurrency, WhichAccount
from alice_uta.commands.account import account as group
from alice_uta.reports.valuing import Valuer
from alice_uta.views.base import AccountResult
from gateway.api import READ, Moment, Money, Row, about


class Balance(Row):
    currency: str
    cash: Money


class Info(AccountResult):
    currency: str
    cash: Money
    equity: Money
    buying_power: Money
    unrealized_pnl: Money | None
    positions: int
    working_orders: int
    halted: bool
    source: str
    as_of: Moment
    stale: bool
    gaps: tuple[str, ...]
    unvalued: tuple[str, ...]
    balances: Annotated[list[Balance], about("The cash in each currency.")]


@group.command(effect=READ, example="--account sim")
def info(
    registry: AccountRegistry, valuer: Valuer, account: WhichAccount = None, currency: BaseCurrency = None
) -> Info:
    """Show one account's cash, equity and buying power."""
    one = registry.sole_account(account)
    with one.ledger.reading() as recorded:
        working, halted = len(recorded.working), recorded.halt is not None
    own = one.holdings()
    holdings = valuer.converter(one, own.currency, currency).holdings(own)
    gains = [position.unrealized_pnl for position in holdings.positions]
    counts = {"positions": len(gains), "working_orders": working, "halted": halted}
    unrealized = None if None in gains else sum(filter(None, gains))
    balances = [Balance(currency=code, cash=cash) for code, cash in (own.balances or {own.currency: own.cash}).items()]
    return Info.model_validate(
        {
            **dict(holdings),
            **counts,
            "balances": balances,
            "account": one.id,
            "mode": one.mode,
            "unrealized_pnl": unrealized,
        }
    )
