from typing import Annotated

from alice_workspace.commands import issue as group
from alice_workspace.issues.issue import Status
from alice_workspace.runs.agenda import Agenda
from alice_workspace.runs.overview import Overview
from alice_workspace.runs.views import IssueRow
from gateway.api import READ, Call, Listing, Page, about


class Issues(Listing):
    issues: list[IssueRow]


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
