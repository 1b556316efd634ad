"""An account's guards."""

from typing import Annotated, Self

from alice_uta.accounts.account import Account
from alice_uta.core.guard_types import guard_named
from alice_uta.core.prices import Mode
from gateway.api import DETAIL, Row


class RuleView(Row):
    account: str
    mode: Annotated[Mode, DETAIL]
    type: str
    value: str
    symbol: str | None
    meaning: str

    @classmethod
    def all_of(cls, account: Account) -> list[Self]:
        return [
            cls(
                account=account.id,
                mode=account.mode,
                **dict(rule),
                meaning=guard.summary
                if (guard := guard_named(rule.type))
                else "Not installed, so it refuses all new risk.",
            )
            for rule in account.settings.guards
        ]
