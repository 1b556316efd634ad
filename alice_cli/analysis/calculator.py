"""Arithmetic on fractions, so that 0.1 + 0.2 is 0.3 and 1 / 3 * 3 is 1. Only roots and logarithms are rounded."""

import ast
import inspect
import math
import operator
from collections.abc import Callable
from decimal import Context, Decimal, DecimalException, Inexact
from fractions import Fraction
from typing import Any

from alice_cli.analysis.script import Mistake, Script
from gateway.api import AliceError, did_you_mean

MAX_DIGITS = 10_000
SHOWN_DIGITS = 34

_WORKING_DIGITS = 60
_MAX_BITS = math.ceil(MAX_DIGITS * math.log2(10))
_CONSTANTS = {
    "pi": "3.14159265358979323846264338327950288419716939937510582097494",
    "e": "2.71828182845904523536028747135266249775724709369995957496697",
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def calculate(text: str) -> tuple[str, bool]:
    """The answer in plain digits, and whether it is exact."""
    calculator = _Calculator(Script(text, "expression"))
    answer = calculator.run()
    whole = Context(prec=5 * MAX_DIGITS)  # room for any fraction within the limit that ends
    ends = pow(10, answer.denominator.bit_length(), answer.denominator) == 0
    is_exact = ends and not calculator.context.flags[Inexact]
    context = whole if is_exact else Context(prec=SHOWN_DIGITS)
    return format(_decimal(answer, context).normalize(context), "f"), is_exact


class _Calculator:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._names: dict[str, Fraction] = {}
        self.context = Context(prec=_WORKING_DIGITS)
        self._functions: dict[str, Callable[..., Any]] = {
            "abs": lambda x: abs(x),
            "ceil": lambda x: math.ceil(x),
            "floor": lambda x: math.floor(x),
            "trunc": lambda x: math.trunc(x),
            "round": _round,
            "min": lambda first, *rest: min((first, *rest)),
            "max": lambda first, *rest: max((first, *rest)),
            "sum": lambda first, *rest: _total(first, *rest),
            "mean": lambda first, *rest: _total(first, *rest) / (1 + len(rest)),
            "pow": self._power,
            "sqrt": lambda x: self._approximate(Context.sqrt, x),
            "exp": lambda x: self._approximate(Context.exp, x),
            "ln": lambda x: self._approximate(Context.ln, x),
            "log10": lambda x: self._approximate(Context.log10, x),
            "log2": lambda x: self._log(x, Fraction(2)),
            "log": self._log,
        }

    def run(self) -> Fraction:
        for name, node in self._script.steps:
            answer = self._names[name or ""] = self._value(node)
        return answer

    def _value(self, node: ast.expr) -> Fraction:
        try:
            return _bounded(Fraction(self._compute(node)))
        except ZeroDivisionError:
            raise self._script.fault(node, "this divides by zero") from None
        except (DecimalException, OverflowError):
            raise self._script.fault(node, "this has no value, or one too large to write") from None
        except AliceError as error:
            raise self._script.locate(node, error) from None

    def _compute(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value) if type(value) is int:
                return value
            case ast.Constant(float()):
                return _fraction(Decimal(self._script.quote(node)))
            case ast.Name(name) if name in self._names:
                return self._names[name]
            case ast.Name(name) if name in _CONSTANTS:
                self.context.flags[Inexact] = True
                return _CONSTANTS[name]
            case ast.Name(name):
                raise Mistake(f'no name "{name}"{did_you_mean(name, [*self._names, *_CONSTANTS])}')
            case ast.BinOp(left, ast.Pow(), right):
                return self._power(self._value(left), self._value(right))
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self._value(left), self._value(right))
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self._value(operand))
            case ast.Call(ast.Name(name), arguments, keywords=[]):
                items = [item for one in arguments for item in (one.elts if isinstance(one, ast.List) else [one])]
                return self._call(name, [self._value(item) for item in items])
        raise self._script.unsupported(node)

    def _call(self, name: str, arguments: list[Fraction]) -> Any:
        if not (function := self._functions.get(name.lower())):
            hint = f"the functions are: {', '.join(self._functions)}"
            raise Mistake(f'no function "{name}"{did_you_mean(name, self._functions)}', hint)
        try:
            inspect.signature(function).bind(*arguments)
        except TypeError as error:
            raise Mistake(f"{name}: {error}") from None
        return function(*arguments)

    def _power(self, base: Fraction, exponent: Fraction) -> Fraction:
        if exponent.denominator == 1 and _bits(base) * abs(exponent) <= _MAX_BITS:
            return base**exponent.numerator
        return self._approximate(Context.power, base, exponent)

    def _log(self, x: Fraction, base: Fraction | None = None) -> Fraction:
        natural = self._approximate(Context.ln, x)
        return natural if base is None else natural / self._approximate(Context.ln, base)

    def _approximate(self, function: Callable[..., Decimal], *numbers: Fraction) -> Fraction:
        return _fraction(function(self.context, *(_decimal(number, self.context) for number in numbers)))


def _round(x: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as on an invoice."""
    if places.denominator != 1 or abs(places) > 1000:
        raise Mistake("round takes a whole number of places, at most 1000")
    scale = Fraction(10) ** places.numerator
    return math.floor(abs(x) * scale + Fraction(1, 2)) / (scale if x > 0 else -scale)


def _total(total: Fraction, *rest: Fraction) -> Fraction:
    for number in rest:
        total = _bounded(total + number)
    return total


def _decimal(number: Fraction, context: Context) -> Decimal:
    return context.divide(number.numerator, number.denominator)


def _fraction(number: Decimal) -> Fraction:
    if abs(number.adjusted()) > MAX_DIGITS:
        raise _too_long()
    return Fraction(number)


def _bounded(number: Fraction) -> Fraction:
    if _bits(number) > _MAX_BITS:
        raise _too_long()
    return number


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _too_long() -> Mistake:
    return Mistake(f"this needs over {MAX_DIGITS:,} digits", "round a part of it")
