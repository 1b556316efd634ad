from collections.abc import Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Annotated, Literal

from alice_uta.account import Account
from alice_uta.analytics import curve, returns
from alice_uta.analytics.periods import Span
from alice_uta.analytics.snapshots import Snapshots, Trigger
from alice_uta.analytics.valuing import Valuer
from alice_uta.arguments import AccountFilter, Benchmark, Since, Until, WhichAccount, span_of
from alice_uta.commands.account import account as group
from alice_uta.core.instruments import Mode
from alice_uta.desk import Desk
from alice_uta.views.base import AccountResult, DeskResult, figure, framing, percent
from gateway.api import (
    ANYONE,
    READ,
    VERBATIM,
    WRITE,
    AliceError,
    Call,
    Listing,
    Moment,
    Money,
    Page,
    Percent,
    Row,
    Typed,
    Unavailable,
    about,
)
from gateway.api.charts import Chart, Line, as_image, as_text

Image = Annotated[str | None, WRITE, about("Also write the chart to this .png or .svg file.")]


class Taken(Row):
    account: str
    mode: Mode
    at: Moment
    currency: str
    cash: Money | None
    equity: Money
    positions: int


class TakenAll(DeskResult):
    snapshots: list[Taken]


class CurveResult(AccountResult):
    currency: str
    as_of: Moment
    stale: Annotated[bool, about("The account could not be read, so the curve ends at its last snapshot.")]
    chart: Annotated[str | None, VERBATIM]
    image: str | None


class EquityPoint(Row):
    at: Moment
    equity: Money
    deposits: Annotated[Money | None, about("Since the point before, less withdrawals.")] = None
    gain: Annotated[Money | None, about("Since the point before, without deposits.")] = None
    cash: Money | None = None
    trigger: Trigger | None = None


class History(CurveResult, Listing):
    points: list[EquityPoint]


class Measures(Row):
    name: str
    return_percent: Annotated[Percent | None, about("Time-weighted: a deposit is no gain.")]
    annual_return_percent: Annotated[Percent | None, about("Null under a year.")]
    max_drawdown_percent: Percent | None
    peak: date | None
    trough: date | None
    volatility_percent: Percent | None
    sharpe: Percent | None


class Performance(CurveResult):
    start: date
    start_equity: Money
    equity: Money
    deposits: Money
    gain: Money
    periods_per_year: Annotated[int | None, about("What volatility and Sharpe are scaled by.")]
    benchmark_source: str | None
    measures: Annotated[list[Measures], about("The account's, then the benchmark's.")]


@group.command(effect=WRITE, caller=ANYONE, example="--account sim")
def snapshot(desk: Desk, snapshots: Snapshots, account: AccountFilter = None) -> TakenAll:
    """Record each account's equity and positions now. One that fails is tried once more, and stores no guess."""
    snapshots.take_owed(desk.account(account) if account else None, retry=False)
    survey = snapshots.take(desk.in_use(account), "manual")
    rows = [
        Taken.model_validate({**dict(taken), "account": one.id, "mode": one.mode, "positions": len(taken.positions)})
        for one, taken in survey.answers
    ]
    result = TakenAll(snapshots=rows, **framing(survey, rows))
    if survey.failures:
        message = f"not every account has a snapshot: {'; '.join(survey.failures)}"
        raise Unavailable(message, "see: alice doctor", result=result if rows else None)
    return result


@group.command(effect=READ, example="--account sim --since 2026-01-01 --image equity.png")
def history(
    call: Call,
    desk: Desk,
    snapshots: Snapshots,
    valuer: Valuer,
    page: Page,
    account: WhichAccount = None,
    since: Since = None,
    until: Until = None,
    by: Annotated[Literal["day", "snapshot"], about("What each row is.")] = "day",
    image: Image = None,
) -> History:
    """Chart an account's equity, and list it newest first."""
    one = desk.sole_account(account)
    span = span_of(desk, one.id, since, until)
    equity = _curve(one, snapshots, valuer, span)
    points = equity.points
    if by == "day":
        rows, total = [_day(points, place) for place in page.of(range(len(points) - 1, -1, -1))], len(points)
    else:
        stored, total = snapshots.log(one).newest(span, page)
        rows = [EquityPoint(at=at, equity=value, cash=cash, trigger=cause) for at, value, cash, cause in stored]
    line = Line("equity", [point.equity for point in points])
    drawn = _drawn(call, one, equity, f"{one.id} ({one.mode}): equity in {equity.currency}", [line], image)
    return History.model_validate({**drawn, "points": rows, "total": total})


@group.command(effect=READ, example="--account sim --since 2026-01-01 --benchmark SPY")
def performance(
    call: Call,
    desk: Desk,
    snapshots: Snapshots,
    valuer: Valuer,
    account: WhichAccount = None,
    since: Since = None,
    until: Until = None,
    benchmark: Benchmark = None,
    risk_free_percent: Annotated[Typed, about("A year's, for Sharpe.", ge=-10, le=100)] = Decimal(0),
    image: Image = None,
) -> Performance:
    """Show time-weighted return, drawdown, volatility and Sharpe, beside a benchmark's price over the same days."""
    one = desk.sole_account(account)
    equity = _curve(one, snapshots, valuer, span_of(desk, one.id, since, until))
    days = [point.day for point in equity.points]
    series, source, note = {one.id: returns.time_weighted(equity.points)}, None, None
    try:
        benchmark = benchmark or valuer.benchmark(one)
        source, series[benchmark] = valuer.returns_on(one, benchmark, days)
    except AliceError as error:
        note = f"There is no benchmark: {error.message}"
    levels = {name: returns.growth(steps) for name, steps in series.items()}
    lines = [Line(name, [100 * level for level in each]) for name, each in levels.items()]
    lines.append(Line("drawdown %", [100 * depth for depth in returns.drawdowns(levels[one.id])], panel=1))
    per_year, risk_free = returns.periods_per_year(days), float(risk_free_percent) / 100
    drawn = _drawn(call, one, equity, f"{one.id} ({one.mode}): growth of 100", lines, image, note)
    return Performance.model_validate(
        {
            **drawn,
            "start": days[0],
            "start_equity": equity.points[0].equity,
            "equity": equity.points[-1].equity,
            "deposits": equity.deposits,
            "gain": equity.gain,
            "periods_per_year": round(per_year) if len(days) > returns.FEWEST_RETURNS else None,
            "benchmark_source": source,
            "measures": [_measures(name, days, series[name], levels[name], per_year, risk_free) for name in series],
        }
    )


def _curve(account: Account, snapshots: Snapshots, valuer: Valuer, span: Span) -> curve.Curve:
    snapshots.take_owed(account, retry=False)
    return curve.daily(account, snapshots.log(account), valuer, span)


def _day(points: Sequence[returns.Point], place: int) -> EquityPoint:
    point = points[place]
    gain = point.equity - points[place - 1].equity - point.deposits if place else None
    at = datetime.fromtimestamp(point.at, UTC)
    return EquityPoint(at=at, equity=point.equity, deposits=point.deposits or None, gain=gain)


def _drawn(
    call: Call,
    account: Account,
    equity: curve.Curve,
    title: str,
    lines: Sequence[Line],
    image: str | None,
    note: str | None = None,
) -> dict[str, object]:
    """The fields of a `CurveResult`."""
    chart = Chart(title, [point.day.isoformat() for point in equity.points], lines)
    if image:
        call.write_file(image, as_image(chart, image))
    notes = [note, equity.behind and f"It ends at the last snapshot, since {equity.behind}"]
    return {
        "account": account.id,
        "mode": account.mode,
        "currency": equity.currency,
        "as_of": equity.as_of,
        "stale": bool(equity.behind),
        "chart": as_text(chart, height=12) if len(equity.points) > 1 else None,
        "image": image,
        "note": "\n".join(filter(None, notes)) or None,
    }


def _measures(
    name: str, days: Sequence[date], steps: Sequence[float], levels: Sequence[float], per_year: float, risk_free: float
) -> Measures:
    depth, peak, trough = returns.deepest(levels)
    volatility = returns.volatility(steps, per_year)
    return Measures(
        name=name,
        return_percent=percent(levels[-1] - 1),
        annual_return_percent=percent(returns.annualized(levels[-1], (days[-1] - days[0]).days)),
        max_drawdown_percent=percent(depth),
        peak=days[peak] if depth else None,
        trough=days[trough] if depth else None,
        volatility_percent=percent(volatility),
        sharpe=figure(returns.sharpe(steps, per_year, risk_free)),
    )
