"""Numbers as decimal strings, and records under our names."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from gateway.api.values import plain, rounded
from traderhub.sources.route import Answer, Record, Shape

Column = str | Callable[[Record], Any]

MILLIONTH, BILLIONTH = Decimal("1e-6"), Decimal("1e-9")


def number(value: Any, scale: Decimal | int = 1, places: int | None = None) -> str | None:
    """Without a float's noise. What is not a number, such as Yahoo's {} and "Infinity", is None."""
    if isinstance(value, bool) or not isinstance(value, int | float) or value - value != 0:
        return None
    exact = Decimal(value if isinstance(value, int) else f"{value:.14g}") * scale
    return plain(exact if places is None else rounded(exact, places))


def figure(field: str, scale: Decimal | int = 1, places: int | None = None) -> Column:
    return lambda row: number(row.get(field), scale, places)


def percent(field: str) -> Column:
    """Of a field that holds a fraction."""
    return figure(field, 100, 2)


def moment(seconds: float | None) -> str | None:
    return datetime.fromtimestamp(seconds, UTC).isoformat() if seconds else None


def day(seconds: float | None) -> str | None:
    return (moment(seconds) or "")[:10] or None


def pick(rows: Iterable[Record], **columns: Column) -> list[Record]:
    return [{name: row.get(of) if isinstance(of, str) else of(row) for name, of in columns.items()} for row in rows]


def newest(rows: Iterable[Record], field: str) -> Any:
    return max((row[field] for row in rows if row.get(field)), default=None)


def table(*, by: str | None = None, note: str | None = None, **columns: Column) -> Shape:
    """A shape that only renames and scales. `by` is a column of dates: it puts the newest first and gives `as_of`."""

    def shape(answer: Answer) -> Record:
        rows = pick(answer.rows, **columns)
        if by:
            rows.sort(key=lambda row: row[by], reverse=True)
        return {"rows": rows, "as_of": newest(rows, by) if by else None, "note": note}

    return shape
