from datetime import datetime
from typing import Annotated, Any

from alice_workspace.issues.board import Board
from alice_workspace.issues.document import Document, Fields
from alice_workspace.issues.issue import KINDS, At, Issue
from alice_workspace.runs.agenda import too_late
from alice_workspace.workspaces.folder import MAX_ISSUE_BYTES
from gateway.api import BadInput, Call, Group, about
from gateway.formats.text import decoded

issue = Group("Work items in .alice/issues, which can run themselves on a schedule.", default="list")

IssueId = Annotated[str, about('The name of its file, or "workspace/name".', min_length=1, max_length=400)]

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
WHEN_DETAILS = ("timezone", "calendar")
FIELDS = [field.alias or name for name, field in Issue.model_fields.items()]


def given(flags: dict[str, Any]) -> Fields:
    named = {name.rstrip("_"): value for name, value in flags.items() if value is not None}
    return {name: named[name].strip() for name in (*FIELDS, *KINDS, *WHEN_DETAILS) if name in named}


def body_of(call: Call, body: str | None, path: str | None) -> str | None:
    if path is None:
        return body
    if body is not None:
        raise BadInput("give --body or --body-file, not both")
    return decoded(call.read_file(path, MAX_ISSUE_BYTES))


def changed(document: Document, flags: Fields, body: str | None, board: Board, now: datetime) -> Document:
    fields, kinds = document.fields(), [kind for kind in KINDS if flags.get(kind) is not None]
    if len(kinds) > 1:
        raise BadInput(f"give one of --{' and --'.join(kinds)}, not both")
    changes = {name: value for name, value in flags.items() if name not in (*kinds, *WHEN_DETAILS)}
    if wrong := next((name for name in changes if name not in (*FIELDS, *fields)), None):
        raise BadInput(f'--unset "{wrong}" is no field', f"the fields are {', '.join([*FIELDS, *WHEN_DETAILS])}")
    if kinds or flags.keys() & WHEN_DETAILS:
        changes["when"] = when(fields.get("when"), flags, *kinds)
    document = document.with_fields(dict(sorted(changes.items(), key=lambda item: [*FIELDS, item[0]].index(item[0]))))
    issue = board.vet(document)
    if "at" in kinds and isinstance(issue.when, At) and issue.when.moment < now - issue.grace:
        raise BadInput(too_late(issue.when), "give a later time")
    return document if body is None else document.with_body(body)


def when(old: object, flags: Fields, kind: str | None = None) -> Fields:
    """A new kind keeps the zone and the calendar, where it can have them."""
    when = dict(old) if isinstance(old, dict) else {}
    if kind:
        model, field = KINDS[kind]
        kept = {name: when[name] for name in WHEN_DETAILS if name in when and name in model.model_fields}
        when = {"kind": kind, field: flags[kind], **kept}
    elif not when:
        raise BadInput("a time zone or a calendar needs a schedule", "add --cron, --every or --at")
    when |= {name: flags[name] for name in WHEN_DETAILS if name in flags}
    return {name: value for name, value in when.items() if value is not None}
