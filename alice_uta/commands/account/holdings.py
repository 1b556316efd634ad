from typing import Annotated

from alice_uta.account import Account
from alice_uta.arguments import AccountFilter, WhichAccount
from alice_uta.commands.account import account as group
from alice_uta.core.instruments import ZERO, Mode
from alice_uta.desk import Desk
from alice_uta.views.base import AccountResult, DeskListing, framing, riskiest
from alice_uta.views.holdings import BalanceView, PositionView
from gateway.api import DETAIL, READ, AliceError, Moment, Money, Row, about


class AccountLine(Row):
    id: str
    mode: Mode
    broker: str
    exchange: str | None
    status: str
    read_only: Annotated[bool, DETAIL]


class AccountList(DeskListing):
    accounts: list[AccountLine]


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


class Total(Row):
    mode: Mode
    currency: str
    cash: Money
    equity: Money
    complete: Annotated[bool, about("False where an account of this mode is missing, stale or has gaps.")]


class Portfolio(DeskListing):
    positions: list[PositionView]
    accounts: list[BalanceView]
    totals: Annotated[list[Total], about("Of several accounts. Modes and currencies are never added together.")]


@group.command(effect=READ)
def list_(desk: Desk) -> AccountList:
    """List the accounts, without contacting any broker."""
    rows = [
        AccountLine(
            id=one.id,
            mode=one.mode,
            broker=one.settings.broker,
            exchange=one.settings.exchange,
            status=_status(one),
            read_only=one.settings.read_only,
        )
        for one in desk.accounts()
    ]
    return AccountList(accounts=rows, mode=riskiest(row.mode for row in rows))


@group.command(effect=READ, example="--account sim")
def info(desk: Desk, account: WhichAccount = None) -> Info:
    """Show one account's cash, equity and buying power."""
    one = desk.sole_account(account)
    with one.ledger.reading() as book:
        working, halted = len(book.working), book.halt is not None
    holdings = one.holdings()
    gains = [position.unrealized_pnl for position in holdings.positions]
    counts = {"positions": len(gains), "working_orders": working, "halted": halted}
    unrealized = None if None in gains else sum(filter(None, gains))
    return Info.model_validate(
        {**dict(holdings), **counts, "account": one.id, "mode": one.mode, "unrealized_pnl": unrealized}
    )


@group.command(effect=READ, example="--account sim")
def portfolio(desk: Desk, account: AccountFilter = None) -> Portfolio:
    """List positions, and each account's balance. An account that fails is named, and hides no other.

    Beside the others it is shown as last seen, and marked stale.
    """
    asked, survey = desk.in_use(account), desk.survey(account, Account.holdings)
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


def _status(account: Account) -> str:
    try:
        with account.ledger.reading() as book:
            states = {"halted": bool(book.halt), "unknown outcome": bool(book.having("unknown"))}
    except AliceError:
        return "damaged"
    states |= {"locked": account.is_locked, "offline": account.is_down, "read-only": account.settings.read_only}
    return ", ".join(state for state, holds in states.items() if holds) or "ok"
