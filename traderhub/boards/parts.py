"""A board's parts, fetched side by side, and what they add up to."""

from collections.abc import Mapping
from typing import Any, Self

from gateway.api import AliceError
from gateway.api.values import parse_moment
from traderhub.boards.views import Board, Missing
from traderhub.hub import Hub, Query, Table
from traderhub.sources.route import Record
from traderhub.views import Reading


class Parts:
    def __init__(self, outcomes: Mapping[str, Table | AliceError]) -> None:
        self.tables = {name: got for name, got in outcomes.items() if isinstance(got, Table)}
        self.failures = {name: got for name, got in outcomes.items() if isinstance(got, AliceError)}
        self._notes: list[str] = []

    @classmethod
    def fetch(cls, hub: Hub, queries: Mapping[str, Query]) -> Self:
        return cls(dict(zip(queries, hub.gather(list(queries.values())), strict=True)))

    def fail(self, name: str, error: AliceError) -> None:
        self.tables.pop(name, None)
        self.failures[name] = error

    def note(self, text: str | None) -> None:
        self._notes += [text] if text and text not in self._notes else []

    def rows(self, name: str, most: int | None = None) -> list[Record]:
        """A part's rows, or none if it failed. Where some are cut, the board says so."""
        rows = self.tables[name].rows if name in self.tables else []
        if most and len(rows) > most:
            self.note(f"{most} of {len(rows)} {name} are shown; --full has all.")
        return rows[:most]

    def readings(self, name: str, renamed: Mapping[str, str] | None = None) -> list[Reading]:
        """The latest of each of a part's series, or of those that `renamed` has."""
        if not (table := self.tables.get(name)):
            return []
        names = renamed or {row["series"]: row["series"] for row in table.fields["latest"]}
        latest = (row for row in table.fields["latest"] if row["series"] in names)
        return [Reading(**row | {"series": names[row["series"]], "source": table.source}) for row in latest]

    def board(self, name: str, **content: Any) -> Board:
        """With no part at all it is a failure, and not an empty board."""
        if not self.tables:
            first = next(iter(self.failures.values()))
            reasons = "; ".join(dict.fromkeys(error.message for error in self.failures.values()))
            raise type(first)(f"no part of the {name} board could be had: {reasons}", first.hint, code=first.code)
        stale = dict[str, list[str]]()
        for part, table in self.tables.items():
            if table.stale_reason:
                stale.setdefault(table.stale_reason, []).append(part)
        return Board(
            board=name,
            source=", ".join(dict.fromkeys(table.source for table in self.tables.values())),
            as_of=max(parse_moment(table.as_of) for table in self.tables.values()),
            stale=bool(stale),
            stale_reason="; ".join(f"{', '.join(parts)}: {reason}" for reason, parts in stale.items()) or None,
            missing=[
                Missing(part=part, code=error.code, reason=error.message) for part, error in self.failures.items()
            ],
            note=" ".join(self._notes) or None,
            **content,
        )
