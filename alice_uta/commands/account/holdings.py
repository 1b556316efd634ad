from typing import Annotated

from alice_uta.account import Account
from alice_uta.arguments import AccountFilter, WhichAccount
from alice_uta.commands.account import account as group
from alice_uta.core.instruments import Mode
from alice_uta.desk import Desk
from alice_uta.views.base import AccountResult, DeskListing, framing, riskiest
from alice_uta.views.holdings import BalanceView, PositionView
from gateway.api import DETAIL, READ, AliceError, Moment, Money, Row
from gateway.storage.vault import Vault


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


class Portfolio(DeskListing):
    positions: list[PositionView]
    accounts: list[BalanceView]


@group.command(effect=READ)
def list_(desk: Desk, vault: Vault) -> AccountList:
    """List the accounts, without contacting any broker."""
    rows = [
        AccountLine(
            id=one.id,
            mode=one.mode,
            broker=one.settings.broker,
            exchange=one.settings.exchange,
            status=_status(one, vault),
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
    holdings = one.broker.holdings()
    gains = [position.unrealized_pnl for position in holdings.positions]
    counts = {"positions": len(gains), "working_orders": working, "halted": halted}
    unrealized = None if None in gains else sum(filter(None, gains))
    return Info.model_validate(
        {**dict(holdings), **counts, "account": one.id, "mode": one.mode, "unrealized_pnl": unrealized}
    )


@group.command(effect=READ, example="--account sim")
def portfolio(desk: Desk, account: AccountFilter = None) -> Portfolio:
    """List positions, and each account's balance. An account that fails is named, and hides no other."""
    survey = desk.survey(account, lambda one: one.broker.holdings())
    rows = [PositionView.of(one, held, position) for one, held in survey.answers for position in held.positions]
    return Portfolio(
        positions=rows, accounts=[BalanceView.of(*answer) for answer in survey.answers], **framing(survey, rows)
    )


def _status(account: Account, vault: Vault) -> str:
    try:
        with account.ledger.reading() as book:
            states = {"halted": bool(book.halt), "unknown outcome": bool(book.having("unknown"))}
    except AliceError:
        return "damaged"
    states |= {"locked": vault.is_locked and vault.has_sealed(account.id), "read-only": account.settings.read_only}
    return ", ".join(state for state, holds in states.items() if holds) or "ok"
