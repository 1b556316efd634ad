from typing import Annotated

from gateway.api import DETAIL, READ, Group, Number, Page, Row, about
from gateway.api.errors import UnknownSymbol
from traderhub.arguments import Symbol, Words, matching
from traderhub.hub import Hub
from traderhub.views import Found

index = Group("Indices that Cboe publishes.")

TRACKERS = {"SPX": "IVV", "GSPC": "IVV", "NDX": "QQQ", "DJI": "DIA", "RUT": "IWM"}


class Index(Row):
    symbol: str
    name: str | None
    currency: str | None
    description: Annotated[str | None, DETAIL]


class Indices(Found):
    indices: list[Index]


class Member(Row):
    symbol: str
    name: str | None
    weight_percent: Number | None


class Members(Found):
    constituents: list[Member]


@index.command(effect=READ, example='--query "uk 100"')
def search(hub: Hub, page: Page, query: Words) -> Indices:
    """Find indices by symbol or name."""
    table = hub.get("indices")
    return table.but(rows=matching(table.rows, query, "symbol", "name")).shown(Indices, page, f'"{query}"')


@index.command(effect=READ, example="--symbol BUK100P")
def constituents(hub: Hub, page: Page, symbol: Annotated[Symbol, about("From index search.")]) -> Members:
    """List the members of one of Cboe's European or Australian indices."""
    try:
        return hub.get("constituents", symbol=symbol).shown(Members, page)
    except UnknownSymbol:
        fund = TRACKERS.get(symbol.lstrip("^"), "FUND")
        message = f"cboe lists no members for {symbol}: it does so for its own European and Australian indices alone"
        raise UnknownSymbol(
            message, f"see a fund that tracks it: traderhub etf holdings --symbol {fund} --full"
        ) from None
