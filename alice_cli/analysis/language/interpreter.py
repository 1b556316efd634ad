"""Works out the value of a checked script."""

import ast
from collections.abc import Callable, Mapping
from functools import reduce
from itertools import pairwise

import numpy as np

from alice_cli.analysis.indicators.extras import shift
from alice_cli.analysis.language import functions
from alice_cli.analysis.language.allowance import Allowance
from alice_cli.analysis.language.checker import TRUTHS
from alice_cli.analysis.language.operators import OPERATORS, choose
from alice_cli.analysis.script import Mistake, Script
from alice_cli.analysis.values import FIELDS, Series, Value, as_whole, expected, field, kind, too_few
from gateway.api import AliceError, did_you_mean
from traderhub.market.bars.series import Bars


class Interpreter:
    """`given` are the names that the script starts with.

    With `each_bar`, the script is a question that is put at every bar in turn: `[-1]` is the bar in hand and `[-2]`
    the one before, and whatever would read the series as a whole is refused.
    """

    def __init__(
        self, script: Script, load: functions.Load, given: Mapping[str, Value], *, each_bar: bool = False
    ) -> None:
        self._script, self._load, self._each_bar = script, load, each_bar
        self._names: dict[str, Value] = {**TRUTHS, **given}
        self._allowance = Allowance()

    def run(self, finish: Callable[[Value], Value] = lambda answer: answer) -> Value:
        """A mistake that `finish` finds in the answer is placed at the last line."""
        with np.errstate(all="ignore"):
            for name, node in self._script.steps:
                answer = self._names[name or ""] = self._value(node)
            try:
                return finish(answer)
            except AliceError as error:
                raise self._script.locate(node, error) from None

    def _value(self, node: ast.expr) -> Value:
        try:
            value = self._compute(node)
            self._allowance.spend(value)
        except AliceError as error:
            raise self._script.locate(node, error) from None
        return value

    def _compute(self, node: ast.expr) -> Value:
        value = self._value
        match node:
            case ast.Constant(bool(constant) | str(constant)):
                return constant
            case ast.Constant(int(number) | float(number)):
                return float(number)
            case ast.Name(name):
                return self._names[name]
            case ast.BinOp(left, op, right):
                return OPERATORS[type(op)](value(left), value(right))
            case ast.UnaryOp(op, operand):
                return OPERATORS[type(op)](value(operand))
            case ast.BoolOp(op, operands):
                return reduce(OPERATORS[type(op)], map(value, operands))
            case ast.Compare(left, ops, rights):
                pairs = zip(ops, pairwise(map(value, [left, *rights])), strict=True)
                return reduce(OPERATORS[ast.And], (OPERATORS[type(op)](*pair) for op, pair in pairs))
            case ast.IfExp(test, then, otherwise):
                if isinstance(condition := value(test), bool):
                    return value(then if condition else otherwise)
                return choose(condition, value(then), value(otherwise))
            case ast.List(items):
                return [value(item) for item in items]
            case ast.Dict(keys, items):
                return {str(value(key)): value(item) for key, item in zip(keys, items, strict=True) if key}
            case ast.Attribute(whole, name):
                return _member(value(whole), name)
            case ast.Subscript(whole, ast.Slice(lower, upper)):
                start, end = (as_whole(value(each), "an index") if each else None for each in (lower, upper))
                return self._slice(value(whole), start, end)
            case ast.Subscript(whole, index):
                return self._item(value(whole), value(index))
            case ast.Call(ast.Name(name), arguments, keywords):
                named = {str(keyword.arg): value(keyword.value) for keyword in keywords}
                return self._call(name.lower(), [value(argument) for argument in arguments], named)
        raise self._script.unsupported(node)

    def _call(self, name: str, arguments: list[Value], named: dict[str, Value]) -> Value:
        if name == "bars":
            if self._each_bar and (len(arguments) > 2 or "count" in named):
                raise _looks_ahead("a count, which is taken from the newest bar,", "leave it out")
            return functions.bars(self._load, *arguments, **named)
        given = [*arguments, *named.values()]
        if self._each_bar and name in functions.SUMMARIES and len(given) == 1 and isinstance(given[0], Series | Bars):
            raise _looks_ahead(f"{name} of a whole series")
        return functions.find(name)(*arguments, **named)

    def _item(self, whole: Value, key: Value) -> Value:
        if isinstance(key, str):
            return _member(whole, key)
        index = as_whole(key, "an index")
        if isinstance(whole, Bars):
            return {name: self._item(field(whole, name), key) for name in _fields_given(whole)}
        if isinstance(whole, dict):
            return {name: self._item(item, key) for name, item in whole.items()}
        if isinstance(whole, list):
            if not -len(whole) <= index < len(whole):
                raise Mistake(f"a list of {len(whole)} has no [{index}]")
            item: Value = whole[index]
            return item
        if not isinstance(whole, Series):
            raise expected("a series", whole)
        if not self._each_bar:
            return whole.at(index)
        if index >= 0:
            raise _looks_ahead(f"[{index}], counted from the first bar,", "count back: [-1] is the bar in hand")
        return whole if index == -1 else shift(whole, float(-1 - index))

    def _slice(self, whole: Value, start: int | None, end: int | None) -> Value:
        if not isinstance(whole, Series | Bars):
            raise expected("a series", whole)
        if self._each_bar:
            raise _looks_ahead("a slice")
        if (needed := max(abs(start or 0), abs(end or 0))) > len(whole):
            raise too_few("this slice", needed, len(whole))
        if not len(part := whole.rows(slice(start, end))):
            raise Mistake("this slice holds no bars")
        if isinstance(whole, Series) and start is not None:
            whole.at(start)  # or the mean of "the last 50" could quietly be that of fewer
        return part


def _member(whole: Value, name: str) -> Value:
    if not isinstance(whole, Bars | dict):
        raise Mistake(f'{kind(whole)} has no field "{name}"')
    names = FIELDS if isinstance(whole, Bars) else whole
    if name not in names:
        raise Mistake(f'no field "{name}"{did_you_mean(name, names)}', f"the fields are: {', '.join(names)}")
    if isinstance(whole, Bars) and name not in _fields_given(whole):
        raise Mistake(f"{whole.source} gives no {name} for {whole.symbol}", code="no-value")
    return field(whole, name) if isinstance(whole, Bars) else whole[name]


def _fields_given(bars: Bars) -> tuple[str, ...]:
    volume = bars.columns.volume
    return FIELDS[:-1] if np.isnan(volume[-1]) and np.isnan(volume).all() else FIELDS


def _looks_ahead(what: str, hint: str = "use a window, as in highest(x, 20), sma(x, 20) or shift(x, 5)") -> Mistake:
    return Mistake(f"{what} would let a bar see later ones", hint, code="look-ahead")
