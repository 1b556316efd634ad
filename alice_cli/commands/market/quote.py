from typing import Annotated

from alice_cli.commands.market import SourceName, market
from alice_cli.quotes import ResearchQuotes
from gateway.api import (
    DETAIL,
    READ,
    AliceError,
    BadInput,
    Listing,
    Moment,
    Number,
    Percent,
    Row,
    about,
)
from gateway.api.sourced import AsOf, Sourced
from traderhub.market.quotes import Quote

MOST_SYMBOLS = 200


class QuoteLine(Row):
    symbol: str
    name: str | None
    price: Number
    currency: str | None
    change_percent: Percent | None
    bid: Number | None
    ask: Number | None
    market_open: bool | None
    source: str
    as_of: Moment
    stale: bool
    previous_close: Annotated[Number | None, DETAIL]
    volume: Annotated[Number | None, DETAIL]


class Quoted(Sourced, Listing):
    """`as_of` is the oldest of the quotes'."""

    quotes: list[QuoteLine]
    failures: Annotated[list[str], about("Why each symbol that has no quote has none.")]


@market.command(effect=READ, example="--symbol AAPL --symbol BTC/USD,0700.HK")
def quote(
    prices: ResearchQuotes,
    symbol: Annotated[list[str], about("One or more, repeated or separated by commas.", min_length=1)],
    source: SourceName = None,
    as_of: AsOf = None,
) -> Quoted:
    """Show the latest prices. With --as-of, or for an imported symbol, a price is the last bar's close."""
    symbols = list(dict.fromkeys(each.strip() for given in symbol for each in given.split(",") if each.strip()))
    if not 0 < len(symbols) <= MOST_SYMBOLS:
        raise BadInput(f"give from 1 to {MOST_SYMBOLS} symbols, not {len(symbols)}")
    outcomes = prices.quotes(symbols, source, as_of)
    quotes = list({each.symbol: each for each in outcomes if isinstance(each, Quote)}.values())
    failures = [each for each in outcomes if isinstance(each, AliceError)]
    if not quotes:
        worst = max(failures, key=lambda failure: failure.exit_code)
        raise type(worst)("; ".join(each.message for each in failures[:5]), worst.hint, code=worst.code)
    reasons = [f"{each.symbol}: {each.stale_reason}" for each in quotes if each.stale]
    return Quoted(
        source=", ".join(dict.fromkeys(each.source for each in quotes)),
        as_of=min(each.as_of for each in quotes),
        stale=bool(reasons),
        stale_reason="; ".join(reasons) or None,
        quotes=[_line(each) for each in quotes],
        failures=[each.message for each in failures],
    )


def _line(quote: Quote) -> QuoteLine:
    change = (quote.price / quote.previous_close - 1) * 100 if quote.previous_close else None
    return QuoteLine(**dict(quote), change_percent=change, stale=quote.stale)
