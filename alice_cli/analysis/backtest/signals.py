"""A rule's conditions, judged at the close of each bar, and laid on the finest bars that there are."""

import contextlib
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from alice_cli.analysis.backtest.engine import Flags
from alice_cli.analysis.language.operators import truth
from alice_cli.analysis.study import Study
from alice_cli.analysis.values import Series, Value, field, one_interval
from gateway.api import BadInput
from gateway.api.errors import NoData
from traderhub.market.bars import gaps
from traderhub.market.bars.intervals import DAY, SECONDS
from traderhub.market.bars.series import Bars, Floats, Times
from traderhub.market.instruments import identify


class Signals(NamedTuple):
    """`periods` has the first of `bars` in each of the longer ones that were judged, where they differ."""

    bars: Bars
    entries: Flags
    exits: Flags
    judged: int
    periods: list[int]


def signals(study: Study, bars: Bars, entry: str, exit: str | None, start: datetime | None) -> Signals:
    """From `start`, or from the first bar at which both conditions can be judged if that is later."""
    entries, exits = _judged(study, bars, entry, "entry"), _judged(study, bars, exit or "false", "exit")
    known = ~(np.isnan(entries) | np.isnan(exits))
    fine, first_known = _finest(study, bars), int(known.argmax())
    closes = np.arange(0) if fine is bars else fine.columns.end.searchsorted(bars.columns.end + 1, "right") - 1
    first = first_known if fine is bars or not first_known else int(closes[first_known])
    first = max(first, int(fine.columns.time.searchsorted(int(start.timestamp()))) if start else 0)
    if not known.any() or first >= len(fine) - 1:
        message = f"too few bars: {bars.symbol} has none at which the rule can be judged and then filled"
        raise BadInput(message, "use an earlier --since, a later --as-of or shorter periods", code="too-few-bars")
    tested = fine.rows(slice(first, None))
    _require_sound(tested)
    if fine is bars:
        return Signals(tested, entries[first:] == 1, exits[first:] == 1, len(tested), [])
    later = closes[closes >= first] - first
    laid = (_laid_on(len(tested), later, values) for values in (entries, exits))
    return Signals(tested, next(laid), next(laid), len(later), [0, *(later + 1).tolist()])


def _laid_on(count: int, closes: Times, values: Floats) -> Flags:
    """The first short bar has the verdict of the long one before, so a test from January trades in January."""
    flags, earlier = np.zeros(count, bool), len(values) - len(closes)
    is_constant = values.strides == (0,)
    flags[0] = (earlier or is_constant) and values[earlier - 1] == 1
    flags[closes] = values[earlier:] == 1
    return flags


def _finest(study: Study, bars: Bars) -> Bars:
    if bars.made_of is None and SECONDS[bars.interval] > DAY:
        with contextlib.suppress(NoData):  # a file of weeks or months may have one of days beside it
            days = study.bars(bars.symbol, "1d")
            if (
                days.columns.time[0] <= bars.columns.time[0] + 7 * DAY
                and days.columns.end[-1] >= bars.columns.end[-1] - 7 * DAY
            ):
                return replace(bars, made_of=("1d", days.columns)).finest()
    return bars.finest()


def _require_sound(bars: Bars) -> None:
    if bars.columns.low.min() <= 0:
        day = bars.label(bars.columns.time[bars.columns.low.argmin()])
        raise BadInput(f"{bars.symbol} was at or below 0 on {day}, so it has no returns", "test before or after that")
    for gap in gaps.unexplained(bars) if identify(bars.symbol).can_split else ():
        if gap.split:
            raise gap.refusal(bars.symbol, "nothing was tested")


def _judged(study: Study, bars: Bars, script: str, label: str) -> Floats:
    def at_each_bar(answer: Value) -> Floats:
        if not isinstance(answer := truth(answer), Series):
            return np.broadcast_to(float(bool(answer)), len(bars))
        one_interval([field(bars, "close"), answer])
        return answer.on(bars.columns.time)

    values: Floats = study.run(script, label, about=bars, each_bar=True, finish=at_each_bar)
    return values
