from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import BaseCurrency, Since, Until, WhichAccount, span_of
from alice_uta.commands.account import CurveResult, Image, curve_fields, curve_of
from alice_uta.commands.account import account as group
from alice_uta.reports.curve import Point
from alice_uta.reports.snapshots import Snapshots, Trigger
from alice_uta.reports.valuing import Valuer
from gateway.api import (
    READ,
    Call,
    Listing,
    Moment,
    Money,
    Page,
    Row,
    about,
)
from gateway.formats.charts import Line


class EquityPoint(Row):
    at: Moment
    equity: Money
    deposits: Annotated[Money | None, about("Since the point before, less withdrawals.")] = None
    gain: Annotated[Money | None, about("Since the point before, without deposits.")] = None
    cash: Money | None = None
    trigger: Trigger | None = None


class History(CurveResult, Listing):
    points: list[EquityPoint]


@group.command(effect=READ, example="--account sim --since 2026-01-01 --image equity.png")
def history(
    call: Call,
    registry: AccountRegistry,
    snapshots: Snapshots,
    valuer: Valuer,
    page: Page,
    account: WhichAccount = None,
    since: Since = None,
    until: Until = None,
    by: Annotated[Literal["day", "snapshot"], about("What each row is.")] = "day",
    currency: BaseCurrency = None,
    image: Image = None,
) -> History:
    """Chart an account's equity, and list it newest first."""
    one = registry.sole_account(account)
    span = span_of(registry, one.id, since, until)
    equity = curve_of(one, snapshots, valuer, span, currency)
    points = equity.points
    if by == "day":
        rows, total = [_day(points, place) for place in page.of(range(len(points) - 1, -1, -1))], len(points)
    else:
        stored, total = snapshots.log(one).newest(span, page)
        rates = [equity.converter.on(one.day_of(at)) for at, *_ in stored]
        rows = [
            EquityPoint(at=at, equity=value * rate, cash=cash and cash * rate, trigger=cause)
            for (at, value, cash, cause), rate in zip(stored, rates, strict=True)
        ]
    line = Line("equity", [point.equity for point in points])
    drawn = curve_fields(call, one, equity, f"{one.id} ({one.mode}): equity in {equity.currency}", [line], image)
    return History.model_validate({**drawn, "points": rows, "total": total})


def _day(points: Sequence[Point], place: int) -> EquityPoint:
    point = points[place]
    gain = point.equity - points[place - 1].equity - point.deposits if place else None
    at = datetime.fromtimestamp(point.at, UTC)
    return EquityPoint(at=at, equity=point.equity, deposits=point.deposits or None, gain=gain)
