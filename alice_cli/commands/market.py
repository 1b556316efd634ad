from typing import Annotated

from alice_cli.bars.imports import Imports
from alice_cli.bars.intervals import Adjustment, Interval, TypedInterval
from alice_cli.bars.reader import read_bars
from gateway.api import WRITE, Call, Group, Result, about
from gateway.api.sheets import DateOrder, DecimalMark, Dialect, Zone
from gateway.api.symbols import spelled

market = Group("Symbols, quotes and bars, from public sources and your own files.")

Symbol = Annotated[str, about("Such as AAPL, BRK.B, 0700.HK, BTC/USD, EUR/USD, ^GSPC or GC=F.")]


class Imported(Result):
    symbol: str
    interval: Interval
    bars: int
    first: str
    last: str


@market.command(effect=WRITE, example="--symbol SPY --file SPY.csv")
def import_(
    call: Call,
    imports: Imports,
    symbol: Symbol,
    file: Annotated[str, about("Bars, as Yahoo, Nasdaq, TradingView or a spreadsheet exports them.")],
    interval: Annotated[TypedInterval | None, about("Their length, where their times do not show it.")] = None,
    adjusted: Annotated[Adjustment, about("What the prices are adjusted for.")] = "unknown",
    currency: Annotated[str | None, about("Of the prices, such as USD.", pattern="^[A-Za-z]{3,5}$")] = None,
    date_order: DateOrder = None,
    decimal: DecimalMark = None,
    timezone: Zone = None,
) -> Imported:
    """Keep a file of bars for research. From then on it comes before any remote source of that symbol."""
    symbol = spelled(symbol)
    call.channel.progress(f"reading {file}")
    read = read_bars(call.read_file(file), file, Dialect(date_order, decimal, timezone))
    bars = imports.add(symbol, read, interval, adjusted, currency)
    first, last = (bars.label(time).isoformat() for time in bars.columns.time[[0, -1]])
    return Imported(symbol=symbol, interval=bars.interval, bars=len(bars), first=first, last=last)
