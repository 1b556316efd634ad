from typing import Annotated, Any

from alice_cli.analysis import answers
from alice_cli.analysis.language import functions as catalog
from alice_cli.analysis.results import Studied
from alice_cli.analysis.study import Study
from alice_cli.commands.analysis import analysis
from gateway.api import DETAIL, READ, TIMELESS, Clock, Listing, Page, Row, Text, about
from gateway.api.results import IF_ANY
from gateway.api.sourced import AsOf
from traderhub.market.bars.intervals import Adjustment, Forming, Interval
from traderhub.market.bars.store import BarStore


class Input(Row):
    symbol: str
    interval: Interval
    bars: int
    first: str
    last: str
    source: str
    adjusted: Adjustment
    forming: bool


class Answer(Studied, Listing):
    value: Annotated[Any, about("The answer, in which a series stands for its newest value.")]
    series: Annotated[list[dict[str, Any]], IF_ANY, about("The answer's series side by side, newest first.")]
    inputs: Annotated[list[Input], DETAIL]


class Function(Row):
    call: str
    fields: list[str]
    what: str


class Functions(Listing):
    functions: list[Function]


@analysis.command(effect=READ, example="""--script 'rsi(bars("SPY").close, 14)[-1]'""")
def quant(
    history: BarStore,
    clock: Clock,
    page: Page,
    script: Annotated[Text, about("Lines of name = value, then the answer. A semicolon also ends a line.")],
    as_of: AsOf = None,
    forming: Forming = False,
) -> Answer:
    """Run a script over closed bars.

    bars("SPY") or bars("SPY", "1h", 500) has .open .high .low .close .volume. Indicators take and give series, and
    [-1] is the newest value. Series are lined up by date. A dict gives several answers at once:

      c = bars("SPY").close; {"rsi": rsi(c, 14)[-1], "above": c[-1] > sma(c, 200)[-1]}
    """
    study = Study(history, clock, as_of, forming=forming)
    value, (rows, total) = study.run(script, finish=lambda found: (answers.newest(found), answers.table(found, page)))
    inputs = [
        Input(
            symbol=bars.symbol,
            interval=bars.interval,
            bars=len(bars),
            first=answers.label(bars.columns.time[0], bars.interval),
            last=answers.label(bars.columns.time[-1], bars.interval),
            source=bars.source,
            adjusted=bars.adjusted,
            forming=bars.forming,
        )
        for bars in study.loaded
    ]
    note = "The newest bar is still forming, so this will change." if any(each.forming for each in inputs) else None
    return Answer(value=value, series=rows, total=total, inputs=inputs, note=note, **study.provenance())


@analysis.command(effect=READ, example="--query bollinger", time=TIMELESS)
def functions(query: Annotated[str, about("Only those with this in their name or description.")] = "") -> Functions:
    """List the functions that scripts can call, with their defaults and fields."""
    rows = (
        Function(call=catalog.usage(name), fields=catalog.fields(name), what=catalog.description(name))
        for name in catalog.NAMES
    )
    return Functions(
        functions=[row for row in rows if query.lower() in f"{row.call.partition('(')[0]} {row.what}".lower()]
    )
