from typing import Annotated

from gateway.api import READ, Group, Number, Page, Row, about
from gateway.api.results import QUOTED
from gateway.api.sourced import Sourced
from traderhub.arguments import Symbol, Words, matching
from traderhub.hub import Hub
from traderhub.views import Figure, Found

etf = Group("Funds: what they cost and what they hold.")


class Fund(Row):
    symbol: str
    name: str | None


class Funds(Found):
    funds: list[Fund]


class Info(Sourced):
    name: str | None
    family: str | None
    category: str | None
    exchange: str | None
    figures: list[Figure]
    description: Annotated[str | None, QUOTED]


class Holding(Row):
    symbol: str | None
    name: str | None
    weight_percent: Number | None
    value_usd: Number | None = None
    cusip: str | None = None


class Holdings(Found):
    complete: bool
    holdings: list[Holding]


class Sector(Row):
    sector: str
    weight_percent: Number


class Sectors(Sourced):
    sectors: list[Sector]


@etf.command(effect=READ, example="--query semiconductor")
def search(hub: Hub, page: Page, query: Words) -> Funds:
    """Find US ETFs by symbol or name."""
    table = hub.get("etfs")
    return table.but(rows=matching(table.rows, query, "symbol", "name")).shown(Funds, page, f'"{query}"')


@etf.command(effect=READ, example="--symbol QQQ")
def info(hub: Hub, symbol: Symbol) -> Info:
    """Show a fund's size, cost, yield and returns."""
    return hub.get("overview", symbol=symbol).part("fund").shown(Info, lacking=f"{symbol} as a fund")


@etf.command(effect=READ, example="--symbol QQQ")
def holdings(
    hub: Hub,
    page: Page,
    symbol: Symbol,
    full: Annotated[bool, about("Every holding of a US fund, from its latest report to the SEC.")] = False,
) -> Holdings:
    """List a fund's ten largest holdings, or all of them."""
    return hub.get("sec holdings" if full else "fund", symbol=symbol).shown(Holdings, page, f"holdings of {symbol}")


@etf.command(effect=READ, example="--symbol SPY")
def sectors(hub: Hub, symbol: Symbol) -> Sectors:
    """Show how a fund's shares divide among sectors."""
    return hub.get("fund", symbol=symbol).part("sectors").shown(Sectors, lacking=f"sectors of {symbol}")
