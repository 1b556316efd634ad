"""Arithmetic, comparisons and logic, on numbers and series alike. What is not known stays not known."""

import ast
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from alice_cli.analysis.script import Mistake
from alice_cli.analysis.values import Series, Value, aligned, expected, finite

Operator = Callable[..., Value]


def pointwise(function: Callable[..., Any], *operands: Value, is_condition: bool = False) -> Value:
    """Apply a numpy function bar by bar, on the dates that the series share."""
    for operand in operands:
        if not isinstance(operand, Series | float | bool):
            raise expected("a number or a series", operand)
    series = [operand for operand in operands if isinstance(operand, Series)]
    if not series:
        number = float(function(*np.array(operands, np.float64)))
        if not math.isfinite(number):
            raise Mistake("this has no value: it divides by zero, overflows, or is not defined", code="no-value")
        return bool(number) if is_condition else number
    series = aligned(series)
    cut = iter(series)
    values = function(*(next(cut).values if isinstance(each, Series) else float(each) for each in operands))  # type: ignore[arg-type]
    return series[0].of(finite(values), is_condition=is_condition)


def is_truth(value: Value) -> bool:
    return isinstance(value, bool) or (isinstance(value, Series) and value.is_condition)


def truth(value: Value) -> Value:
    if not is_truth(value):
        raise Mistake(expected("a condition", value).message, "compare it with something, as in x > 0")
    return value


def choose(condition: Value, then: Value, otherwise: Value) -> Value:
    """One value where a condition holds, and another where it does not."""

    def pick(test: Any, one: Any, other: Any) -> Any:
        return np.where(np.isnan(test), np.nan, np.where(test, one, other))

    return pointwise(pick, truth(condition), then, otherwise, is_condition=is_truth(then) and is_truth(otherwise))


def arithmetic(function: Callable[..., Any]) -> Operator:
    return lambda *operands: pointwise(function, *operands)


def _unless_unknown(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda left, right: np.where(np.isnan(left) | np.isnan(right), np.nan, function(left, right))


def _comparison(function: Callable[..., Any]) -> Operator:
    return lambda left, right: pointwise(_unless_unknown(function), left, right, is_condition=True)


def _logic(function: Callable[..., Any]) -> Operator:
    return lambda *operands: pointwise(function, *map(truth, operands), is_condition=True)


OPERATORS: dict[type, Operator] = {
    ast.Add: arithmetic(np.add),
    ast.Sub: arithmetic(np.subtract),
    ast.Mult: arithmetic(np.multiply),
    ast.Div: arithmetic(np.divide),
    ast.FloorDiv: arithmetic(np.floor_divide),
    ast.Mod: arithmetic(np.mod),
    ast.Pow: arithmetic(_unless_unknown(np.power)),  # numpy has NaN ** 0 as 1
    ast.USub: arithmetic(np.negative),
    ast.UAdd: arithmetic(np.positive),
    ast.Lt: _comparison(np.less),
    ast.LtE: _comparison(np.less_equal),
    ast.Gt: _comparison(np.greater),
    ast.GtE: _comparison(np.greater_equal),
    ast.Eq: _comparison(np.equal),
    ast.NotEq: _comparison(np.not_equal),
    ast.And: _logic(lambda left, right: np.where((left == 0) | (right == 0), 0.0, left * right)),
    ast.Or: _logic(lambda left, right: np.where((left == 1) | (right == 1), 1.0, left + right)),
    ast.Not: _logic(lambda operand: 1 - operand),
}
