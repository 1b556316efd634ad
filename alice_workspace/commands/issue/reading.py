from itertools import islice
from typing import Annotated

from alice_workspace.commands import issue as group
from alice_workspace.commands.issue import IssueId
from alice_workspace.issues.board import Board
from alice_workspace.issues.issue import Status
from alice_workspace.scheduling.agenda import Agenda
from alice_workspace.scheduling.overview import Overview
from alice_workspace.scheduling.views import IssueRow, IssueView
from gateway.api import READ, BadInput, Call, Clock, Listing, Moment, Page, Result, Unavailable, about


class Issues(Listing):
    issues: list[IssueRow]


class Times(Result):
    id: str
    when: str | None
    times: list[Moment]


@group.issue.command(effect=READ, example="--status todo")
def list_(
    call: Call,
    agenda: Agenda,
    overview: Overview,
    page: Page,
    status: Annotated[Status | None, about("Only those with this status.")] = None,
    mine: Annotated[bool, about("Only this workspace's.")] = False,
) -> Issues:
    """List the issues of every workspace: invalid ones first, then open ones by priority."""
    jobs = agenda.issues()
    cards = list(jobs)
    if mine or call.on_behalf_of:
        own = call.workspace.id
        cards = [card for card in cards if card.workspace.id == own]
    if status:
        cards = [card for card in cards if card.issue and card.issue.status == status]
    cards.sort(key=lambda card: card.rank)
    return Issues(
        issues=[overview.row(card, jobs[card]) for card in page.of(cards)],
        total=len(cards),
        note=None if jobs else 'There is none yet. Try: alice-workspace issue create --title "…"',
    )


@group.issue.command(effect=READ, example="--id morning")
def show(call: Call, overview: Overview, id: IssueId) -> IssueView:
    """Show one issue, with its body and comments."""
    return overview.issue(call, id, whole=True)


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
