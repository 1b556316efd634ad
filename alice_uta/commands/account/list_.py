from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.commands.account import account as group
from alice_uta.core.prices import Mode
from alice_uta.views.base import AccountsListing, riskiest
from gateway.api import DETAIL, READ, AliceError, Row


class AccountLine(Row):
    id: str
    mode: Mode
    broker: str
    exchange: str | None
    status: str
    read_only: Annotated[bool, DETAIL]


class AccountList(AccountsListing):
    accounts: list[AccountLine]


@group.command(effect=READ)
def list_(registry: AccountRegistry) -> AccountList:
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
        for one in registry.accounts()
    ]
    return AccountList(accounts=rows, mode=riskiest(row.mode for row in rows))


def _status(account: Account) -> str:
    try:
        with account.ledger.reading() as recorded:
            states = {"halted": bool(recorded.halt), "unknown outcome": bool(recorded.having("unknown"))}
    except AliceError:
        return "damaged"
    states |= {"locked": account.is_locked, "offline": account.is_down, "read-only": account.settings.read_only}
    return ", ".join(state for state, holds in states.items() if holds) or "ok"
