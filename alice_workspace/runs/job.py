"""An issue, or the heartbeat, as the scheduler sees it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from alice_workspace.issues.board import Card
from alice_workspace.issues.issue import Issue
from alice_workspace.issues.timetable import Timetable
from alice_workspace.runs.run_log import Firing, Outcome, Run, Standing

LEAST_GRACE = timedelta(seconds=5)  # the clock is read once a second, so nothing starts on the dot


@dataclass(eq=False)
class Job:
    """It lasts for as long as its file is unchanged. `schedule` is empty where nothing starts it."""

    card: Card
    issue: Issue
    schedule: str
    prompt: Callable[[], str]
    timetable: Timetable | None = None
    no_repeat_within: timedelta = timedelta()
    is_awake: Callable[[datetime], bool] = lambda _: True
    is_halt: bool = False  # which waits for no place, and counts against no cap
    problem: str | None = None
    checked: datetime | None = None  # a bare `if` that has not changed its answer is not worth a write
    _next: tuple[datetime | None, datetime | None] = field(default=(None, None), repr=False)

    @property
    def key(self) -> str:
        return self.card.key

    @property
    def grace(self) -> timedelta:
        return max(self.issue.grace, LEAST_GRACE)

    @property
    def calls_a_model(self) -> bool:
        return not (self.issue.command or self.issue.is_for_a_person)

    def may_start(self, due: datetime, now: datetime) -> bool:
        return now - due <= self.grace and self.is_awake(now)

    def cursor(self, standing: Standing) -> datetime:
        assert standing.cursor
        return max(standing.cursor, self.checked or standing.cursor)

    def next_occurrence(self, standing: Standing) -> datetime | None:
        """The first that is not accounted for. Raises `Unavailable` past the end of its calendar."""
        if not self.timetable:
            return None
        if self._next[0] != (cursor := self.cursor(standing)):
            self._next = (cursor, next(self.timetable.after(cursor), None))
        return self._next[1]

    def run(self, firing: Firing, now: datetime, outcome: Outcome, **details: Any) -> Run:
        return Run(
            key=self.key,
            workspace=self.card.workspace.name,
            issue=self.card.id,
            trigger=firing.trigger,
            due=firing.due,
            chain=firing.chain,
            at=now,
            outcome=outcome,
            **details,
        )
