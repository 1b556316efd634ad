"""A rule's conditions, judged at the close of each bar."""

from datetime import datetime
from typing import NamedTuple

import numpy as np

from alice_cli.analysis.backtest.engine import Flags
from alice_cli.analysis.language.operators import truth
from alice_cli.analysis.study import Study
from alice_cli.analysis.values import Series, Value, field, one_interval
from gateway.api import BadInput
from traderhub.market.bars.series import Bars, Floats


class Signals(NamedTuple):
    bars: Bars
    entries: Flags
    exits: Flags


def signals(study: Study, bars: Bars, entry: str, exit: str | None, start: datetime | None) -> Signals:
    """From `start`, or from the first bar at which both conditions can be judged if that is later."""
    entries = _judged(study, bars, entry, "entry")
    exits = _judged(study, bars, exit or "false", "exit")
    known = ~(np.isnan(entries) | np.isnan(exits))
    if start:
        known[: bars.columns.time.searchsorted(int(start.timestamp()))] = False
    if not known[:-1].any():
        message = f"too few bars: {bars.symbol} has none at which the rule can be judged and then filled"
        raise BadInput(message, "use an earlier --since, a later --as-of or shorter periods", code="too-few-bars")
    tested = slice(int(known.argmax()), None)
    bars = bars.rows(tested)
    if bars.columns.low.min() <= 0:
        day = bars.label(bars.columns.time[bars.columns.low.argmin()])
        raise BadInput(f"{bars.symbol} was at or below 0 on {day}, so it has no returns", "test before or after that")
    return Signals(bars, entries[tested] == 1, exits[tested] == 1)


def _judged(study: Study, bars: Bars, script: str, label: str) -> Floats:
    def at_each_bar(answer: Value) -> Floats:
        if not isinstance(answer := truth(answer), Series):
            return np.broadcast_to(float(bool(answer)), len(bars))
        one_interval([field(bars, "close"), answer])
        return answer.on(bars.columns.time)

    values: Floats = study.run(script, label, about=bars, each_bar=True, finish=at_each_bar)
    return values
