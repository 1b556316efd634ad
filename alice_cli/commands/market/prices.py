from datetime import datetime, timedelta
from functools import partial
from typing import Annotated

from alice_cli.bars.history import History
from alice_cli.bars.intervals import Adjustment, BarLength, Forming, Interval
from alice_cli.commands.market import SourceName, market
from alice_cli.market.assets import Symbol
from alice_cli.market.quotes import Quote
from alice_cli.market.tape import Tape
from gateway.api import (
    DETAIL,
    READ,
    AliceError,
    BadInput,
    Clock,
    Duration,
    Listing,
    Moment,
    Number,
    Page,
    Percent,
    Row,
    about,
)
from gateway.api.since import MomentOrSpan, counted_back
from gateway.api.sourced import AsOf, Sourced

MOST_SYMBOLS = 200
MOST_ROWS = 250_000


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


class BarLine(Row):
    time: Annotated[str, about("A date, or when an intraday bar began.")]
    open: Number
    high: Number
    low: Number
    close: Number
    volume: Number | None


class BarsView(Sourced, Listing):
    symbol: str
    interval: Interval
    currency: str | None
    adjusted: Adjustment
    age: Annotated[Duration, about("Since the newest bar closed.")]
    forming: Annotated[str | None, about("The time of the bar that is still open, if it was asked for.")]
    bars: list[BarLine]
    warnings: list[str]


class LatestBars(BarsView):
    pages_back = True


@market.command(effect=READ, example="--symbol AAPL --symbol BTC/USD,0700.HK")
def quote(
    tape: Tape,
    symbol: Annotated[list[str], about("One or more, repeated or separated by commas.", min_length=1)],
    source: SourceName = None,
    as_of: AsOf = None,
) -> Quoted:
    """Show the latest prices. With --as-of, or for an imported symbol, a price is the last bar's close."""
    symbols = list(dict.fromkeys(each.strip() for given in symbol for each in given.split(",") if each.strip()))
    if not 0 < len(symbols) <= MOST_SYMBOLS:
        raise BadInput(f"give from 1 to {MOST_SYMBOLS} symbols, not {len(symbols)}")
    outcomes = tape.quotes(symbols, source, as_of)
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


@market.command(effect=READ, example="--symbol SPY --interval 1d --since 2024-01-01")
def bars(
    history: History,
    clock: Clock,
    page: Page,
    symbol: Symbol,
    interval: BarLength = "1d",
    since: Annotated[
        MomentOrSpan | None, about("Page forwards from this time, or from a span such as 30d back.")
    ] = None,
    as_of: AsOf = None,
    forming: Forming = False,
    source: SourceName = None,
) -> BarsView:
    """Show closed bars, oldest first. The first page holds the newest, unless --since is given."""
    now = min(as_of, clock.now()) if as_of else clock.now()
    start = counted_back(since, now)
    read = partial(history.bars, symbol, interval, as_of=as_of, forming=forming, source=source)
    found = read(start=start)
    if not start and page.end and page.end >= len(found):
        found = read(count=min(page.end + 1, MOST_ROWS))
    back = slice(page.end and -page.end, -page.offset or None)
    shown = found.rows(slice(page.offset, page.end) if start else back)
    if len(shown) > MOST_ROWS:
        raise BadInput(f"that is {len(shown)} bars, and a reply holds {MOST_ROWS}", "use --limit and --offset")
    return (BarsView if start else LatestBars)(
        source=found.source,
        as_of=min(found.as_of, now),
        stale=found.stale,
        stale_reason=found.stale_reason,
        symbol=found.symbol,
        interval=interval,
        currency=found.currency,
        adjusted=found.adjusted,
        age=_age(found.as_of, now),
        forming=found.label(found.columns.time[-1]).isoformat() if found.forming else None,
        warnings=list(found.warnings),
        bars=[BarLine(**{**bar._asdict(), "time": bar.time.isoformat()}) for bar in shown],
        total=len(found),
    )


def _line(quote: Quote) -> QuoteLine:
    change = (quote.price / quote.previous_close - 1) * 100 if quote.previous_close else None
    return QuoteLine(**dict(quote), change_percent=change, stale=quote.stale)


def _age(closed: datetime, now: datetime) -> timedelta:
    return timedelta(minutes=max((now - closed) // timedelta(minutes=1), 0))
