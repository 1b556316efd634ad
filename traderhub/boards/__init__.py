"""Boards. The first line of each one's docstring is what `board list` says of it."""

from collections.abc import Callable

from traderhub.boards import economies, markets
from traderhub.boards.views import Board
from traderhub.hub import Hub

BOARDS: dict[str, Callable[[Hub, bool], Board]] = {
    "macro": economies.macro,
    "movers": markets.movers,
    "calendar": markets.calendar,
    "valuation": markets.valuation,
    "term-structure": markets.term_structure,
    "global-macro": economies.global_macro,
    "shipping": economies.shipping,
    "fed": economies.fed,
}
