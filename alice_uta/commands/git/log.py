from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter, AuthorFilter, SymbolFilter, narrowed
from alice_uta.commands.git import bring_up_to_date, git
from alice_uta.core.commits import CommitStatus, LogEntry
from alice_uta.views.base import AccountsListing, framing, newest_first
from alice_uta.views.commits import LogLine
from gateway.api import READ, Page, about


class Log(AccountsListing):
    commits: list[LogLine]


@git.command(effect=READ, example="--symbol AAPL --limit 10")
def log(
    registry: AccountRegistry,
    page: Page,
    account: AccountFilter = None,
    symbol: SymbolFilter = None,
    author: AuthorFilter = None,
    status: Annotated[CommitStatus | None, about("Only commits in this state.")] = None,
) -> Log:
    """List commits and syncs, newest first, with the reason for each rejection."""
    account, symbol = narrowed(registry, account, symbol)

    def newest(one: Account) -> tuple[list[LogEntry], int]:
        bring_up_to_date(one)
        return one.ledger.log(page.end, symbol, author, status)

    survey = registry.survey(account, newest)
    found, total = newest_first(survey, lambda entry: entry.commit.at, page)
    lines = [LogLine.of(entry) for _, entry in found]
    return Log(commits=lines, total=total, **framing(survey, lines))
