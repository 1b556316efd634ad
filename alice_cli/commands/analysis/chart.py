from typing import Annotated

import numpy as np

from alice_cli.analysis.answers import label, named_series
from alice_cli.analysis.results import Studied
from alice_cli.analysis.study import Study
from alice_cli.analysis.values import Series, Value, expected, field, one_interval
from alice_cli.commands.analysis import analysis
from gateway.api import READ, VERBATIM, WRITE, BadInput, Call, Clock, Text, about
from gateway.api.sourced import AsOf
from gateway.formats.charts import Chart, Line, as_image, as_text, image_format
from traderhub.market.bars.intervals import BarLength
from traderhub.market.bars.series import Bars
from traderhub.market.bars.store import BarStore

MAX_LINES = 16

Drawn = tuple[str, Series, int]  # a name, its values and its panel


class Drawing(Studied):
    image: str | None = None
    chart: Annotated[str | None, VERBATIM] = None


@analysis.command(
    effect=READ, example='--symbol SPY --script "sma(close, 50)" --panel "rsi(close, 14)" --image spy.png'
)
def chart(
    call: Call,
    history: BarStore,
    clock: Clock,
    symbol: Annotated[str | None, about("Draw its closes. Scripts then know its fields by name, and it as b.")] = None,
    script: Annotated[list[Text], about("A series, or a dict of them, for the main panel.", max_length=8)] = [],
    panel: Annotated[list[Text], about("The same, for a small panel with its own scale.", max_length=4)] = [],
    interval: BarLength = "1d",
    count: Annotated[int, about("How many of the newest bars to show.", ge=2, le=50_000)] = 250,
    image: Annotated[str | None, WRITE, about("Write the chart to this .png or .svg file, in place of text.")] = None,
    width: Annotated[int, about("Of the text, in characters.", ge=30, le=300)] = 78,
    as_of: AsOf = None,
) -> Drawing:
    """Draw a symbol and indicators, or any series, as text or as an image."""
    if not (symbol or script):
        raise BadInput("there is nothing to draw", "give --symbol, --script or both")
    if image:
        image_format(image)
    study = Study(history, clock, as_of, interval)
    bars = study.bars(symbol) if symbol else None
    if bars and len(bars) < count:  # a source may have more than it gives unasked
        bars = study.bars(bars.symbol, count=count)
    drawn: list[Drawn] = [(bars.symbol, field(bars, "close"), 0)] if bars else []
    for place, text in [*((0, text) for text in script), *enumerate(panel, 1)]:
        drawn += _lines(study, bars, text, place)
        if len(drawn) > MAX_LINES:
            raise BadInput(f"a chart has at most {MAX_LINES} lines", "draw two charts")
    one_interval([series for _, series, _ in drawn])
    first = drawn[0][1]
    times = first.time[~np.isnan(first.values)][-count:]
    picture = Chart(
        f"{', '.join(dict.fromkeys(each.symbol for each in study.loaded))}, {first.interval}",
        [label(time, first.interval) for time in times.tolist()],
        [Line(name, series.on(times).tolist(), place) for name, series, place in drawn],
    )
    if not image:
        return Drawing(chart=as_text(picture, width), **study.provenance())
    call.write_file(image, as_image(picture, image))
    return Drawing(image=image, **study.provenance())


def _lines(study: Study, bars: Bars | None, script: str, panel: int) -> list[Drawn]:
    def lines(answer: Value) -> list[Drawn]:
        answer = field(answer, "close") if isinstance(answer, Bars) else answer
        if isinstance(answer, Series):
            return [(script.replace("\n", ";").rpartition(";")[2].strip()[:40], answer, panel)]
        if not (found := [(name[:40], series, panel) for name, series in named_series(answer)]):
            raise expected("a series to draw", answer)
        return found

    drawn: list[Drawn] = study.run(script, about=bars, finish=lines)
    return drawn
