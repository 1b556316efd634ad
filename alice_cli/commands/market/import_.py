from typing import Annotated

from alice_cli.commands.market import market
from gateway.api import WRITE, Call, Result, about
from gateway.formats.sheets import DateOrder, DecimalMark, Dialect, Zone
from traderhub.market.bars import imports
from traderhub.market.bars.folder import Imports
from traderhub.market.bars.intervals import Adjustment, Interval, TypedInterval
from traderhub.market.bars.reader import read_bars
from traderhub.market.bars.series import label_of
from traderhub.market.instruments import Symbol, identify
from traderhub.market.money import PriceUnit


class Imported(Result):
    symbol: str
    interval: Interval
    bars: Annotated[int, about("How many the file had.")]
    actions: Annotated[int | None, about("How many splits and dividends it listed.")] = None
    first: str
    last: str


@market.command(effect=WRITE, example="--symbol SPY --file SPY.csv")
def import_(
    call: Call,
    folder: Imports,
    symbol: Symbol,
    file: Annotated[str, about("Bars, as Yahoo, Nasdaq, TradingView or a spreadsheet exports them.")],
    interval: Annotated[TypedInterval | None, about("Their length, where their times do not show it.")] = None,
    adjusted: Annotated[Adjustment | None, about("What the prices are adjusted for.")] = None,
    currency: PriceUnit = None,
    date_order: DateOrder = None,
    decimal: DecimalMark = None,
    timezone: Zone = None,
) -> Imported:
    """Keep a file of bars for research. From then on it comes before any remote source of that symbol.

    The file replaces what was imported for the same stretch of time, and leaves the rest.
    """
    symbol = identify(symbol).symbol
    call.channel.progress(f"reading {file}")
    bars = read_bars(call.read_file(file), file, Dialect(date_order, decimal, timezone))
    interval = imports.add(folder, symbol, bars, interval, adjusted, currency)
    first, last = (time.isoformat() for time in bars.span)
    slips = imports.series(folder, symbol, interval)[1].label.slips
    note = f"Check {label_of(slips[0], is_daily=True)}: the price steps about a hundredfold." if slips else None
    return Imported(
        symbol=symbol,
        interval=interval,
        bars=len(bars),
        actions=len(bars.actions) or None,
        first=first,
        last=last,
        note=note,
    )
