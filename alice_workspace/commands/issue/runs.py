from typing import Annotated

from alice_workspace.commands import issue as group
from alice_workspace.commands.issue import IssueId
from alice_workspace.issues.board import Board
from alice_workspace.runs.agenda import Agenda
from alice_workspace.runs.heartbeat import HEARTBEAT
from alice_workspace.runs.overview import Overview
from alice_workspace.runs.run_log import RunLog
from alice_workspace.runs.views import RunRow
from alice_workspace.spending import Spending, Usage
from gateway.api import READ, Call, Listing, Page, about


class Runs(Listing):
    runs: list[RunRow]
    today: Annotated[Usage, about("What counts towards the daily caps: the issue's, or everything.")]


@group.issue.command(effect=READ, example="--id morning")
def runs(
    call: Call,
    board: Board,
    agenda: Agenda,
    history: RunLog,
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
