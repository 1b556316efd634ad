from datetime import date
from decimal import Decimal
from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import BaseCurrency, Benchmark, Since, Until, WhichAccount, span_of
from alice_uta.commands.account import CurveResult, Image, curve_fields, curve_of
from alice_uta.commands.account import account as group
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

FEWEST_RETURNS = 5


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
    currency: BaseCurrency = None,
    image: Image = None,
) -> Performance:
    """Show time-weighted return, drawdown, volatility and Sharpe, beside a benchmark's price over the same days."""
    from traderhub.market import statistics  # numpy, which the other verbs do without

    one = registry.sole_account(account)
    equity = curve_of(one, snapshots, valuer, span_of(registry, one.id, since, until), currency)
    _, days, values, deposits = zip(*equity.points, strict=True)
    series, source, note = {one.id: statistics.time_weighted(values, deposits)}, None, None
    try:
        benchmark = benchmark or valuer.benchmark(one)
        source, prices = valuer.closes_on(one, benchmark, days, equity.currency)
        series[benchmark] = statistics.changes(prices)
    except AliceError as error:
        note = f"There is no benchmark: {error.message}"
    levels = {name: statistics.growth(steps) for name, steps in series.items()}
    lines = [Line(name, (100 * each).tolist()) for name, each in levels.items()]
    lines.append(Line("drawdown %", (0 - 100 * statistics.drawdowns(levels[one.id])).tolist(), panel=1))
    per_year, risk_free = statistics.points_per_year(days), float(risk_free_percent) / 100

    is_enough = len(days) > FEWEST_RETURNS

    def measures(name: str) -> Measures:
        (depth, peak, trough), last = statistics.deepest(levels[name]), float(levels[name][-1])
        return Measures(
            name=name,
            return_percent=percent(last - 1),
            annual_return_percent=percent(statistics.annualized(last, (days[-1] - days[0]).days)),
            max_drawdown_percent=percent(depth),
            peak=days[peak] if depth else None,
            trough=days[trough] if depth else None,
            volatility_percent=percent(statistics.volatility(series[name], per_year)) if is_enough else None,
            sharpe=figure(statistics.sharpe(series[name], per_year, risk_free)) if is_enough else None,
        )

    drawn = curve_fields(call, one, equity, f"{one.id} ({one.mode}): growth of 100", lines, image, note)
    return Performance.model_validate(
        {
            **drawn,
            "start": days[0],
            "start_equity": equity.points[0].equity,
            "equity": equity.points[-1].equity,
            "deposits": equity.deposits,
            "gain": equity.gain,
            "periods_per_year": round(per_year) if is_enough else None,
            "benchmark_source": source,
            "measures": list(map(measures, series)),
        }
    )
