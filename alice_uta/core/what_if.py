"""A supposed move in a price."""

from decimal import Decimal
from typing import NamedTuple

from alice_uta.core.holdings import Position
from alice_uta.core.prices import HUNDRED
from gateway.api.errors import BadInput
from gateway.api.values import parse_number


class Shock(NamedTuple):
    amount: Decimal
    is_percent: bool

    @classmethod
    def parse(cls, text: str) -> tuple[str, "Shock"]:
        """`AAPL=-10%` or `AAPL=150`. A sign with no percent could mean either, so it is refused."""
        symbol, _, size = (part.strip() for part in text.rpartition("="))
        try:
            shock = cls(parse_number(size.removesuffix("%")), size.endswith("%"))
        except ValueError:
            shock = None
        if not symbol or not shock or (shock.amount < -HUNDRED if shock.is_percent else size[0] in "+-"):
            raise BadInput(f'--change "{text[:60]}" is neither a move nor a price', "write AAPL=-10% or AAPL=150")
        return symbol.upper(), shock


def repriced(position: Position, shock: Shock | None) -> Position:
    if shock is None or position.price is None:
        return position
    return position.but(price=position.price * (1 + shock.amount / HUNDRED) if shock.is_percent else shock.amount)
