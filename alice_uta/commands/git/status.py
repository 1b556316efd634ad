from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter
from alice_uta.commands.git import StagedLine, git
from alice_uta.core.commits import LogEntry
from alice_uta.orders.pending import waiting
from alice_uta.reconcile.differences import catch_up
from alice_uta.views.base import AccountsResult, framing
from alice_uta.views.commits import LogLine
from gateway.api import READ, Call, about

MOST_PENDING_SHOWN = 200


class Status(AccountsResult):
    author: str
    head: Annotated[str | None, about("The newest entry in the log.")]
    staged: list[StagedLine]
    pending: list[LogLine]
    unknown: list[LogLine]
    halted: tuple[str, ...]


@git.command(effect=READ)
def status(call: Call, registry: AccountRegistry, account: AccountFilter = None) -> Status:
    """Show what you have staged, every commit that waits for the owner, and anything that blocks trading."""
    staged: list[StagedLine] = []
    pending: list[LogEntry] = []
    unknown: list[LogEntry] = []
    halted: list[str] = []

    def look(one: Account) -> list[LogEntry]:
        catch_up(one)
        pending.extend(waiting(one))
        with one.ledger.reading() as recorded:
            staged.extend(StagedLine.of(one, *pair) for pair in enumerate(recorded.staged.get(call.author, ())))
            unknown.extend(recorded.having("unknown"))
            halted.extend([f"{one.id} (by {recorded.halt.by})"] if recorded.halt else [])
        return one.ledger.log(1)[0]

    survey = registry.survey(account, look)
    head = max(
        (entry for _, newest in survey.answers for entry in newest), key=lambda entry: entry.commit.at, default=None
    )
    lines = [LogLine.of(entry) for entry in pending[-MOST_PENDING_SHOWN:]]
    note = None if staged or pending else "Nothing is staged, and nothing waits for the owner."
    if len(pending) > len(lines):
        note = f"{len(pending)} commits are pending; all: alice-uta git log --status pending"
    return Status(
        author=call.author,
        head=head and head.hash,
        staged=staged,
        pending=lines,
        unknown=[LogLine.of(entry) for entry in unknown],
        halted=tuple(halted),
        note=note,
        **framing(survey, [*staged, *lines]),
    )
