"""Exact totals by year, month, week and day, so that a report reads a few rows however long the history is."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from alice_uta.ledger.periods import GRAINS, Grain, Span, label, start_of

Execute = Callable[..., list[Any]]


class Total(NamedTuple):
    """`period` is empty where no grain was asked for."""

    period: str
    keys: Sequence[str]
    amounts: list[Decimal]


class Rollup:
    """One table. Amounts are kept as text, since SQLite has no decimals."""

    def __init__(self, name: str, keys: Sequence[str], measures: Sequence[str]) -> None:
        self.name, self.keys, self.measures = name, keys, measures
        columns = ", ".join(f"{column} TEXT" for column in ("grain", "start", *keys, *measures))
        self.table = f"CREATE TABLE {name} ({columns}, PRIMARY KEY (grain, start, {', '.join(keys)})) WITHOUT ROWID;"
        shared = ", ".join(f"?{len(GRAINS) + 1 + place}" for place in range(len(keys) + len(measures)))
        rows = ", ".join(f"('{grain}', ?{place + 1}, {shared})" for place, grain in enumerate(GRAINS))
        sums = ", ".join(
            f"{each} = iif(excluded.{each} = '0', {each}, decimal_add({each}, excluded.{each}))" for each in measures
        )
        self._add = f"INSERT INTO {name} VALUES {rows} ON CONFLICT DO UPDATE SET {sums}"

    def add(self, execute: Execute, day: date, *keys: str, **amounts: Decimal | int) -> None:
        if any(amounts.values()):
            execute(self._add, *_starts(day), *keys, *(str(amounts.get(each) or 0) for each in self.measures))

    def forget_if_none(self, execute: Execute, measure: str, day: date, *keys: str) -> None:
        """Drop the rows of a day in which `measure` has come back to 0."""
        same = "".join(f" AND {key} = ?" for key in self.keys)
        sql = f"DELETE FROM {self.name} WHERE grain = ? AND start = ?{same} AND CAST({measure} AS REAL) = 0"
        for grain, start in zip(GRAINS, _starts(day), strict=True):
            execute(sql, grain, start, *keys)

    def totals(
        self, execute: Execute, span: Span, by: Sequence[str], grain: Grain | None = None, **equal: str | None
    ) -> Iterator[Total]:
        """Several may have the same period and keys, and then they add up."""
        wanted = {key: value for key, value in equal.items() if value}
        groups = ", ".join(["start", *by] if grain else by)
        columns = ", ".join([*by, *(f"group_concat({each})" for each in self.measures)])
        same = "".join(f" AND {key} = ? COLLATE NOCASE" for key in wanted)
        sql = f"SELECT start, {columns} FROM {self.name} WHERE grain = ? AND start >= ? AND start < ?{same}"
        sql += f" GROUP BY {groups}"
        for piece, first, end in span.pieces(grain or "year"):
            for start, *row in execute(sql, piece, first.isoformat(), end.isoformat(), *wanted.values()):
                period = label(date.fromisoformat(start), grain) if grain else ""
                yield Total(period, row[: len(by)], [_sum(text) for text in row[len(by) :]])


def _sum(text: str) -> Decimal:
    return sum(map(Decimal, text.split(",")), Decimal()) if "," in text else Decimal(text)


@lru_cache(maxsize=64)
def _starts(day: date) -> tuple[str, ...]:
    return tuple(start_of(day, grain).isoformat() for grain in GRAINS)
