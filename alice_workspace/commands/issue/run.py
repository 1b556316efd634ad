from typing import Annotated

from alice_workspace.commands import issue as group
from alice_workspace.commands.issue import IssueId
from alice_workspace.issues.board import Board
from alice_workspace.runs.agenda import Agenda
from alice_workspace.runs.overview import Overview
from alice_workspace.runs.views import RunView
from gateway.api import ANYONE, EXECUTE, Call, Duration, about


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
