from datetime import date
from typing import Annotated, Literal

from gateway.api import DETAIL, READ, Group, Number, Page, Row, about
from gateway.api.errors import NoData
from gateway.api.since import Day
from traderhub.hub import Hub
from traderhub.views import Found, Future

crypto = Group("Futures and options on Deribit.")

Coin = Annotated[Literal["BTC", "ETH"], about("Which coin.")]


class Futures(Found):
    futures: list[Future]


class Option(Row):
    strike_usd: Number
    kind: str
    bid_usd: Number | None
    ask_usd: Number | None
    mark_usd: Number | None
    volatility_percent: Annotated[Number | None, about("Implied by the mark, for a year.")]
    open_interest_coins: Number | None
    symbol: Annotated[str, DETAIL]


class Options(Found):
    index_usd: Number
    expiry: date
    options: list[Option]
    expiries: list[date]


@crypto.command(effect=READ, example="--symbol ETH")
def futures(hub: Hub, page: Page, symbol: Coin = "BTC") -> Futures:
    """List a coin's futures, with the basis of each."""
    return hub.get("crypto futures", currency=symbol).shown(Futures, page)


@crypto.command(effect=READ, example="--symbol BTC --kind put")
def options(
    hub: Hub,
    page: Page,
    symbol: Coin = "BTC",
    expiry: Annotated[Day | None, about("The nearest by default.")] = None,
    kind: Annotated[Literal["call", "put"] | None, about("Only calls or only puts.")] = None,
) -> Options:
    """List a coin's options of one expiry."""
    table = hub.get("crypto options", currency=symbol)
    expiries = table.fields["expiries"]
    day = expiry.isoformat() if expiry else expiries[0]
    if day not in expiries:
        raise NoData(f"no {symbol} options expire on {day}", f"they expire on: {', '.join(expiries)}")
    rows = [row for row in table.rows if row["expiry"] == day and kind in (None, row["kind"])]
    return table.but(rows=rows, expiry=day).shown(Options, page)
