import re
from itertools import count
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
from alice_workspace.issues.document import Document
from alice_workspace.issues.issue import Assignee, Priority, Status
from alice_workspace.runs.overview import Overview
from alice_workspace.runs.views import IssueView
from alice_workspace.settings import Effort
from gateway.api import ANYONE, WRITE, Call, Clock, about, form


@group.issue.command(
    effect=WRITE,
    caller=ANYONE,
    example='--title "Morning brief" --cron "0 9 * * 1-5" --timezone America/New_York --calendar XNYS '
    '--body "Write notes/morning.md and push it to the inbox."',
)
def create(
    call: Call,
    board: Board,
    overview: Overview,
    clock: Clock,
    title: Title,
    id: Annotated[
        str | None,
        about(
            "By default, made from the title.",
            pattern=form(r"^[^\W_][\w.-]{0,59}$", "up to 60 letters, digits, dots, - and _"),
        ),
    ] = None,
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
) -> IssueView:
    """Write a new issue file in this workspace."""
    document = changed(Document(), given(locals()), body_of(call, body, body_file), board, clock.now())
    workspace = call.workspace
    taken = {card.id for card in board.cards(workspace) if card.workspace.id == workspace.id}
    name = id.removesuffix(".md") if id else _name_for(title, taken)
    board.add(workspace, name, document)
    return overview.issue(call, f"{workspace.id}/{name}")


def _name_for(title: str, taken: set[str]) -> str:
    stem = "-".join(re.findall(r"[^\W_]+", title.lower()))[:50].rstrip("-") or "issue"
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in taken)
