"""Corporate actions: splits and dividends. A split's ratio is a fraction, since 1 for 3 has no exact decimal."""

import re
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import PlainValidator, WithJsonSchema

from gateway.api import Number, Value, about, plain

MOST_SHARES = 100_000  # on either side of a ratio
_WRITTEN = re.compile(r"(\d{1,6}(?:\.\d{1,30})?)(?:\s*(?::|/|-?for-?)\s*(\d{1,6}(?:\.\d{1,6})?))?", re.ASCII)


class Action(Value):
    """Takes effect before the open of `on`. For every `per` shares, a holder gets `amount` in new shares or in cash.

    A split of 1 for 1 says that a gap in the prices was a real move.
    """

    kind: Literal["split", "dividend"]
    on: date
    amount: Number
    per: int = 1

    @classmethod
    def split(cls, on: date, ratio: Fraction, **more: object) -> Self:
        return cls.model_validate(
            {"kind": "split", "on": on, "amount": ratio.numerator, "per": ratio.denominator, **more}
        )

    @property
    def ratio(self) -> Fraction:
        """New shares for each old one, which for a dividend is 1."""
        return as_ratio(self.amount / self.per) if self.kind == "split" else Fraction(1)

    def __str__(self) -> str:
        what = f"{self.ratio.numerator} for {self.ratio.denominator}" if self.kind == "split" else plain(self.amount)
        return f"a {self.kind} of {what} on {self.on}"


def as_ratio(number: Decimal | Fraction | float) -> Fraction:
    """The simple fraction that a source has rounded, such as 1/3 for 0.333333."""
    exact = Fraction(str(number))
    simple = exact.limit_denominator(1000)
    return simple if abs(simple - exact) <= exact / 50_000 else exact


def times(amount: Decimal, ratio: Fraction) -> Decimal:
    return amount * ratio.numerator / ratio.denominator


def read_ratio(typed: object) -> Fraction:
    found = _WRITTEN.fullmatch(str(typed).strip().lower())
    new, old = map(Fraction, found.groups("1")) if found else (Fraction(0), Fraction(0))
    if not (new and old and max(new / old, old / new) <= MOST_SHARES):
        raise ValueError("write new shares to old, such as 4, 3:2 or 1:3")
    return as_ratio(new / old)


Ratio = Annotated[
    Fraction,
    PlainValidator(read_ratio),
    WithJsonSchema({"type": "string"}),
    about("New shares to old, such as 4, 3:2 or 1:3."),
]
