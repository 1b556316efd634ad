"""When exchanges are open. The worker lists the sessions once a month, so pandas never loads in the gateway."""

from bisect import bisect_right
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Protocol
from zoneinfo import ZoneInfo

from gateway.api.errors import Unavailable
from gateway.api.services import Clock, Home, Service
from gateway.fetching.response_cache import ResponseCache
from gateway.fetching.workers import Worker

YEARS_BACK, YEARS_AHEAD = 3, 3
LIFETIME = timedelta(days=30)


class Hours(Protocol):
    """When something trades."""

    zone: ZoneInfo

    def covers(self, day: date) -> bool: ...
    def hours(self, day: date) -> tuple[datetime, datetime] | None: ...
    def is_open(self, at: datetime) -> bool: ...
    def next_close(self, at: datetime) -> datetime | None: ...
    def last_traded(self, at: datetime) -> datetime: ...


class RoundTheClock:
    """Days are UTC's. With `weekends` off, it is shut from 21:00 on Friday to 22:00 on Sunday, as currencies are."""

    zone = ZoneInfo("UTC")

    def __init__(self, *, weekends: bool) -> None:
        self._weekends = weekends

    def covers(self, day: date) -> bool:
        return True

    def hours(self, day: date) -> tuple[datetime, datetime] | None:
        if not self._weekends and day.weekday() > 4:
            return None
        return datetime.combine(day, time(), UTC), datetime.combine(day, time(23, 59, 59), UTC)

    def is_open(self, at: datetime) -> bool:
        utc = at.astimezone(UTC)
        return self._weekends or not (4, 21) <= (utc.weekday(), utc.hour) < (6, 22)

    def next_close(self, at: datetime) -> datetime:
        sessions = filter(None, (self.hours(at.astimezone(UTC).date() + timedelta(days)) for days in range(4)))
        return next(close for _, close in sessions if close > at)

    def last_traded(self, at: datetime) -> datetime:
        day = at.astimezone(UTC).date()
        return at if self.is_open(at) else datetime.combine(day - timedelta(day.weekday() - 4), time(21), UTC)


class Calendar:
    """Holidays, early closes and midday breaks are known from `first` to `last`. A question outside them is refused."""

    def __init__(self, code: str, listed: dict[str, Any]) -> None:
        self.code, self.zone = code, ZoneInfo(listed["zone"])
        self.first, self.last = date.fromisoformat(listed["first"]), date.fromisoformat(listed["last"])
        self._sessions: dict[int, list[int]] = {day: times for day, *times in listed["sessions"]}
        self._bells = [bell for times in self._sessions.values() for bell in times]  # open, close, open, …
        self._closes = [times[-1] for times in self._sessions.values()]

    def covers(self, day: date) -> bool:
        return self.first <= day <= self.last

    def is_session(self, day: date) -> bool:
        self._check(day)
        return day.toordinal() in self._sessions

    def hours(self, day: date) -> tuple[datetime, datetime] | None:
        """That day's open and close, if it is a session."""
        times = self._sessions[day.toordinal()] if self.is_session(day) else None
        return (_moment(times[0]), _moment(times[-1])) if times else None

    def is_open(self, at: datetime) -> bool:
        return self._bells_rung(at) % 2 == 1

    def next_open(self, at: datetime) -> datetime | None:
        rung = self._bells_rung(at)
        return next(map(_moment, self._bells[rung + rung % 2 :][:1]), None)

    def next_close(self, at: datetime) -> datetime | None:
        """The end of the session that is under way, or of the next. A midday break is no close."""
        self._check(at.date())
        return next(map(_moment, self._closes[bisect_right(self._closes, at.timestamp()) :][:1]), None)

    def last_traded(self, at: datetime) -> datetime:
        """`at` itself while the exchange is open, and otherwise when it shut."""
        rung = self._bells_rung(at)
        return at if rung % 2 or not rung else _moment(self._bells[rung - 1])

    def sessions(self, first: date, last: date) -> Iterator[date]:
        days = range(first.toordinal(), last.toordinal() + 1)
        return (date.fromordinal(day) for day in days if day in self._sessions)

    def _bells_rung(self, at: datetime) -> int:
        self._check(at.date())
        return bisect_right(self._bells, at.timestamp())

    def _check(self, day: date) -> None:
        if not self.covers(day):
            message = f"the holidays of {self.code} are known from {self.first} to {self.last}, and not for {day}"
            raise Unavailable(message, "upgrade the exchange-calendars package", code="no-calendar")


class Calendars(Service):
    def __init__(self, home: Home, clock: Clock, worker: Worker) -> None:
        self._clock, self._worker = clock, worker
        self._answers = ResponseCache(home / "cache/calendars")
        self._known: dict[str, tuple[datetime, Calendar]] = {}

    def get(self, code: str) -> Calendar:
        """By MIC or common name, such as XETR or NYSE. Needs no network. An unknown one is `BadInput`."""
        code, now = code.strip().upper(), self._clock.now()
        if code not in self._known or abs(now - self._known[code][0]) > LIFETIME:
            key = code.encode().hex()[:80]
            kept = self._answers.get(key)
            if kept and abs(now - kept.at) <= LIFETIME:
                self._known[code] = (kept.at, Calendar(code, kept.value))
            else:
                years = {"first_year": now.year - YEARS_BACK, "last_year": now.year + YEARS_AHEAD}
                listed = self._worker.run(
                    "calendars", "traderhub.sources.worker.calendars:sessions", {"code": code, **years}
                )
                self._answers.put(key, listed, now)
                self._known[code] = (now, Calendar(code, listed))
        return self._known[code][1]


def _moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
