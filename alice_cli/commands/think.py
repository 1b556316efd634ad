from typing import Annotated

from alice_cli.analysis.calculator import SHOWN_DIGITS, calculate
from gateway.api import DETAIL, READ, TIMELESS, Group, Result, Text, about

think = Group("Work things out exactly.", time=TIMELESS)


class Calculation(Result):
    value: Annotated[str, about("A decimal number, with no exponent.")]
    exact: Annotated[bool, DETAIL]


@think.command(effect=READ, example='--expression "floor(100000 * 0.01 / (187.40 - 181.25))"')
def calc(expression: Annotated[Text, about("The sum. Parts can be named: risk = 500; risk / 2.35")]) -> Calculation:
    """Do exact decimal arithmetic.

    It has + - * / // % **, pi and e, and abs, ceil, floor, trunc, round, min, max, sum, mean, pow, sqrt, exp, ln,
    log, log2 and log10. round takes halves away from zero, and log is natural unless given a base.
    """
    value, is_exact = calculate(expression)
    note = None if is_exact else f"Rounded to {SHOWN_DIGITS} significant digits."
    return Calculation(value=value, exact=is_exact, note=note)
