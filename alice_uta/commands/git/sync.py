from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter
from alice_uta.commands.git import git
from alice_uta.orders.syncing import reconcile
from alice_uta.views.base import AccountsResult, framing
from alice_uta.views.commits import LogLine
from gateway.api import ANYONE, WRITE, Unavailable


class Synced(AccountsResult):
    changed: bool
    commits: list[LogLine]


@git.command(effect=WRITE, caller=ANYONE, example="--account sim")
def sync(registry: AccountRegistry, account: AccountFilter = None) -> Synced:
    """Record fills, cancellations and whatever else the broker knows. It is safe to repeat.

    It opens no position. It cuts Alice's own exits down to what is held, and puts back those of a sale that failed.
    """
    survey = registry.survey(account, lambda one: reconcile(one, with_positions=True), patient=True)
    lines = [LogLine.of(entry) for _, entry in survey.answers if entry]
    result = Synced(changed=bool(lines), commits=lines, **framing(survey, lines))
    if survey.failures:
        raise Unavailable(
            f"not every account was synced: {'; '.join(survey.failures)}", "see: alice doctor", result=result
        )
    return result
