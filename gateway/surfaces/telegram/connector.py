"""Keeps a session going for as long as the settings call for one. Until then, httpx is not loaded."""

import logging
import threading
from typing import TYPE_CHECKING

from gateway.api import AliceError, Service, Services, Unavailable
from gateway.runtime.connectors import LastChannel, Notification
from gateway.runtime.lifecycle import Lifecycle
from gateway.storage.events import Events
from gateway.surfaces.telegram.pairing import NAME, Line, Pairings

if TYPE_CHECKING:
    from gateway.surfaces.telegram.session import Session

GLANCE_SECONDS = 2
LONGEST_PAUSE_SECONDS = 60

_FOR_THE_OWNER_TO_MEND = ("bad-token", "bot-in-use", "lapsed")

log = logging.getLogger(__name__)


class Telegram(Service):
    def __init__(
        self, services: Services, pairings: Pairings, lifecycle: Lifecycle, events: Events, last_channel: LastChannel
    ) -> None:
        self._services, self._pairings, self._lifecycle = services, pairings, lifecycle
        self._events, self._last_channel = events, last_channel
        self._session: Session | None = None
        self._lock, self._woken = threading.Lock(), threading.Event()
        self._is_closed = False
        self.trouble: AliceError | None = None

    def listen(self) -> None:
        """Until the gateway stops."""
        failures = 0
        while not self._has_ended():
            try:
                pause = 0 if self._poll(at_once=bool(failures)) else GLANCE_SECONDS
                if failures:
                    self._last_channel.in_touch()
                failures, self.trouble = 0, None
            except Exception as error:
                failures += 1
                pause = min(2 ** min(failures - 1, 10), LONGEST_PAUSE_SECONDS)
                self._fail(error)
            self._woken.wait(pause)
            self._woken.clear()

    def wake(self) -> None:
        self._woken.set()

    def carries(self, surface: str) -> bool:
        settings = self._pairings.settings
        return settings.enabled and (surface == NAME or settings.always) and self._pairings.owner is not None

    def deliver(self, notification: Notification) -> None:
        if (line := self._pairings.line) and (owner := self._pairings.owner):
            self.session(line).deliver(notification, owner.chat)

    def session(self, line: Line) -> "Session":
        from gateway.surfaces.telegram.session import Session

        with self._lock:
            if not self._session or self._session.bot.line != line:
                if self._session:
                    self._session.close()
                self._session = Session(self._services, line)
            return self._session

    def close(self) -> None:
        self._is_closed = True
        self.wake()
        if self._session:
            self._session.close()

    def _poll(self, *, at_once: bool) -> bool:
        if not (line := self._wanted()):
            return False
        self.session(line).poll(lambda: not self._has_ended() and self._wanted() == line, at_once=at_once)
        return True

    def _wanted(self) -> Line | None:
        pairings = self._pairings
        if not pairings.settings.enabled:
            return None
        if pairings.is_inviting or pairings.owner:
            return pairings.line
        if lapse := pairings.lapse:
            raise Unavailable(lapse, "pair it again: alice telegram pair", code="lapsed")
        return None

    def _fail(self, error: Exception) -> None:
        """A network that comes and goes is no news."""
        if self._has_ended():
            return
        if not isinstance(error, AliceError):
            log.error("polling failed", exc_info=error)
            error = AliceError(f"polling failed with {type(error).__name__}", "see run/gateway.log")
        if error.code in _FOR_THE_OWNER_TO_MEND and (not self.trouble or self.trouble.code != error.code):
            self._events.announce("cron.error", job=f"__{NAME}__", error=f"{error.message}; {error.hint}")
        self.trouble = error

    def _has_ended(self) -> bool:
        return self._is_closed or self._lifecycle.stopping.is_set()
