from typing import Annotated

from alice_workspace.commands import issue as group
from alice_workspace.commands.issue import IssueId
from alice_workspace.issues.board import Board
from alice_workspace.runs.overview import Overview
from alice_workspace.runs.views import IssueView
from gateway.api import ANYONE, WRITE, Call, Clock, Text, about


@group.issue.command(effect=WRITE, caller=ANYONE, example='--id morning --text "Add the yield curve"')
def comment(
    call: Call,
    board: Board,
    overview: Overview,
    clock: Clock,
    id: IssueId,
    text: Annotated[Text, about("What to say.")],
) -> IssueView:
    """Add a dated comment to the end of an issue's file. Comments are no part of its prompt."""
    card = board.find_own(call, id)
    heading = f"{call.caller.name}, {clock.now():%Y-%m-%d %H:%M} UTC"
    board.edit(card, lambda document: document.with_comment(heading, text))
    return overview.issue(call, card.key, whole=True)
