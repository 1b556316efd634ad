import re
from datetime import datetime
from itertools import count
from typing import Annotated, Any

from alice_workspace.commands import issue as group
from alice_workspace.commands.issue import IssueId
from alice_workspace.issues.board import Board
from alice_workspace.issues.document import MAX_FILE_BYTES, Document, Fields
from alice_workspace.issues.issue import KINDS, Assignee, At, Issue, Priority, Status
from alice_workspace.scheduling.agenda import too_late
from alice_workspace.scheduling.overview import Overview
from alice_workspace.scheduling.views import IssueView
from alice_workspace.settings import Effort
from gateway.api import ANYONE, WRITE, BadInput, Call, Clock, Text, about, form

Title = Annotated[str, about("One line.")]
Body = Annotated[str | None, about("The prompt of each run, in Markdown.")]
BodyFile = Annotated[str | None, about("A file with the body.")]
AtFlag = Annotated[str | None, about('Run once, at a time such as "2027-03-01 09:30".')]
EveryFlag = Annotated[str | None, about("Run at this interval, such as 1h30m.")]
CronFlag = Annotated[str | None, about('Run by five cron fields, such as "30 9 * * 1-5".')]
EventFlag = Annotated[str | None, about("Run on this event, such as order.filled.")]
NewsFlag = Annotated[str | None, about("Run on news that matches this regular expression.")]
Timezone = Annotated[str | None, about("For --cron and --at: an IANA name. By default, this machine's.")]
Calendar = Annotated[str | None, about("Skip the days on which this exchange is shut, such as XNYS.")]
Condition = Annotated[str | None, about("An `analysis quant` condition. A run starts when it turns true.")]
CommandFlag = Annotated[str | None, about("One Alice command, run with no model in place of the body.")]
Grace = Annotated[str | None, about("How late a missed run may still start; 1h by default.")]
Timeout = Annotated[str | None, about("How long a run may take.")]
Agent = Annotated[str | None, about("By default, the setting agents.default.")]
Model = Annotated[str | None, about("By default, the agent's own.")]

_WHEN_DETAILS = ("timezone", "calendar")
_FIELDS = [field.alias or name for name, field in Issue.model_fields.items()]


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
    document = _changed(Document(), _given(locals()), _body(call, body, body_file), board, clock.now())
    workspace = call.workspace
    taken = {card.id for card in board.cards(workspace) if card.workspace.id == workspace.id}
    name = id.removesuffix(".md") if id else _name_for(title, taken)
    board.add(workspace, name, document)
    return overview.issue(call, f"{workspace.id}/{name}")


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
    changes, text = dict.fromkeys(unset) | _given(locals()), _body(call, body, body_file)
    if not changes and text is None:
        raise BadInput("nothing to change was given", "see: alice-workspace issue update --help")
    card = board.find_own(call, id)
    board.edit(card, lambda document: _changed(document, changes, text, board, clock.now()))
    return overview.issue(call, card.key)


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


def _given(flags: dict[str, Any]) -> Fields:
    named = {name.rstrip("_"): value for name, value in flags.items() if value is not None}
    return {name: named[name].strip() for name in (*_FIELDS, *KINDS, *_WHEN_DETAILS) if name in named}


def _body(call: Call, body: str | None, path: str | None) -> str | None:
    if path is None:
        return body
    if body is not None:
        raise BadInput("give --body or --body-file, not both")
    try:
        return call.read_file(path, MAX_FILE_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8", "save it as UTF-8") from None


def _changed(document: Document, flags: Fields, body: str | None, board: Board, now: datetime) -> Document:
    fields, kinds = document.fields(), [kind for kind in KINDS if flags.get(kind) is not None]
    if len(kinds) > 1:
        raise BadInput(f"give one of --{' and --'.join(kinds)}, not both")
    changes = {name: value for name, value in flags.items() if name not in (*kinds, *_WHEN_DETAILS)}
    if wrong := next((name for name in changes if name not in (*_FIELDS, *fields)), None):
        raise BadInput(f'--unset "{wrong}" is no field', f"the fields are {', '.join([*_FIELDS, *_WHEN_DETAILS])}")
    if kinds or flags.keys() & _WHEN_DETAILS:
        changes["when"] = _when(fields.get("when"), flags, *kinds)
    document = document.with_fields(dict(sorted(changes.items(), key=lambda item: [*_FIELDS, item[0]].index(item[0]))))
    issue = board.vet(document)
    if "at" in kinds and isinstance(issue.when, At) and issue.when.moment < now - issue.grace:
        raise BadInput(too_late(issue.when), "give a later time")
    return document if body is None else document.with_body(body)


def _when(old: object, flags: Fields, kind: str | None = None) -> Fields:
    """A new kind keeps the zone and the calendar, where it can have them."""
    when = dict(old) if isinstance(old, dict) else {}
    if kind:
        model, field = KINDS[kind]
        kept = {name: when[name] for name in _WHEN_DETAILS if name in when and name in model.model_fields}
        when = {"kind": kind, field: flags[kind], **kept}
    elif not when:
        raise BadInput("a time zone or a calendar needs a schedule", "add --cron, --every or --at")
    when |= {name: flags[name] for name in _WHEN_DETAILS if name in flags}
    return {name: value for name, value in when.items() if value is not None}


def _name_for(title: str, taken: set[str]) -> str:
    stem = "-".join(re.findall(r"[^\W_]+", title.lower()))[:50].rstrip("-") or "issue"
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in taken)
