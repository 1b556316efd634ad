from alice_workspace.commands import issue as group
from alice_workspace.commands.issue import IssueId
from alice_workspace.issues.board import Board
from alice_workspace.runs.agenda import Agenda
from alice_workspace.runs.overview import Overview
from alice_workspace.runs.views import IssueView
from gateway.api import ANYONE, WRITE, Call


@group.issue.command(effect=WRITE, caller=ANYONE, example="--id morning")
def resume(call: Call, board: Board, agenda: Agenda, overview: Overview, id: IssueId) -> IssueView:
    """Put an issue that was paused for its failures back on its schedule."""
    was_failing = overview.resume(agenda.job(board.find_own(call, id)))
    return overview.issue(call, id).but(note=None if was_failing else "It was not paused.")
