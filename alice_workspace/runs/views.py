"""Issues and runs, as commands show them."""

from datetime import datetime
from typing import Annotated, Literal, Self

from alice_workspace.issues.board import Card
from alice_workspace.issues.issue import Assignee, Priority, Status
from alice_workspace.runs.job import Job
from alice_workspace.runs.run_log import Outcome, Run, Standing, Trigger
from alice_workspace.runs.runner import how_to_resume
from gateway.api import DETAIL, MARKDOWN, VERBATIM, AliceError, Moment, Number, Result, Row, about

State = Literal["scheduled", "running", "backing-off", "paused", "finished", "invalid"]


class IssueRow(Row):
    id: str
    workspace: str
    workspace_id: Annotated[str, DETAIL]
    title: str | None = None
    status: Status | None = None
    priority: Annotated[Priority | None, DETAIL] = None
    assignee: Annotated[Assignee | None, DETAIL] = None
    when: str | None = None
    state: Annotated[State | None, about("Of its schedule.")] = None
    next_run: Moment | None = None
    last_run: Outcome | None = None
    error: str | None = None

    @classmethod
    def of(cls, card: Card, job: Job | None, standing: Standing, *, is_running: bool) -> Self:
        row = cls(id=card.id, workspace=card.workspace.name, workspace_id=card.workspace.id, last_run=standing.last)
        if not job:
            return row.but(state="invalid", error=card.error)
        issue = job.issue
        state, next_run, error = _outlook(job, standing)
        return row.but(
            title=issue.title,
            status=issue.status,
            priority=issue.priority,
            assignee=issue.assignee or ("@new-each-run" if issue.trigger else "@unassigned"),
            when=job.schedule or None,
            state="running" if is_running else state,
            next_run=(next_run and job.timetable and next_run.astimezone(job.timetable.zone)) or next_run,
            error=error,
        )


def _outlook(job: Job, standing: Standing) -> tuple[State | None, datetime | None, str | None]:
    if job.problem:
        return "invalid", None, job.problem
    if not job.schedule:
        return None, None, None
    if standing.paused:
        return "paused", None, f"paused after {standing.failures} failures: {standing.error}; {how_to_resume(job)}"
    try:
        upcoming = job.next_occurrence(standing)
    except AliceError as error:
        return "invalid", None, error.message
    if standing.retry:
        return "backing-off", standing.not_before, standing.error
    if upcoming and standing.not_before:
        upcoming = max(upcoming, standing.not_before)
    return "finished" if job.timetable and not upcoming else "scheduled", upcoming, standing.error


class IssueView(IssueRow, Result):
    priority: Priority | None = None
    assignee: Assignee | None = None
    command: str | None = None
    agent: str | None = None
    path: str = ""
    body: Annotated[str | None, MARKDOWN] = None
    comments: Annotated[str | None, MARKDOWN] = None


class RunRow(Row):
    """`occurrences` counts those that were missed together, from `due` to `last_due`."""

    id: str
    workspace: str
    issue: str
    trigger: Trigger
    due: Moment
    last_due: Moment | None
    occurrences: Annotated[int, DETAIL]
    started: Annotated[Moment, DETAIL]
    finished: Annotated[Moment | None, DETAIL]
    outcome: Outcome
    agent: str | None
    sandbox: Annotated[str | None, DETAIL]
    session_id: Annotated[str | None, DETAIL]
    tokens: int | None
    cost_usd: Number | None
    commits: tuple[str, ...]
    delivered: Annotated[bool, DETAIL, about("Whether the reply went to the inbox.")]
    error: Annotated[str | None, about("Why it failed, or did not start.")]
    summary: Annotated[str | None, about("The start of the reply.")]
    reply: Annotated[str | None, DETAIL]
    log: Annotated[str | None, DETAIL]

    @classmethod
    def of(cls, run: Run, log: str | None) -> Self:
        several = f"{run.occurrences} occurrences: " if run.occurrences > 1 else ""
        changed = {
            "id": str(run.id),
            "started": run.at,
            "delivered": bool(run.delivered),
            "error": run.reason and several + run.reason,
            "summary": run.reply and run.reply.partition("\n")[0][:80],
            "log": log,
        }
        return cls.model_validate(dict(run) | changed)


class RunView(RunRow, Result):
    started: Moment
    finished: Moment | None
    sandbox: str | None
    delivered: bool
    summary: Annotated[str | None, DETAIL]
    reply: Annotated[str | None, MARKDOWN]
    log: str | None
    output: Annotated[str | None, VERBATIM, about("The end of the log.")] = None


class CommandRunView(RunView):
    reply: Annotated[str | None, VERBATIM]
