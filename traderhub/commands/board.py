from typing import Annotated, Literal

from gateway.api import READ, Group, Result, Row, Services, about
from gateway.api.sourced import AsOf
from traderhub.boards import BOARDS
from traderhub.boards.rotation import Rotation
from traderhub.boards.views import Board
from traderhub.hub import Hub

board = Group("Boards: a whole question answered in one call.", default="list")

Name = Literal[
    "macro", "movers", "calendar", "valuation", "term-structure", "global-macro", "shipping", "fed", "rotation"
]


class BoardLine(Row):
    board: str
    shows: str


class Entries(Result):
    boards: list[BoardLine]


@board.command(effect=READ)
def list_() -> Entries:
    """List the boards."""
    boards = {**BOARDS, "rotation": Rotation}
    entries = [BoardLine(board=name, shows=(build.__doc__ or "").partition("\n")[0]) for name, build in boards.items()]
    return Entries(boards=entries, note="See one with: traderhub board get --board macro")


@board.command(effect=READ, example="--board macro")
def get(
    services: Services,
    board: Annotated[Name, about("Which board.")],
    full: Annotated[bool, about("Every row, where a board shows only some.")] = False,
) -> Board:
    """Show a board. Its parts load side by side, and one that fails is named while the rest are shown."""
    return services.get(Rotation).board(None) if board == "rotation" else BOARDS[board](services.get(Hub), full)


@board.command(effect=READ, example="--as-of 2026-06-30")
def rotation(sectors: Rotation, as_of: AsOf = None) -> Board:
    """Show the eleven US sector ETFs against SPY, from a day to six months."""
    return sectors.board(as_of)
