"""Every job there is. A schedule counts from the moment when it is first seen here, so a new one owes no runs."""

import threading
from collections.abc import Container
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from alice_workspace.issues.board import Board, Card
from alice_workspace.issues.issue import At, Issue, Timed
from alice_workspace.issues.ports import CommandLine
from alice_workspace.issues.timetable import Timetable
from alice_workspace.runs.heartbeat import HEARTBEAT, beats, heartbeat_job
from alice_workspace.runs.job import Job
from alice_workspace.runs.run_log import UNSEEN, RunLog
from alice_workspace.runs.settings import HeartbeatSettings
from gateway.api import AliceError, Clock, Home, Service, Workspace
from gateway.api.workspaces import Workspaces
from gateway.api.zones import zone
from gateway.storage.config import Config
from gateway.storage.events import Events
from traderhub.market.sessions import Calendars

RECOVERED: dict[str, Any] = {"failures": 0, "not_before": None, "retry": None, "paused": False, "error": None}

_DELETED_AFTER = timedelta(seconds=10)
_COMMANDS_REPEAT_AFTER = timedelta(hours=12)


class Agenda(Service):
    def __init__(
        self,
        home: Home,
        clock: Clock,
        config: Config,
        events: Events,
        workspaces: Workspaces,
        calendars: Calendars,
        board: Board,
        history: RunLog,
        commands: CommandLine,
    ) -> None:
        self._commands = commands
        self._home, self._clock, self._config, self._events = home, clock, config, events
        self._workspaces, self._calendars, self._board, self._history = workspaces, calendars, board, history
        self._cards: tuple[Card, ...] = ()
        self._jobs: dict[Card, Job | None] = {}
        self._gone: dict[str, datetime] = {}
        self._heartbeat: tuple[HeartbeatSettings, Job] | None = None
        self._lock = threading.Lock()

    def issues(self, only: Workspace | None = None) -> dict[Card, Job | None]:
        """A file that is not valid has no job, and its standing waits for it as it was."""
        with self._lock:
            if (cards := self._board.cards(only)) is not self._cards:
                new = {card: self._job(card, card.issue) for card in cards if card.issue and card not in self._jobs}
                self._arm(list(new.values()), anew=self._returning(cards))
                new = {card: self._timed(job) for card, job in new.items()}
                self._cards, self._jobs = cards, {card: self._jobs.get(card) or new.get(card) for card in cards}
            return self._jobs

    def job(self, card: Card) -> Job:
        """A card that was read a moment ago may have been replaced since."""
        issue, jobs = card.valid(), self.issues(card.workspace)
        found = jobs.get(card) or next((job for other, job in jobs.items() if other.key == card.key), None)
        return found or self._job(card, issue)

    def heartbeat(self) -> Job:
        settings = self._config.get(HeartbeatSettings)
        with self._lock:
            known = self._heartbeat
            if not known or known[0] != settings or not known[1].card.workspace.path.is_dir():
                job = heartbeat_job(settings, self._workspaces.find(settings.workspace), self._home)
                self._arm([job])
                if job.schedule:
                    job.timetable = beats(settings, self._history.standing(job.key).anchor or self._clock.now())
                known = self._heartbeat = (settings, job)
            return known[1]

    def scheduled(self) -> list[Job]:
        jobs = list(self.issues().values())
        try:
            if self._heartbeat or self._config.get(HeartbeatSettings).enabled:
                jobs.append(self.heartbeat())
        except AliceError:  # `alice heartbeat` and doctor say why
            self._heartbeat = None
        return [job for job in jobs if job and job.schedule]

    def timetable(self, job: Job) -> Timetable | None:
        """Whatever the issue's status."""
        if job.timetable or job.card.id == HEARTBEAT or not isinstance(when := job.issue.trigger, Timed):
            return job.timetable
        anchor = (job.schedule and self._history.standing(job.key).anchor) or self._clock.now()
        calendar = self._calendars.get(when.calendar) if when.calendar else None
        return Timetable(when.stretches(anchor), zone(when.timezone), calendar)

    def _job(self, card: Card, issue: Issue) -> Job:
        schedule = " ".join(filter(None, [str(issue.when or ""), issue.condition and f"if {issue.condition}"]))
        return Job(
            card,
            issue,
            schedule if issue.is_open else "",
            prompt=lambda: card.document().body,
            no_repeat_within=_COMMANDS_REPEAT_AFTER if issue.command else timedelta(),
            is_halt=bool(issue.command and self._commands.is_halt(issue.command)),
        )

    def _timed(self, job: Job) -> Job:
        if not job.schedule:
            return job
        try:
            return replace(job, timetable=self.timetable(job), problem=self._too_late(job))
        except AliceError as error:
            return replace(job, schedule="", problem=error.message)

    def _too_late(self, job: Job) -> str | None:
        when, standing = job.issue.when, self._history.standing(job.key)
        assert standing.anchor
        if not isinstance(when, At) or when.moment > min(job.cursor(standing), standing.anchor - job.grace):
            return None
        return None if self._history.outcomes_at(job.key, when.moment) else too_late(when)

    def _returning(self, cards: tuple[Card, ...]) -> set[str]:
        """Those that were deleted and have been written again. An editor's or git's brief removal is no deletion."""
        now, here = self._clock.now(), {card.key for card in cards}
        self._gone |= {card.key: now for card in self._cards if card.key not in here}
        return {key for key in here & self._gone.keys() if now - self._gone.pop(key) > _DELETED_AFTER}

    def _arm(self, jobs: list[Job], anew: Container[str] = ()) -> None:
        now, standings = self._clock.now().replace(microsecond=0), self._history.standings
        changed = [job for job in jobs if job.key in anew or job.schedule != standings.get(job.key, UNSEEN).schedule]
        if changed:
            fresh = {**RECOVERED, "anchor": now, "event": self._events.last_id, "held": False}
            self._history.change(
                {job.key: {**fresh, "schedule": job.schedule, "cursor": _start(job, now)} for job in changed}
            )


def too_late(when: At) -> str:
    return f"when.at {when.moment.isoformat(timespec='seconds')} has passed, so it could never fire"


def _start(job: Job, now: datetime) -> datetime:
    """A time that has only just passed still runs, and a bare `if` is checked at once."""
    if isinstance(job.issue.when, At):
        return now - min(job.grace, timedelta(days=3650))
    return now if job.issue.when else now - timedelta(seconds=1)
