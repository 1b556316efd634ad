from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import Benchmark, Since, Until, WhichAccount, span_of
from alice_uta.commands.account import CurveResult, Image, curve_fields, curve_of
from alice_uta.commands.account import account as group
from alice_uta.reports import returns
from alice_uta.reports.snapshots import Snapshots
from alice_uta.reports.valuing import Valuer
from alice_uta.views.base import figure, percent
from gateway.api import (
    READ,
    AliceError,
    Call,
    Money,
    Percent,
    Row,
    Typed,
    about,
)
from gateway.formats.charts import Line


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


@group.command(effect=READ, example="--account sim --since 2026-01-01 --benchmark SPY")
def performance(
    call: Call,
    registry: AccountRegistry,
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
    one = registry.sole_account(account)
    equity = curve_of(one, snapshots, valuer, span_of(registry, one.id, since, until))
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
    drawn = curve_fields(call, one, equity, f"{one.id} ({one.mode}): growth of 100", lines, image, note)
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
