from itertools import islice
from typing import Annotated

from alice_workspace.commands import issue as group
from alice_workspace.commands.issue import IssueId
from alice_workspace.issues.board import Board
from alice_workspace.runs.agenda import Agenda
from gateway.api import READ, BadInput, Call, Clock, Moment, Result, Unavailable, about


class Times(Result):
    id: str
    when: str | None
    times: list[Moment]


@group.issue.command(effect=READ, example="--id morning --count 5")
def next_(
    call: Call,
    board: Board,
    agenda: Agenda,
    clock: Clock,
    id: IssueId,
    after: Annotated[Moment | None, about("By default, now. A time with no offset is UTC.")] = None,
    count: Annotated[int, about("How many.", ge=1, le=10_000)] = 5,
) -> Times:
    """Preview when an issue will run, in its own time zone."""
    job = agenda.job(board.find(call, id))
    if after and not 1970 < after.year < 3000:
        raise BadInput(f"--after {after:%Y-%m-%d} is out of range", "give a year from 1971 to 2999")
    timetable, times = agenda.timetable(job), []
    note = None if job.issue.is_open else f"It will not run while its status is {job.issue.status}."
    if not timetable:
        note = "It runs when something happens, not at a time." if job.issue.when else "It has no schedule."
    else:
        try:
            for time in islice(timetable.after(after or clock.now()), count):
                times.append(time.astimezone(timetable.zone))
        except Unavailable as error:
            if not times:
                raise
            note = f"No more can be given: {error.message}."
    when = job.issue.trigger
    return Times(
        id=job.card.id, when=when and str(when), times=times, note=note or (None if times else "None is left.")
    )
