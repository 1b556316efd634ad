from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter
from alice_uta.commands.account import account as group
from alice_uta.core.instruments import ZERO, Mode
from alice_uta.views.base import AccountsListing, framing
from alice_uta.views.holdings import BalanceView, PositionView
from gateway.api import READ, Money, Row, about


class Total(Row):
    mode: Mode
    currency: str
    cash: Money
    equity: Money
    complete: Annotated[bool, about("False where an account of this mode is missing, stale or has gaps.")]


class Portfolio(AccountsListing):
    positions: list[PositionView]
    accounts: list[BalanceView]
    totals: Annotated[list[Total], about("Of several accounts. Modes and currencies are never added together.")]


@group.command(effect=READ, example="--account sim")
def portfolio(registry: AccountRegistry, account: AccountFilter = None) -> Portfolio:
    """List positions, and each account's balance. An account that fails is named, and hides no other.

    Beside the others it is shown as last seen, and marked stale.
    """
    asked, survey = registry.in_use(account), registry.survey(account, Account.holdings)
    fresh, shown = dict(survey.answers), {}
    for one in asked:
        if one in fresh:
            shown[one] = fresh[one]
        elif one.last_holdings and not one.is_locked:
            shown[one] = one.last_holdings.but(stale=True)
    rows = [PositionView.of(one, held, position) for one, held in shown.items() for position in held.positions]
    balances = [BalanceView.of(*pair) for pair in shown.items()]
    totals = _totals(balances, {one.mode for one in asked if one not in fresh}) if len(asked) > 1 else []
    return Portfolio(positions=rows, accounts=balances, totals=totals, **framing(survey, [*rows, *balances]))


def _totals(balances: list[BalanceView], lacking: set[Mode]) -> list[Total]:
    groups: dict[tuple[Mode, str], list[BalanceView]] = {}
    for balance in balances:
        groups.setdefault((balance.mode, balance.currency), []).append(balance)
    return [
        Total(
            mode=mode,
            currency=currency,
            cash=sum((each.cash for each in group), ZERO),
            equity=sum((each.equity for each in group), ZERO),
            complete=mode not in lacking and not any(each.stale or each.gaps for each in group),
        )
        for (mode, currency), group in groups.items()
    ]
