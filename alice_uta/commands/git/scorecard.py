from decimal import Decimal
from heapq import nlargest
from typing import Annotated, Literal

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter, AuthorFilter, BaseCurrency, Since, Until, span_of
from alice_uta.commands.git import git
from alice_uta.core.prices import HUNDRED, ZERO, Mode
from alice_uta.reports.marking import Standing
from alice_uta.reports.scoring import Score, Scores
from alice_uta.reports.snapshots import Snapshots
from alice_uta.reports.valuing import Valuer
from alice_uta.views.base import AccountsListing, riskiest
from gateway.api import READ, Money, Page, Percent, Row, about

MOST_REJECTIONS = 10
Hypothetical = Annotated[
    Money | None, about("Never earned: what rejected orders would have made, from their price then to today's.")
]


class ScoreLine(Row):
    period: str | None
    workspace: str
    mode: Mode
    pushed: int
    rejected: int
    closed_lots: int
    win_percent: Annotated[Percent | None, about("Closed lots that gained, after fees.")]
    realized: Money
    unrealized: Money | None
    income: Annotated[Money, about("Dividends and funding.")]
    fees: Money
    net: Money | None
    hypothetical: Hypothetical


class RejectedLine(Row):
    hash: str
    workspace: str
    mode: Mode
    hypothetical: Hypothetical
    message: str
    reason: str | None


class Scorecard(AccountsListing):
    currency: str
    scores: list[ScoreLine]
    rejections: Annotated[list[RejectedLine], about("Those that would have gained or lost the most.")]


@git.command(effect=READ, example="--by month --since 2026-01-01")
def scorecard(
    registry: AccountRegistry,
    snapshots: Snapshots,
    valuer: Valuer,
    page: Page,
    account: AccountFilter = None,
    by: Annotated[Literal["workspace", "week", "month", "year"], about("Also by this period.")] = "workspace",
    since: Since = None,
    until: Until = None,
    author: AuthorFilter = None,
    currency: BaseCurrency = None,
) -> Scorecard:
    """Show how each workspace's decisions turned out, and what its rejected commits would have made.

    A commit counts in the period in which it was made, with all that its lots have gained or paid since.
    """
    scores = Scores(span_of(registry, account, since, until), None if by == "workspace" else by, author)
    standings = registry.survey(account, lambda one: Standing.of(one, snapshots))
    base, survey = valuer.in_one_currency(standings, lambda standing: standing.currency, currency)
    for _, (standing, converter) in survey.answers:
        scores.add(standing, converter)
    ranked = sorted(scores.rows.items(), key=lambda row: (*row[0][:2], _net(row[1]) or 0), reverse=True)
    largest = nlargest(MOST_REJECTIONS, scores.forgone.items(), key=lambda pair: abs(pair[1].value or ZERO))
    rejections = [_rejected(registry.account(id), hash, gain.value) for (id, hash), gain in largest]
    return Scorecard(
        mode=riskiest((mode for mode, _, _ in scores.rows), (one for one, _ in survey.answers)),
        incomplete=(*survey.failures, *(gap for _, (_, converter) in survey.answers for gap in converter.gaps)),
        currency=base,
        scores=[_score(*key, score) for key, score in page.of(ranked)],
        total=len(ranked),
        rejections=rejections,
        note="Hypothetical figures were never earned: they assume a full fill, no fee and no exit."
        if largest
        else None,
    )


def _net(score: Score) -> Decimal | None:
    unrealized = score.unrealized.value
    return None if unrealized is None else score.realized + unrealized + score.income - score.fees


def _score(mode: Mode, period: str, author: str, score: Score) -> ScoreLine:
    return ScoreLine(
        period=period or None,
        workspace=author,
        mode=mode,
        pushed=score.pushed,
        rejected=score.rejected,
        closed_lots=score.closed,
        win_percent=HUNDRED * score.won / score.closed if score.closed else None,
        realized=score.realized,
        unrealized=score.unrealized.value,
        income=score.income,
        fees=score.fees,
        net=_net(score),
        hypothetical=score.hypothetical.known,
    )


def _rejected(account: Account, hash: str, gain: Decimal | None) -> RejectedLine:
    entry = account.ledger.entry(hash)
    assert entry
    commit = entry.commit
    return RejectedLine(
        hash=hash,
        workspace=commit.author,
        mode=commit.mode,
        hypothetical=gain,
        message=commit.message[:200],
        reason=entry.reason and entry.reason[:200],
    )
