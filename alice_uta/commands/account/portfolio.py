from dataclasses import replace
from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry, Survey
from alice_uta.arguments import AccountFilter, BaseCurrency
from alice_uta.commands.account import account as group
from alice_uta.core.prices import ZERO, Mode
from alice_uta.reports.valuing import Valuer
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
    totals: Annotated[
        list[Total], about("Of several accounts, or in the chosen currency. Modes are never added together.")
    ]


@group.command(effect=READ, example="--account sim")
def portfolio(
    registry: AccountRegistry, valuer: Valuer, account: AccountFilter = None, currency: BaseCurrency = None
) -> Portfolio:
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
    if is_converted := valuer.is_chosen(currency):
        _, converted = valuer.in_one_currency(
            Survey(list(shown.items()), survey.failures), lambda held: held.currency, currency
        )
        shown, survey = (
            {one: by.holdings(held) for one, (held, by) in converted.answers},
            replace(survey, failures=converted.failures),
        )
    lacking = {one.mode for one in asked if one not in fresh or one not in shown}
    totals = (
        _totals([BalanceView.of(*pair) for pair in shown.items()], lacking) if len(asked) > 1 or is_converted else []
    )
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
