from alice_cli.commands.market import market
from gateway.api import READ, Listing, Row
from traderhub.market.bars.folder import Imports
from traderhub.market.bars.imports import series
from traderhub.market.bars.intervals import DAY, SECONDS, Adjustment, Interval
from traderhub.market.bars.series import label_of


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


@market.command(effect=READ)
def imports(imports: Imports) -> AllHeld:
    """List the bars that were imported."""
    rows = []
    for symbol in imports.symbols():
        for interval in imports.intervals(symbol):
            label, columns = series(imports, symbol, interval)[1]
            first, last = (label_of(at, is_daily=SECONDS[interval] >= DAY).isoformat() for at in columns.time[[0, -1]])
            kind = {"adjusted": label.adjusted, "currency": label.currency}
            rows.append(Held(symbol=symbol, interval=interval, bars=label.count, first=first, last=last, **kind))
    return AllHeld(imports=rows)
