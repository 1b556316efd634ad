from typing import Annotated

from alice_uta import staging
from alice_uta.account import Account
from alice_uta.arguments import AccountFilter, WhichAccount
from alice_uta.commands.git import git
from alice_uta.core.commits import Entry, Operation
from alice_uta.core.instruments import Mode
from alice_uta.desk import Desk
from alice_uta.pending import still_pending, waiting
from alice_uta.proposing import commit_staged
from alice_uta.reconciliation import catch_up
from alice_uta.review import review, review_commit, situation_of
from alice_uta.views.base import DeskResult, framing
from alice_uta.views.commits import LogLine
from alice_uta.views.diffs import Diff, Proposal
from gateway.api import ANYONE, READ, WRITE, BadInput, Call, NotFound, Row, Text, about
from gateway.api.call import OWNER_NAME

MOST_PENDING_SHOWN = 200

_DROPPED = "No longer staged."


class StagedLine(Row):
    index: int
    account: str
    mode: Mode
    operation: str

    @classmethod
    def of(cls, account: Account, index: int, operation: Operation) -> "StagedLine":
        return cls(index=index + 1, account=account.id, mode=account.mode, operation=str(operation))


class Status(DeskResult):
    author: str
    head: Annotated[str | None, about("The newest entry in the log.")]
    staged: list[StagedLine]
    pending: list[LogLine]
    unknown: list[LogLine]
    halted: tuple[str, ...]


class Unstaged(DeskResult):
    unstaged: list[StagedLine]


@git.command(effect=READ)
def status(call: Call, desk: Desk, account: AccountFilter = None) -> Status:
    """Show what you have staged, every commit that waits for the owner, and anything that blocks trading."""
    staged: list[StagedLine] = []
    pending: list[Entry] = []
    unknown: list[Entry] = []
    halted: list[str] = []

    def look(one: Account) -> list[Entry]:
        catch_up(one)
        pending.extend(waiting(one))
        with one.ledger.reading() as book:
            staged.extend(StagedLine.of(one, *pair) for pair in enumerate(book.staged.get(call.author, ())))
            unknown.extend(book.having("unknown"))
            halted.extend([f"{one.id} (by {book.halt.by})"] if book.halt else [])
        return one.ledger.log(1)[0]

    survey = desk.survey(account, look)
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


@git.command(effect=READ, example="--hash 3fa9c1d2")
def diff(
    call: Call,
    desk: Desk,
    hash: Annotated[str | None, about("A pending commit; by default what you have staged.")] = None,
    account: WhichAccount = None,
) -> Diff:
    """Show cash, positions and weights before and after, at today's prices, with the guards' verdict.

    With nothing staged, it shows the newest pending commit.
    """
    if not hash and (holder := _staging_in(call, desk, account)):
        staged = holder.ledger.staged(call.author)
        return Diff.of(holder, review(holder, staged, situation_of(holder, staged), staged_by=call.author))
    holder, entry = desk.commit(hash) if hash else _newest_pending(call, desk, account)
    waiting(holder)
    entry = still_pending(holder, entry.hash)
    return Diff.of(holder, review_commit(holder, entry), entry)


@git.command(effect=WRITE, caller=ANYONE, example="--index 2")
def reset(
    call: Call,
    desk: Desk,
    index: Annotated[int | None, about("Only this operation, numbered from 1 as `git status` shows.", ge=1)] = None,
    account: AccountFilter = None,
) -> Unstaged:
    """Drop what you have staged. Commits and orders are not touched."""
    if index is None:
        survey = desk.survey(account, lambda one: staging.unstage(one, call.author))
        lines = [StagedLine.of(one, *pair) for one, dropped in survey.answers for pair in enumerate(dropped)]
        return Unstaged(unstaged=lines, note=_DROPPED if lines else "Nothing was staged.", **framing(survey, lines))
    holder = _staging_in(call, desk, account)
    if not holder or not (dropped := staging.unstage(holder, call.author, index - 1)):
        raise NotFound(f"no operation {index} is staged", "see: alice-uta git status")
    return Unstaged(unstaged=[StagedLine.of(holder, index - 1, dropped[0])], mode=holder.mode, note=_DROPPED)


@git.command(effect=WRITE, caller=ANYONE, example='--message "Breakout on volume; wrong below 115"')
def commit(
    call: Call,
    desk: Desk,
    message: Annotated[Text, about("Why. The owner decides on this, and the log keeps it.")],
    account: WhichAccount = None,
) -> Proposal:
    """Turn what you have staged on one account into a commit, which then waits for the owner."""
    holder = _staging_in(call, desk, account)
    if not holder:
        raise BadInput(f"{call.author} has nothing staged, so no commit was made", "stage with: alice-uta order place")
    return commit_staged(call, holder, message)


def _staging_in(call: Call, desk: Desk, account: str | None) -> Account | None:
    found = [one for one, staged in desk.survey(account, lambda one: one.ledger.staged(call.author)).answers if staged]
    if len(found) > 1:
        raise BadInput(f"operations are staged on {' and '.join(one.id for one in found)}", "add --account")
    return found[0] if found else None


def _newest_pending(call: Call, desk: Desk, account: str | None) -> tuple[Account, Entry]:
    found = [(one, entry) for one, entries in desk.survey(account, waiting).answers for entry in entries]
    found = [pair for pair in found if call.author == OWNER_NAME or pair[1].commit.author == call.author]
    if not found:
        raise NotFound("nothing is staged or pending", "stage with: alice-uta order place")
    return max(found, key=lambda pair: pair[1].commit.at)
