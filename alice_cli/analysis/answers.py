"""A script's answer as plain data."""

import math
from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from alice_cli.analysis.script import Mistake
from alice_cli.analysis.values import FIELDS, Series, Value, field, one_interval
from gateway.api import Page
from traderhub.market.bars.intervals import DAY, SECONDS, Interval
from traderhub.market.bars.series import Bars, Times, moment

MAX_COLUMNS = 100
MAX_CELLS = 1_000_000


def newest(answer: Value) -> Any:
    """An answer with each series in it replaced by its newest value."""
    match answer:
        case Series():
            return newest(answer.at(-1))
        case Bars():
            return {name: newest(series) for name, series in named_series(answer) if not math.isnan(series.values[-1])}
        case dict():
            return {name: newest(item) for name, item in answer.items()}
        case list():
            return [newest(item) for item in answer]
    return answer if isinstance(answer, bool | str) else figure(answer)


def named_series(answer: Value, name: str = "") -> Iterator[tuple[str, Series]]:
    if isinstance(answer, Series):
        yield name or "value", answer
    elif isinstance(answer, Bars):
        yield from named_series({each: field(answer, each) for each in FIELDS}, name)
    elif isinstance(answer, dict | list):
        for key, item in answer.items() if isinstance(answer, dict) else enumerate(answer):
            yield from named_series(item, f"{name}.{key}" if name else str(key))


def table(answer: Value, page: Page) -> tuple[list[dict[str, Any]], int]:
    """A page of the answer's series side by side, newest first, and how many bars have a value in all."""
    columns = dict(named_series(answer))
    if not columns:
        return [], 0
    if len(columns) > MAX_COLUMNS:
        raise Mistake(f"the answer has over {MAX_COLUMNS} series", "take [-1] of each", code="too-large")
    if "time" in columns:
        raise Mistake('"time" is the name of the column of dates', "call that series something else")
    series = list(columns.values())
    one_interval(series)
    known = (one.time[~np.isnan(one.values)] for one in series)
    times: Times = reduce(lambda one, other: one if np.array_equal(one, other) else np.union1d(one, other), known)
    shown = times[::-1][page.offset : page.end]
    if len(shown) * len(columns) > MAX_CELLS:
        raise Mistake(f"the answer has over {MAX_CELLS:,} values", "ask for a part with --limit", code="too-large")
    cells = {"time": [label(time, series[0].interval) for time in shown.tolist()]}
    for name, one in columns.items():
        plain: Any = bool if one.is_condition else figure
        cells[name] = [None if math.isnan(value) else plain(value) for value in one.on(shown).tolist()]  # type: ignore[misc]
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)], len(times)


def figure(number: float, digits: int = 12) -> float:
    """Without the noise in a float's last places, and without a point if it is whole."""
    number = float(f"{number:.{digits}g}")
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def label(time: int, interval: Interval) -> str:
    return (moment(time).date() if SECONDS[interval] >= DAY else moment(time)).isoformat()
