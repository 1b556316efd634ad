"""The one scheduler. It starts named jobs when the wall clock reaches them, each in a thread, never two of a name.

A domain registers an internal job from a function in `app.START_UP`:

    services.get(Scheduler).every("__sync__", timedelta(seconds=30), sync_accounts)

Tests have no background thread: they move the clock and call `settle`.
"""

import contextlib
import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from gateway.api.errors import AliceError, Unavailable
from gateway.api.services import Clock, Service
from gateway.runtime.lifecycle import Lifecycle
from gateway.storage.events import Events

BACK_OFF = tuple(timedelta(seconds=seconds) for seconds in (30, 60, 300, 900, 3600))
TICK_SECONDS = 1.0  # a wait does not count the time that the machine sleeps, so the wall clock is read this often

Work = Callable[[], object]

log = logging.getLogger(__name__)


def back_off(failures: int) -> timedelta:
    """How long to wait after this many failures in a row."""
    return BACK_OFF[min(failures, len(BACK_OFF)) - 1] if failures else timedelta()


@dataclass
class _Repeating:
    interval: Callable[[], timedelta | None]
    work: Work
    recorded: bool
    last: datetime | None = None
    failures: int = 0

    def is_due(self, now: datetime) -> bool:
        interval = self.interval()
        if interval is None:
            return False
        return not self.last or not self.last <= now < self.last + max(interval, back_off(self.failures))


class Scheduler(Service):
    def __init__(self, clock: Clock, events: Events, lifecycle: Lifecycle) -> None:
        self._clock, self._events, self._lifecycle = clock, events, lifecycle
        self._repeating: dict[str, _Repeating] = {}
        self._running: set[str] = set()
        self._change = threading.Condition()

    def every(
        self, name: str, interval: timedelta | Callable[[], timedelta | None], work: Work, *, recorded: bool = False
    ) -> None:
        """Do `work` now, and then at each interval. Intervals that pass while the machine sleeps count as one.

        A function for `interval` is asked at every tick, so it must be quick; None is "not now". Work that raises
        backs off, and the first failure of a streak is a `cron.error` event. Only a `recorded` job has `cron.fire`
        and `cron.done`, so that polling does not fill the log. A stop waits for work, which should watch for it.
        """
        self._repeating[name] = _Repeating(interval if callable(interval) else lambda: interval, work, recorded)

    def start(self, name: str, work: Work) -> bool:
        """Do `work` once, in the background. False if a job of that name is running or the gateway is stopping."""
        with self._change, contextlib.ExitStack() as busy:
            if name in self._running:
                return False
            try:
                busy.enter_context(self._lifecycle.busy())
            except Unavailable:
                return False
            self._running.add(name)
            threading.Thread(target=self._do, args=(name, work, busy.pop_all()), name=name, daemon=True).start()
            return True

    def running(self) -> frozenset[str]:
        with self._change:
            return frozenset(self._running)

    def wait_for(self, name: str, seconds: float) -> bool:
        """Whether the job is over, after waiting up to `seconds` for it."""
        with self._change:
            return self._change.wait_for(lambda: name not in self._running, seconds)

    def tick(self) -> None:
        """Start the repeating jobs that are due."""
        now = self._clock.now()
        for name, job in list(self._repeating.items()):
            try:
                if job.is_due(now) and self.start(name, self._turn(name, job)):
                    job.last = now
            except AliceError as error:  # its interval comes from settings that cannot be read; doctor says so
                log.debug("%s cannot be scheduled: %s", name, error.message)
            except Exception:
                log.exception("%s cannot be scheduled", name)

    def settle(self) -> None:
        """Tick, and return once nothing is running."""
        self.tick()
        with self._change:
            self._change.wait_for(lambda: not self._running)

    def keep_time(self) -> None:
        """Tick until the gateway stops."""
        while not self._lifecycle.stopping.is_set():
            self.tick()
            self._lifecycle.stopping.wait(TICK_SECONDS)

    def _turn(self, name: str, job: _Repeating) -> Work:
        def turn() -> None:
            try:
                if job.recorded:
                    self._events.record("cron.fire", job=name)
                job.work()
            except Exception as error:
                job.failures += 1
                if job.recorded or job.failures == 1:
                    cause = error.message if isinstance(error, AliceError) else type(error).__name__
                    self._events.announce("cron.error", job=name, error=cause)
                if not isinstance(error, AliceError):
                    raise
            else:
                job.failures = 0
                if job.recorded:
                    self._events.announce("cron.done", job=name)

        return turn

    def _do(self, name: str, work: Work, busy: contextlib.ExitStack) -> None:
        try:
            with busy:
                work()
        except Exception:
            log.exception("%s failed", name)
        finally:
            with self._change:
                self._running.discard(name)
                self._change.notify_all()
