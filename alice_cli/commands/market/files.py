from typing import Annotated

from alice_cli.bars.imports import Imports
from alice_cli.bars.intervals import DAY, SECONDS, Adjustment, Interval, TypedInterval
from alice_cli.bars.reader import read_bars
from alice_cli.bars.series import label_of
from alice_cli.commands.market import market
from alice_cli.market.assets import Symbol, identify
from gateway.api import READ, WRITE, Call, Listing, Result, Row, about, form
from gateway.api.sheets import DateOrder, DecimalMark, Dialect, Zone


class Imported(Result):
    symbol: str
    interval: Interval
    bars: Annotated[int, about("How many the file had.")]
    first: str
    last: str


class Held(Row):
    symbol: str
    interval: Interval
    bars: int
    first: str
    last: str
    adjusted: Adjustment
    currency: str | None


class AllHeld(Listing):
    imports: list[Held]


class Forgotten(Result):
    symbol: str


@market.command(effect=WRITE, example="--symbol SPY --file SPY.csv")
def import_(
    call: Call,
    imports: Imports,
    symbol: Symbol,
    file: Annotated[str, about("Bars, as Yahoo, Nasdaq, TradingView or a spreadsheet exports them.")],
    interval: Annotated[TypedInterval | None, about("Their length, where their times do not show it.")] = None,
    adjusted: Annotated[Adjustment | None, about("What the prices are adjusted for.")] = None,
    currency: Annotated[
        str | None,
        about(
            "Of the prices: USD, or GBp for pence.", pattern=form("^[A-Za-z]{3,5}$", "a currency's code, such as USD")
        ),
    ] = None,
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
    interval = imports.add(symbol, bars, interval, adjusted, currency)
    first, last = (time.isoformat() for time in bars.span)
    slips = imports.series(symbol, interval)[1].label.slips
    note = f"Check {label_of(slips[0], is_daily=True)}: the price steps about a hundredfold." if slips else None
    return Imported(symbol=symbol, interval=interval, bars=len(bars), first=first, last=last, note=note)


@market.command(effect=READ)
def imports(imports: Imports) -> AllHeld:
    """List the bars that were imported."""
    rows = []
    for symbol in imports.symbols():
        for interval in imports.intervals(symbol):
            label, columns = imports.series(symbol, interval)[1]
            first, last = (label_of(at, is_daily=SECONDS[interval] >= DAY).isoformat() for at in columns.time[[0, -1]])
            kind = {"adjusted": label.adjusted, "currency": label.currency}
            rows.append(Held(symbol=symbol, interval=interval, bars=label.count, first=first, last=last, **kind))
    return AllHeld(imports=rows)


@market.command(effect=WRITE, example="--symbol SPY --yes")
def forget(call: Call, imports: Imports, symbol: Symbol) -> Forgotten:
    """Delete a symbol's imported bars, so that remote sources answer for it again."""
    symbol = identify(symbol).symbol
    if imports.intervals(symbol):
        call.confirm(f"Delete the imported bars of {symbol}?")
    imports.remove(symbol)
    return Forgotten(symbol=symbol)
