from datetime import datetime, timedelta
from functools import partial
from typing import Annotated

from alice_cli.commands.market import SourceName, market
from gateway.api import (
    READ,
    BadInput,
    Clock,
    Duration,
    Listing,
    Number,
    Page,
    Row,
    about,
)
from gateway.api.since import MomentOrSpan, counted_back
from gateway.api.sourced import AsOf, Sourced
from traderhub.market.bars.intervals import Adjustment, BarLength, Forming, Interval
from traderhub.market.bars.store import BarStore
from traderhub.market.instruments import Symbol

MOST_ROWS = 250_000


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


@market.command(effect=READ, example="--symbol SPY --interval 1d --since 2024-01-01")
def bars(
    history: BarStore,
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


def _age(closed: datetime, now: datetime) -> timedelta:
    return timedelta(minutes=max((now - closed) // timedelta(minutes=1), 0))
