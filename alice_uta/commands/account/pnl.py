from decimal import Decimal
from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter, AuthorFilter, BaseCurrency, Since, SymbolFilter, Until, narrowed, span_of
from alice_uta.commands.account import account as group
from alice_uta.core.prices import Mode
from alice_uta.reports.marking import Standing
from alice_uta.reports.pnl import By, Earnings, Statement
from alice_uta.reports.snapshots import Snapshots
from alice_uta.reports.valuing import Valuer
from alice_uta.views.base import AccountsListing, riskiest
from gateway.api import DETAIL, READ, Money, Page, Row, about

OneMode = Annotated[Money | None, DETAIL, about("Null where several modes are shown; see `totals`.")]


class PnlLine(Row):
    symbol: str | None = None
    workspace: str | None = None
    account: str | None = None
    period: str | None = None
    mode: Mode
    realized: Annotated[Money, about("On closed lots, first in, first out, before fees.")]
    income: Annotated[Money, about("Dividends and interest.")]
    fees: Money
    booked: Annotated[Money, about("Realized plus income, less fees.")]
    unrealized: Annotated[Money | None, about("On the lots that are open now, since they were opened.")]
    currency_gain: Annotated[
        Money | None, about("What exchange rates did to cash, and to the account in the report's currency.")
    ] = None
    net: Annotated[Money | None, about("Booked, unrealized and currency gain. Null for a part of the history.")]


class Pnl(AccountsListing):
    currency: str
    realized: OneMode = None
    unrealized: OneMode = None
    fees: OneMode = None
    income: OneMode = None
    currency_gain: OneMode = None
    net: OneMode = None
    rows: list[PnlLine]
    totals: list[PnlLine]


@group.command(effect=READ, example="--account sim --by month --since 2026-01-01")
def pnl(
    registry: AccountRegistry,
    snapshots: Snapshots,
    valuer: Valuer,
    page: Page,
    account: AccountFilter = None,
    by: Annotated[By, about("What each row is.")] = "symbol",
    since: Since = None,
    until: Until = None,
    symbol: SymbolFilter = None,
    author: AuthorFilter = None,
    currency: BaseCurrency = None,
) -> Pnl:
    """Show realized and unrealized P&L, fees and income. Sim, paper and live money each have their own total.

    A gain belongs to the workspace that opened the lot, and a fee to the one whose order paid it.
    """
    account, symbol = narrowed(registry, account, symbol)
    span = span_of(registry, account, since, until)
    statement = Statement(span, by, symbol, author)
    standings = registry.survey(account, lambda one: Standing.of(one, snapshots))
    base, survey = valuer.in_one_currency(standings, lambda standing: standing.currency, currency)
    for _, (standing, converter) in survey.answers:
        statement.add(standing, converter, snapshots)

    def line(mode: Mode, earnings: Earnings, *, has_lots: bool, **heading: str) -> PnlLine:
        unrealized = earnings.unrealized.value if has_lots and not until else None
        net = earnings.booked + unrealized + earnings.currency_gain if unrealized is not None and span.is_all else None
        amounts = {name: getattr(earnings, name) for name in ("realized", "income", "fees", "booked")}
        return PnlLine.model_validate(
            {
                **heading,
                **amounts,
                "mode": mode,
                "currency_gain": earnings.currency_gain or None,
                "unrealized": unrealized,
                "net": net,
            }
        )

    def rank(row: tuple[tuple[Mode, str], Earnings]) -> tuple[Mode, str | Decimal]:
        (mode, heading), earnings = row
        return mode, heading if statement.grain else abs(earnings.booked + (earnings.unrealized.value or 0))

    column = "period" if statement.grain else by
    rows = [
        line(mode, earnings, has_lots=not statement.grain, **{column: heading})
        for (mode, heading), earnings in page.of(sorted(statement.rows.items(), key=rank, reverse=True))
    ]
    totals = [line(mode, earnings, has_lots=True) for mode, earnings in statement.totals.items()]
    headline = ("realized", "unrealized", "fees", "income", "net") if len(totals) == 1 else ()
    return Pnl(
        mode=riskiest(statement.totals),
        incomplete=(*survey.failures, *(gap for _, (_, converter) in survey.answers for gap in converter.gaps)),
        currency=base,
        currency_gain=next(iter(statement.totals.values())).currency_gain if headline else None,
        rows=rows,
        totals=totals,
        total=len(statement.rows),
        note=None if span.is_all else "For what equity gained in those days, see: alice-uta account performance",
        **{name: getattr(totals[0], name) for name in headline},
    )
