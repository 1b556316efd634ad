"""The way to one outside venue: its rate limits, and whether it answers."""

import contextlib
import threading
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from gateway import wire
from gateway.api import Clock, Unavailable
from gateway.fetching.hosts import is_loopback

DEADLINE = 10.0  # seconds for one request, from its first byte to its answer's last
LONGEST_QUEUE = 5.0
REST_AFTER_SILENCE = timedelta(seconds=10)
REST_AFTER_REFUSAL = timedelta(seconds=30)


class NotSent(Unavailable):
    """The request never left this machine."""


class _Rest(NamedTuple):
    since: datetime
    until: datetime
    message: str
    code: str
    asked: float | None = None  # the seconds that the venue itself named


class Throttle:
    def __init__(self, name: str, clock: Clock) -> None:
        self.name, self.is_down, self._clock = name, False, clock
        self._lock = threading.Lock()
        self._booked: dict[str, float] = {}  # by lane: when what has been spent is paid off
        self._rest: _Rest | None = None
        self._thread = threading.local()
        self.skew: timedelta | None = None  # how far the venue's clock was ahead of ours, at its last answer

    @contextlib.contextmanager
    def hurried(self) -> Iterator[None]:
        """This thread may use the reserve that `spend` leaves, and heeds no rest that began before now."""
        self._thread.hurried, self._rest = True, None
        try:
            yield
        finally:
            self._thread.hurried = False

    @property
    def is_hurried(self) -> bool:
        return getattr(self._thread, "hurried", False)

    def sit_out_rest(self) -> None:
        """Wait for as long as the venue has asked, or for a moment if it did not say."""
        rest = self._rest
        time.sleep(min(rest.asked if rest and rest.asked else 1, DEADLINE))
        self._rest = None

    def admit(self, host: str | None) -> None:
        """Raises where a request to this host may not go now. None is a socket on this machine."""
        if host is not None and wire.is_offline() and not is_loopback(host):
            raise NotSent(f"ALICE_OFFLINE is set, so {self.name} was not contacted", "unset it", code="offline")
        rest, now = self._rest, self._clock.now()
        if rest and rest.since <= now < rest.until:
            raise NotSent(rest.message, f"try again in {(rest.until - now).seconds + 1} s", code=rest.code)

    def spend(self, seconds: float, *, burst: float, lane: str = "") -> None:
        """Take a request's share of a rate limit, waiting only once `burst` seconds' worth is used up.

        The shares are set so that ordinary work leaves a fifth of a venue's limit in reserve, for a halt.
        """
        with self._lock:
            now = time.monotonic()
            booked = max(self._booked.get(lane, now), now)
            if (wait := 0 if self.is_hurried else booked - now - burst) > LONGEST_QUEUE:
                raise NotSent(f"Alice is at the rate limit of {self.name}", "try again shortly", code="rate-limited")
            self._booked[lane] = booked + seconds
        if wait > 0:
            time.sleep(wait)

    def answered(self, venue_time: datetime | None = None) -> None:
        self.is_down = False
        if venue_time:
            self.skew = venue_time - self._clock.now()

    def refused(self, cause: str) -> NotSent:
        self.is_down = True
        return NotSent(f"{self.name} could not be reached ({cause})", "see: alice doctor")

    def fell_silent(self) -> Unavailable:
        """Later requests fail at once for a while, so that a command waits out one deadline and not one for each."""
        self.is_down, message = True, f"{self.name} gave no answer in {DEADLINE:g} s"
        self._rest = _Rest(now := self._clock.now(), now + REST_AFTER_SILENCE, message, "unavailable")
        return Unavailable(message, "try again shortly")

    def slowed_down(self, seconds: float | None) -> Unavailable:
        rest = timedelta(seconds=min(seconds, 3600)) if seconds else REST_AFTER_REFUSAL
        message = f"{self.name} says that its rate limit is reached"
        self._rest = _Rest(now := self._clock.now(), now + rest, message, "rate-limited", seconds)
        return Unavailable(message, f"try again in {rest.seconds} s", code="rate-limited")
