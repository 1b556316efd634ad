from typing import Annotated

from alice_workspace.commands import issue as group
from alice_workspace.commands.issue import (
    Agent,
    AtFlag,
    Body,
    BodyFile,
    Calendar,
    CommandFlag,
    Condition,
    CronFlag,
    EventFlag,
    EveryFlag,
    Grace,
    IssueId,
    Model,
    NewsFlag,
    Timeout,
    Timezone,
    Title,
    body_of,
    changed,
    given,
)
from alice_workspace.issues.board import Board
from alice_workspace.issues.issue import Assignee, Priority, Status
from alice_workspace.runs.overview import Overview
from alice_workspace.runs.views import IssueView
from alice_workspace.settings import Effort
from gateway.api import ANYONE, WRITE, BadInput, Call, Clock, about


@group.issue.command(effect=WRITE, caller=ANYONE, example="--id morning --status done")
def update(
    call: Call,
    board: Board,
    overview: Overview,
    clock: Clock,
    id: IssueId,
    title: Title | None = None,
    body: Body = None,
    body_file: BodyFile = None,
    status: Status | None = None,
    priority: Priority | None = None,
    assignee: Assignee | None = None,
    at: AtFlag = None,
    every: EveryFlag = None,
    cron: CronFlag = None,
    event: EventFlag = None,
    news: NewsFlag = None,
    timezone: Timezone = None,
    calendar: Calendar = None,
    if_: Condition = None,
    command: CommandFlag = None,
    grace: Grace = None,
    timeout: Timeout = None,
    agent: Agent = None,
    model: Model = None,
    effort: Effort | None = None,
    unset: Annotated[list[str], about("A field to remove, such as when, calendar or if.")] = [],
) -> IssueView:
    """Change fields of an issue. The rest of its file, comments and layout included, stays as it is."""
    changes, text = dict.fromkeys(unset) | given(locals()), body_of(call, body, body_file)
    if not changes and text is None:
        raise BadInput("nothing to change was given", "see: alice-workspace issue update --help")
    card = board.find_own(call, id)
    board.edit(card, lambda document: changed(document, changes, text, board, clock.now()))
    return overview.issue(call, card.key)
