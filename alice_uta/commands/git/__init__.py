from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.core.commits import Operation
from alice_uta.core.prices import Mode
from alice_uta.orders.pending import waiting
from alice_uta.reconcile import differences
from gateway.api import FOLLOWS, BadInput, Call, Group, Row

git = Group("Stage, commit and push trades, and read their history.", time=FOLLOWS)


def bring_up_to_date(account: Account) -> None:
    differences.catch_up(account)
    waiting(account)


class StagedLine(Row):
    index: int
    account: str
    mode: Mode
    operation: str

    @classmethod
    def of(cls, account: Account, index: int, operation: Operation) -> "StagedLine":
        return cls(index=index + 1, account=account.id, mode=account.mode, operation=str(operation))


def staging_in(call: Call, registry: AccountRegistry, account: str | None) -> Account | None:
    found = [
        one for one, staged in registry.survey(account, lambda one: one.ledger.staged(call.author)).answers if staged
    ]
    if len(found) > 1:
        raise BadInput(f"operations are staged on {' and '.join(one.id for one in found)}", "add --account")
    return found[0] if found else None
