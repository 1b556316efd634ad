from typing import Annotated

from alice_uta import reconciliation
from alice_uta.account import Account
from alice_uta.arguments import AccountFilter, AuthorFilter, Hash, SymbolFilter, narrowed
from alice_uta.commands.git import git
from alice_uta.core.commits import CommitStatus, Entry
from alice_uta.desk import Desk
from alice_uta.pending import waiting
from alice_uta.syncing import reconcile
from alice_uta.views.base import DeskListing, DeskResult, framing, newest_first
from alice_uta.views.commits import CommitView, LogLine
from gateway.api import ANYONE, READ, WRITE, Page, Unavailable, about


class Log(DeskListing):
    commits: list[LogLine]


class Synced(DeskResult):
    changed: bool
    commits: list[LogLine]


@git.command(effect=READ, example="--symbol AAPL --limit 10")
def log(
    desk: Desk,
    page: Page,
    account: AccountFilter = None,
    symbol: SymbolFilter = None,
    author: AuthorFilter = None,
    status: Annotated[CommitStatus | None, about("Only commits in this state.")] = None,
) -> Log:
    """List commits and syncs, newest first, with the reason for each rejection."""
    account, symbol = narrowed(desk, account, symbol)

    def newest(one: Account) -> tuple[list[Entry], int]:
        _bring_up_to_date(one)
        return one.ledger.log(page.end, symbol, author, status)

    survey = desk.survey(account, newest)
    found, total = newest_first(survey, lambda entry: entry.commit.at, page)
    lines = [LogLine.of(entry) for _, entry in found]
    return Log(commits=lines, total=total, **framing(survey, lines))


@git.command(effect=READ, example="--hash 3fa9c1d2")
def show(desk: Desk, hash: Hash) -> CommitView:
    """Show one commit, what became of each operation, and the account just after its push."""
    account, entry = desk.commit(hash)
    if entry.status in ("pending", "pushing", "unknown"):
        _bring_up_to_date(account)
        entry = account.ledger.entry(entry.hash) or entry
    return CommitView.of(account, entry)


@git.command(effect=WRITE, caller=ANYONE, example="--account sim")
def sync(desk: Desk, account: AccountFilter = None) -> Synced:
    """Record fills, cancellations and whatever else the broker knows. It is safe to repeat.

    It opens no position. It cuts Alice's own exits down to what is held, and puts back those of a sale that failed.
    """
    survey = desk.survey(account, lambda one: reconcile(one, with_positions=True), patient=True)
    lines = [LogLine.of(entry) for _, entry in survey.answers if entry]
    result = Synced(changed=bool(lines), commits=lines, **framing(survey, lines))
    if survey.failures:
        raise Unavailable(
            f"not every account was synced: {'; '.join(survey.failures)}", "see: alice doctor", result=result
        )
    return result


def _bring_up_to_date(account: Account) -> None:
    reconciliation.catch_up(account)
    waiting(account)
