"""What a command returns. Every surface draws it from the fields alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import Annotated, ClassVar, Self, TypeVar, get_origin

from gateway.api.values import Value, about

T = TypeVar("T")

DEFAULT_LIMIT = 50


class Shown(Enum):
    """How a field appears as text: `Annotated[str, MARKDOWN]`."""

    DETAIL = "only in JSON and CSV, or when --fields names it"
    MARKDOWN = "a block of prose, rendered on a terminal"
    VERBATIM = "a block with no label, line for line"
    QUOTED = "outside text: each line starts with >, so that none can pass for Alice's own"
    IF_ANY = "a main table that is no part of the answer when it has no rows"
    PICTURE = "a column that a terminal shows, and that is a DETAIL elsewhere"


DETAIL, MARKDOWN, VERBATIM, IF_ANY = Shown.DETAIL, Shown.MARKDOWN, Shown.VERBATIM, Shown.IF_ANY
QUOTED, PICTURE = Shown.QUOTED, Shown.PICTURE


class Row(Value):
    """A list of these is a table."""


class Result(Row):
    """A list of these is a run of sections."""

    note: Annotated[str | None, about("What happened, and what to do next, in words.")] = None


@dataclass(frozen=True)
class Page:
    """The rows that were asked for. A command takes this where it can avoid reading the others."""

    limit: int | None = DEFAULT_LIMIT
    offset: int = 0

    @property
    def end(self) -> int | None:
        return None if self.limit is None else self.offset + self.limit

    def of(self, rows: Sequence[T]) -> list[T]:
        return list(rows[self.offset : self.end])


class Listing(Result):
    """A result whose first list is paged. A command that takes a `Page` cuts it and sets `total` itself."""

    pages_back: ClassVar[bool] = False  # whether offsets count from the last row, which a cut then keeps

    total: int = 0
    offset: int = 0
    next_offset: Annotated[int | None, about("Where the next page starts, if rows were left out.")] = None

    def paged(self, page: Page, *, already_cut: bool) -> Self:
        field = main_list(type(self))
        assert field, "a listing has a list"
        rows = getattr(self, field)
        total, rows = (self.total, rows) if already_cut else (len(rows), page.of(rows))
        end = page.offset + len(rows)
        return self.but(**{field: rows}, total=total, offset=page.offset, next_offset=end if end < total else None)


@cache
def main_list(model: type[Row]) -> str | None:
    """The field that paging, --csv and --fields apply to."""
    return next((name for name, field in model.model_fields.items() if get_origin(field.annotation) is list), None)
