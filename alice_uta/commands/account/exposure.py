from collections import defaultdict
from decimal import Decimal
from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter, BaseCurrency, Benchmark
from alice_uta.commands.account import account as group
from alice_uta.core.holdings import Holdings
from alice_uta.core.prices import HUNDRED, ZERO, Mode
from alice_uta.reconcile.differences import refresh
from alice_uta.reports.exposure import Pool
from alice_uta.reports.valuing import Valuer
from alice_uta.views.base import AccountsListing, figure, percent, riskiest
from gateway.api import DETAIL, READ, Money, Number, Percent, Result, Row, about


class PositionRisk(Row):
    alice_id: str
    mode: Mode
    value: Annotated[Money | None, about("For a written option, what it obliges.")]
    weight: Percent | None
    asset_class: Annotated[str, DETAIL]
    currency: Annotated[str, DETAIL]
    leverage: Number | None
    liquidation_price: Number | None
    unprotected_qty: Annotated[Number, about("How much of it no working stop covers.")]


class Share(Row):
    name: str
    mode: Mode
    gross: Money
    net: Money
    weight: Annotated[Percent | None, about("Net, in percent of equity.")]


class Summary(Result):
    """Percents are of equity. Risk is that of today's positions, over the past year's closes."""

    mode: Mode
    equity: Money
    long: Money
    short: Money
    gross: Money
    net: Money
    gross_percent: Percent | None
    net_percent: Percent | None
    largest: str | None
    largest_percent: Percent | None
    top_five_percent: Percent | None
    effective_positions: Annotated[Percent | None, about("How many equal positions would be as concentrated.")]
    volatility_percent: Annotated[Percent | None, about("A year's.")] = None
    benchmark: str | None = None
    beta: Percent | None = None
    value_at_risk: Annotated[Money | None, about("The day's loss that one day in twenty exceeded.")] = None
    value_at_risk_percent: Percent | None = None
    risk_days: int | None = None
    risk_source: str | None = None


class Exposure(AccountsListing):
    currency: str
    no_stop: Annotated[tuple[str, ...], about("Positions that working stops do not wholly cover.")]
    positions: list[PositionRisk]
    asset_classes: list[Share]
    currencies: list[Share]
    totals: list[Summary]


@group.command(effect=READ, example="--account sim")
def exposure(
    registry: AccountRegistry,
    valuer: Valuer,
    account: AccountFilter = None,
    currency: BaseCurrency = None,
    benchmark: Benchmark = None,
) -> Exposure:
    """Show gross and net exposure, weights, concentration, volatility, beta, value at risk and missing stops."""
    pools, behind = defaultdict[Mode, Pool](Pool), []

    def held(one: Account) -> Holdings:
        trouble, holdings = refresh(one), one.holdings()
        behind.extend([f"{one.id}: its orders are as last seen: {trouble}"] if trouble else [])
        return holdings

    base, survey = valuer.in_one_currency(registry.survey(account, held), lambda holdings: holdings.currency, currency)
    for one, (holdings, converter) in survey.answers:
        pools[one.mode].add(holdings, converter)
    totals = [_summary(mode, pool, valuer, benchmark) for mode, pool in pools.items()]
    positions = [row for mode, pool in pools.items() for row in _positions(mode, pool)]
    return Exposure(
        mode=riskiest(pools),
        incomplete=(*survey.failures, *behind, *(gap for pool in pools.values() for gap in pool.gaps)),
        currency=base,
        no_stop=tuple(row.alice_id for row in positions if row.unprotected_qty),
        positions=positions,
        asset_classes=_shares(pools, "asset_class"),
        currencies=_shares(pools, "currency"),
        totals=totals,
    )


def _weight(pool: Pool, value: Decimal | None) -> Decimal | None:
    return None if value is None or pool.equity <= 0 else value / pool.equity * HUNDRED


def _positions(mode: Mode, pool: Pool) -> list[PositionRisk]:
    return [
        PositionRisk.model_validate(
            {
                **dict(holding.position),
                "alice_id": holding.account.alice_id(holding.position.symbol),
                "mode": mode,
                "value": holding.value,
                "weight": _weight(pool, holding.value),
                "unprotected_qty": holding.unprotected,
            }
        )
        for holding in sorted(pool.holdings, key=lambda holding: -abs(holding.value or ZERO))
    ]


def _shares(pools: dict[Mode, Pool], attribute: str) -> list[Share]:
    return [
        Share(name=name, mode=mode, gross=sides.gross, net=sides.net, weight=_weight(pool, sides.net))
        for mode, pool in pools.items()
        for name, sides in pool.sides(attribute).items()
    ]


def _summary(mode: Mode, pool: Pool, valuer: Valuer, benchmark: str | None) -> Summary:
    whole, symbols = pool.sides()[""], pool.sides("symbol")
    sizes = [sides.gross for sides in symbols.values()]
    summary = Summary(
        mode=mode,
        equity=pool.equity,
        long=whole.long,
        short=whole.short,
        gross=whole.gross,
        net=whole.net,
        gross_percent=_weight(pool, whole.gross),
        net_percent=_weight(pool, whole.net),
        largest=next(iter(symbols), None),
        largest_percent=_weight(pool, max(sizes, default=None)),
        top_five_percent=_weight(pool, sum(sizes[:5], ZERO)) if sizes else None,
        effective_positions=whole.gross**2 / sum(size**2 for size in sizes) if whole.gross else None,
    )
    if not pool.holdings:
        return summary
    benchmark = benchmark or valuer.benchmark(pool.holdings[0].account)
    if not (risk := pool.measured(valuer, benchmark)):
        return summary
    return summary.but(
        volatility_percent=percent(risk.volatility),
        benchmark=benchmark,
        beta=figure(risk.beta),
        value_at_risk=pool.equity * Decimal(risk.value_at_risk),
        value_at_risk_percent=percent(risk.value_at_risk),
        risk_days=risk.days,
        risk_source=", ".join(pool.sources),
    )
