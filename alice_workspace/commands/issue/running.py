from typing import Annotated

from alice_workspace.commands import issue as group
from alice_workspace.commands.issue import IssueId
from alice_workspace.issues.board import Board
from alice_workspace.scheduling.agenda import Agenda
from alice_workspace.scheduling.heartbeat import HEARTBEAT
from alice_workspace.scheduling.history import History
from alice_workspace.scheduling.overview import Overview
from alice_workspace.scheduling.views import IssueView, RunRow, RunView
from alice_workspace.spending import Spending, Usage
from gateway.api import ANYONE, EXECUTE, READ, WRITE, Call, Duration, Listing, NotFound, Page, about


class Runs(Listing):
    runs: list[RunRow]
    today: Annotated[Usage, about("What counts towards the daily caps: the issue's, or everything.")]


@group.issue.command(effect=EXECUTE, caller=ANYONE, example="--id morning")
def run(
    call: Call,
    board: Board,
    agenda: Agenda,
    overview: Overview,
    id: IssueId,
    wait: Annotated[Duration | None, about("By default, to its end for the owner and 8s for a workspace.")] = None,
) -> RunView:
    """Run an issue now, whatever its schedule and its `if` say. The daily caps apply."""
    return overview.run_now(call, agenda.job(board.find_own(call, id)), wait)


@group.issue.command(effect=READ, example="--id morning")
def runs(
    call: Call,
    board: Board,
    agenda: Agenda,
    history: History,
    overview: Overview,
    spending: Spending,
    page: Page,
    id: Annotated[IssueId | None, about(f"Only this issue's, or {HEARTBEAT}.")] = None,
) -> Runs:
    """List runs, newest first, with the occurrences that were missed or skipped."""
    card = agenda.heartbeat().card if id == HEARTBEAT else board.find(call, id) if id else None
    workspace = call.on_behalf_of.name if call.on_behalf_of else None
    found, total = history.newest(page, key=card.key if card else None, workspace=workspace)
    return Runs(
        runs=[overview.run_row(run) for run in found], total=total, today=spending.today(card.name if card else "")
    )


@group.issue.command(effect=READ, example="--run 12")
def log(
    call: Call, history: History, overview: Overview, run: Annotated[int, about("Its id.", ge=1, le=2**62)]
) -> RunView:
    """Show one run, with its whole reply and the end of its log."""
    if not (found := history.get(run)):
        raise NotFound(f"no run {run}", "see: alice-workspace issue runs")
    return overview.run(call, found, with_log=True)


@group.issue.command(effect=WRITE, caller=ANYONE, example="--id morning")
def resume(call: Call, board: Board, agenda: Agenda, overview: Overview, id: IssueId) -> IssueView:
    """Put an issue that was paused for its failures back on its schedule."""
    was_failing = overview.resume(agenda.job(board.find_own(call, id)))
    return overview.issue(call, id).but(note=None if was_failing else "It was not paused.")
