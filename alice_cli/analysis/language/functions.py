"""Every function that a script can call, by name."""

import ast
from collections.abc import Callable
from functools import cache, partial, reduce
from inspect import Signature, signature
from typing import Any, cast

import numpy as np
from pydantic import TypeAdapter, ValidationError

from alice_cli.analysis.indicators import extras, library
from alice_cli.analysis.indicators.indicator import Indicator
from alice_cli.analysis.language.operators import OPERATORS, choose, pointwise, truth
from alice_cli.analysis.script import Mistake
from alice_cli.analysis.values import Series, Value, aligned, as_series, as_whole, expected, too_few
from gateway.api import did_you_mean
from traderhub.market.bars.intervals import SECONDS, Interval, TypedInterval
from traderhub.market.bars.series import Bars

Function = Callable[..., Value]
Load = Callable[[str, Interval | None, int | None], Bars]

_INTERVAL: TypeAdapter[Interval] = TypeAdapter(TypedInterval)

# Given one series and nothing else, each of these boils all of it down to one value.
SUMMARIES = frozenset({"len", "min", "max", "sum", "mean", "median", "std", "any", "all"})


def bars(load: Load, symbol: Value, interval: Value | None = None, count: Value | None = None) -> Bars:
    """A symbol's closed bars, daily unless told otherwise."""
    if not isinstance(symbol, str):
        raise expected('a symbol in quotes, such as "SPY"', symbol)
    try:
        length = None if interval is None else _INTERVAL.validate_python(interval)
    except ValidationError:
        raise Mistake(f"the interval is one of {', '.join(SECONDS)}", 'write bars("SPY", "1d", 500)') from None
    return load(symbol, length, None if count is None else as_whole(count, "count", least=1))


def _summary(function: Callable[..., Any], x: Value) -> float:
    if isinstance(x, list):
        if wrong := [item for item in x if not isinstance(item, float | bool)]:
            raise expected("a list of numbers", wrong[0])
        values = np.array(x, np.float64)
    else:
        values = as_series(x).values
    if not len(known := values[~np.isnan(values)]):
        raise too_few("this", 1, 0)
    number = pointwise(np.positive, float(function(known)))
    assert isinstance(number, float)
    return number


def _statistic(function: Callable[..., Any], rolling: str) -> Function:
    def call(x: Value, period: Value | None = None) -> Value:
        return _summary(function, x) if period is None else library.indicator(rolling)(x, period)

    call.__doc__ = f"The {function.__name__} of a whole series or list, or over a moving period."
    return call


def _extreme(whole: Callable[..., Any], pairwise: Callable[..., Any], rolling: str) -> Function:
    def call(x: Value, *others: Value) -> Value:
        if not others:
            return _summary(whole, x)
        if isinstance(x, Series | Bars) and isinstance(others[0], float) and others[0] > 1:
            hint = f"for a period write {rolling}(x, {others[0]:g}), and for a bound put the number first"
            raise Mistake(f"{others[0]:g} could be a period or a bound", hint)
        return reduce(lambda one, other: pointwise(pairwise, one, other), others, x)

    call.__doc__ = f"The {rolling} value of a whole series or list, or of several values bar by bar."
    return call


def _each(function: Callable[..., Any]) -> Function:
    def call(x: Value) -> Value:
        return pointwise(function, x)

    call.__doc__ = f"The {function.__name__} of a number, or of each value of a series."
    return call


def _round(x: Value, places: Value = 0.0) -> Value:
    """To so many places, with halves going away from zero."""
    scale = 10.0 ** min(as_whole(places, "places", least=-15), 15)
    return pointwise(lambda values: np.copysign(np.floor(np.abs(values) * scale + 0.5), values) / scale, x)


def _length(x: Value) -> Value:
    """How many bars or items there are."""
    return float(len(x if isinstance(x, list | dict) else as_series(x)))


def _crossover(x: Value, y: Value) -> Value:
    """True at the bar where x is above y and at the bar before was not."""
    if isinstance(x, Series) and isinstance(y, Series):
        x, y = aligned([x, y])
    above = as_series(OPERATORS[ast.Gt](x, y))
    return pointwise(lambda now, before: now * (1 - before), above, extras.shift(above), is_condition=True)


def _crossunder(x: Value, y: Value) -> Value:
    """True at the bar where x is below y and at the bar before was not."""
    return _crossover(y, x)


def _cross(x: Value, y: Value) -> Value:
    """True at the bar where x crosses y, either way."""
    return OPERATORS[ast.Or](_crossover(x, y), _crossover(y, x))


def _truths(function: Callable[..., Any]) -> Function:
    def call(x: Value) -> Value:
        return bool(_summary(function, [truth(item) for item in x] if isinstance(x, list) else truth(x)))

    call.__doc__ = f"Whether {function.__name__} of a list of truths, or of a condition's bars, hold."
    return call


_OWN: dict[str, Function] = {
    "bars": partial(bars, cast(Load, None)),  # for its signature: the interpreter brings the loader
    "len": _length,
    "min": _extreme(np.min, np.minimum, "lowest"),
    "max": _extreme(np.max, np.maximum, "highest"),
    "sum": _statistic(np.sum, "sum"),
    "mean": _statistic(np.mean, "sma"),
    "median": _statistic(np.median, "median"),
    "std": _statistic(np.std, "stddev"),
    "any": _truths(np.any),
    "all": _truths(np.all),
    "round": _round,
    "where": choose,
    "shift": extras.shift,
    "correlation": extras.correlation,
    "correl": extras.correlation,
    "vwap": extras.vwap,
    "crossover": _crossover,
    "crossunder": _crossunder,
    "cross": _cross,
    "log": _each(np.log),
    "ln": _each(np.log),
    **{name: _each(getattr(np, name)) for name in ("abs", "sign", "sqrt", "exp", "log10", "floor", "ceil")},
    **{indicator.name: indicator for indicator in extras.INDICATORS},
}
_KNOWN_ELSEWHERE_AS = {
    "bollinger": "bbands",
    "corr": "correlation",
    "pct_change": "returns",
    "diff": "mom",
    "stdev": "std",
    "lag": "shift",
    "crosses_above": "crossover",
    "crosses_below": "crossunder",
}

NAMES = sorted(_OWN.keys() | library.NAMES)


def find(name: str) -> Function:
    key = name.lower()
    if key in _OWN:
        return _OWN[key]
    if key in library.NAMES:
        return library.indicator(key)
    near = did_you_mean(_KNOWN_ELSEWHERE_AS[key], [_KNOWN_ELSEWHERE_AS[key]]) if key in _KNOWN_ELSEWHERE_AS else ""
    raise Mistake(f'no function "{name}"{near or did_you_mean(name, NAMES)}', "see: alice analysis functions")


@cache
def parameters(name: str) -> Signature:
    return signature(find(name))


def description(name: str) -> str:
    function = find(name)
    return function.what if isinstance(function, Indicator) else getattr(function, "func", function).__doc__ or ""


def fields(name: str) -> list[str]:
    function = find(name)
    return list(function.fields) if isinstance(function, Indicator) else []


def usage(name: str) -> str:
    if isinstance(function := find(name), Indicator):
        return function.usage
    shown = []
    for each in parameters(name).parameters.values():
        default = f"{each.default:g}" if isinstance(each.default, float) else "…"
        stars = "*" if each.kind is each.VAR_POSITIONAL else ""
        shown.append(f"{stars}{each.name}" if each.default is each.empty else f"{each.name}={default}")
    return f"{name}({', '.join(shown)})"
