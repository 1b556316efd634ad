from datetime import date
from typing import Annotated, Literal

from gateway.api import DETAIL, READ, AliceError, Moment, Number, Page, Row, about
from gateway.api.results import QUOTED
from gateway.api.sourced import Sourced
from traderhub.arguments import Symbol
from traderhub.commands.equity import equity
from traderhub.hub import Hub, Query
from traderhub.sources.mapping.companies import SCREENS
from traderhub.views import Figure, Found, Share

Screen = Literal[
    "gainers", "losers", "active", "most-shorted", "small-cap-gainers", "growth-technology", "undervalued-growth",
    "undervalued-large",
]  # fmt: skip


class Ratios(Sourced):
    name: str | None
    figures: list[Figure]


class Profile(Ratios):
    exchange: str | None
    sector: str | None
    industry: str | None
    country: str | None
    website: str | None
    description: Annotated[str | None, QUOTED]


class Estimate(Row):
    measure: str
    span: str
    ending: date
    mean: Number | None
    low: Annotated[Number | None, DETAIL]
    high: Annotated[Number | None, DETAIL]
    unit: str
    growth_percent: Number | None
    analysts: int


class Target(Row):
    low: Number | None
    mean: Number | None
    high: Number | None
    currency: str
    analysts: int | None
    rating: str | None


class Estimates(Sourced):
    estimates: list[Estimate]
    price_target: Target | None = None


class Report(Row):
    time: Moment
    eps_estimate: Number | None
    eps_reported: Number | None
    surprise_percent: Number | None


class Reports(Found):
    reports: list[Report]


class Short(Row):
    settled: date
    shares_short: Number
    change_percent: Number | None
    days_to_cover: Number | None
    average_daily_volume: Number | None
    split: Annotated[bool | None, about("Set where a split makes the change misleading.")]


class Shorts(Found):
    counts: list[Short]


class Shares(Found):
    market: Annotated[str, about("open, or closed, when these are the last session's.")]
    shares: list[Share]


@equity.command(effect=READ, example="--symbol AAPL")
def profile(hub: Hub, symbol: Symbol) -> Profile:
    """Say what a company does, where, and how large it is."""
    return hub.get("overview", symbol=symbol).shown(Profile, lacking=symbol)


@equity.command(effect=READ, example="--symbol AAPL")
def ratios(hub: Hub, symbol: Symbol) -> Ratios:
    """Show today's multiples, margins, growth and debt."""
    return hub.get("overview", symbol=symbol).part("ratios").shown(Ratios, lacking=f"ratios of {symbol}")


@equity.command(effect=READ, example="--symbol AAPL")
def estimates(hub: Hub, symbol: Symbol) -> Estimates:
    """Show what analysts expect of earnings, revenue and the price."""
    table, overview = hub.gather([Query(route, {"symbol": symbol}) for route in ("estimates", "overview")])
    if isinstance(table, AliceError):
        raise table
    if isinstance(overview, AliceError):
        return table.noting(f"The price target is missing: {overview.message}.").shown(Estimates)
    target = overview.fields["target"]
    table = table._replace(stale_reason=table.stale_reason or overview.stale_reason)
    return table.but(price_target=target if target["mean"] else None).shown(Estimates)


@equity.command(effect=READ, example="--symbol AAPL --limit 8")
def earnings(hub: Hub, page: Page, symbol: Symbol) -> Reports:
    """List a company's next earnings date, and its past reports against what was expected."""
    return hub.get("earnings", symbol=symbol).shown(Reports, page)


@equity.command(effect=READ, example="--symbol AAPL --limit 6")
def short_interest(hub: Hub, page: Page, symbol: Symbol) -> Shorts:
    """List how many of a US company's shares were sold short, twice a month."""
    return hub.get("short interest", symbol=symbol).shown(Shorts, page)


@equity.command(effect=READ, example="--list undervalued-large")
def discover(hub: Hub, page: Page, list_: Annotated[Screen, about("Which list.")] = "active") -> Shares:
    """List US shares that stand out today."""
    return hub.get("screen", name=SCREENS[list_]).shown(Shares, page)
