"""Looks over the agenda at every tick of the scheduler, and starts what is due as places come free."""

import logging
import threading
from concurrent.futures import Future
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from alice_workspace.runs.agenda import Agenda
from alice_workspace.runs.job import Job
from alice_workspace.runs.run_log import Firing, Run, RunLog, Standing
from alice_workspace.runs.runner import Runner
from alice_workspace.runs.settings import SchedulerSettings
from alice_workspace.runs.triggers import CLOCK_CORRECTION, Due, Triggers
from gateway.api import AliceError, Clock, Refused, Service, Services, Unavailable
from gateway.runtime.jobs import BACK_OFF, Scheduler
from gateway.storage.config import Config
from gateway.storage.events import Events

NEVER = datetime.max.replace(tzinfo=UTC)

log = logging.getLogger(__name__)


def watch(services: Services) -> None:
    """The dispatcher is built inside the job, so that a journal that cannot be opened is reported and tried again."""
    services.get(Scheduler).every("__issues__", timedelta(), lambda: services.get(Dispatcher).look())


class _Asleep(NamedTuple):
    """A job needs no look before `until`, unless its standing changes or, where it `listens`, an event arrives."""

    standing: Standing
    until: datetime
    listens: bool = False
    seen: int = 0


class Dispatcher(Service):
    def __init__(
        self,
        clock: Clock,
        config: Config,
        events: Events,
        scheduler: Scheduler,
        agenda: Agenda,
        history: RunLog,
        triggers: Triggers,
        runner: Runner,
    ) -> None:
        self._clock, self._config, self._events, self._scheduler = clock, config, events, scheduler
        self._agenda, self._history, self._triggers, self._runner = agenda, history, triggers, runner
        self._asleep: dict[Job, _Asleep] = {}
        self._waiting: list[tuple[Job, Due]] = []
        self._running: dict[str, Job] = {}
        self._last_look = self._wake_at = clock.now()
        self._last_seen: object = None
        self._lock = threading.RLock()

    def is_running(self, key: str) -> bool:
        return key in self._running

    def run_now(self, job: Job, chain: frozenset[str] = frozenset()) -> "Future[Run | None]":
        """Apart from its schedule and its `if`, but within the caps."""
        with self._lock:
            if job.key in self._running or job.key in chain:
                cause = (
                    "is running already" if job.key in self._running else "led to this run, and an issue never loops"
                )
                raise Refused(f"{job.card.name} {cause}", "see: alice-workspace issue runs", code="running")
            if not self._has_place(job):
                hint = "try again when one ends, or raise the setting scheduler.at_once"
                raise Unavailable("as many runs are under way as are allowed, so this one did not start", hint)
            self._waiting = [(other, due) for other, due in self._waiting if other.key != job.key]
            if outcome := self._start(job, Due(Firing(trigger="manual", due=self._clock.now(), chain=chain))):
                return outcome
            raise Unavailable("the gateway is stopping", "run the command again")

    def look(self) -> None:
        jobs = self._agenda.scheduled()
        with self._lock:
            now, last_event, standings = self._clock.now(), self._events.last_id, self._history.standings
            seen = (jobs, last_event, self._history.revision)
            if seen == self._last_seen and self._last_look <= now < self._wake_at:
                return
            before, self._asleep, self._waiting = self._asleep if now >= self._last_look else {}, {}, []
            self._last_look, self._last_seen, self._wake_at = now, seen, now
            for job in jobs:
                standing, asleep = standings[job.key], before.get(job)
                if asleep and asleep.standing is standing and now < asleep.until:
                    self._asleep[job] = asleep
                    if not asleep.listens or asleep.seen == last_event:
                        continue
                if job.key not in self._running:
                    self._consider(job, standing, now, asleep.seen if asleep else 0, last_event)
            if len(self._asleep) == len(jobs):
                self._wake_at = min((asleep.until for asleep in self._asleep.values()), default=NEVER)
            self._waiting.sort(key=lambda each: (not each[0].is_halt, each[0].card.rank, each[1].firing.due))
            self._fill_places()

    def _consider(self, job: Job, standing: Standing, now: datetime, seen: int, last_event: int) -> None:
        if standing.paused:
            self._asleep[job] = _Asleep(standing, NEVER)
        elif standing.not_before and now < standing.not_before < now + CLOCK_CORRECTION:
            self._asleep[job] = _Asleep(standing, standing.not_before, seen=seen)
        else:
            try:
                if due := self._triggers.due(job, now, seen):
                    self._waiting.append((job, due))
                else:
                    standing = self._history.standing(job.key)
                    until = job.next_occurrence(standing) or NEVER
                    self._asleep[job] = _Asleep(standing, until, listens=not job.timetable, seen=last_event)
            except Exception as error:
                self._set_back(job, error)

    def _set_back(self, job: Job, error: Exception) -> None:
        """For a fault that could not even be recorded as a failed run, such as a full disk."""
        log.error("could not schedule %s: %s", job.card.name, error, exc_info=not isinstance(error, AliceError))
        self._asleep[job] = _Asleep(self._history.standing(job.key), self._clock.now() + BACK_OFF[1])

    def _has_place(self, job: Job) -> bool:
        """Agents and commands have places of their own, and a halt needs none."""
        alike = sum(other.calls_a_model == job.calls_a_model for other in self._running.values())
        return job.is_halt or alike < self._config.get(SchedulerSettings).at_once

    def _fill_places(self) -> None:
        full, left = set[bool](), []
        for job, due in self._waiting:
            if (job.calls_a_model in full and not job.is_halt) or not (self._has_place(job) and self._start(job, due)):
                full.add(job.calls_a_model)
                left.append((job, due))
        self._waiting = left

    def _start(self, job: Job, due: Due) -> "Future[Run | None] | None":
        outcome = Future[Run | None]()

        def work() -> None:
            run, failure = None, None
            try:
                run = self._runner.run(job, due)
            except Exception as error:
                failure = error
            with self._lock:
                del self._running[job.key]
                if failure:
                    outcome.set_exception(failure)
                    self._set_back(job, failure)
                else:
                    outcome.set_result(run)
                self._fill_places()

        if not self._scheduler.start(f"{job.key} {id(outcome)}", work):
            return None
        self._running[job.key] = job
        return outcome
