"""Finds what an issue names that does not exist, so that it is refused when written and not when it should run."""

import contextlib
from collections.abc import Iterator

from alice_cli.analysis.conditions import Conditions
from alice_cli.news.watching import NewsWatch
from alice_workspace.chat.assistants import Assistants
from alice_workspace.issues.document import Document
from alice_workspace.issues.issue import Issue, OnEvent, OnNews, Timed
from alice_workspace.issues.ports import CommandLine
from alice_workspace.issues.timetable import Timetable
from gateway.api import AliceError, BadInput, Clock, Page, Service, Unavailable, did_you_mean
from gateway.api.zones import zone
from gateway.storage.events import TYPES, Events
from traderhub.market.sessions import Calendars


class Vetting(Service):
    def __init__(
        self,
        clock: Clock,
        events: Events,
        calendars: Calendars,
        assistants: Assistants,
        commands: CommandLine,
        conditions: Conditions,
        news: NewsWatch,
    ) -> None:
        self._clock, self._events, self._calendars, self._assistants = clock, events, calendars, assistants
        self._commands, self._conditions, self._news = commands, conditions, news

    def issue_in(self, document: Document) -> Issue:
        issue = Issue.read(document.fields())
        when = issue.when
        checks = {
            "agent": (issue.agent, self._assistants.check),
            "command": (issue.command, self._commands.check),
            "if": (issue.condition, self._conditions.check),
            "when.calendar": (when and when.calendar, self._calendars.get),
            "when.event": (isinstance(when, OnEvent) and when.event, self._check_event),
            "when.pattern": (isinstance(when, OnNews) and when.pattern, self._news.check),
        }
        for field, (value, check) in checks.items():
            if value:
                with _naming(field):
                    check(value)
        if isinstance(when, Timed) and when.calendar and issue.is_open:
            self._check_sessions(when, when.calendar)
        return issue

    def _check_event(self, kind: str) -> None:
        family = f"{kind.removesuffix('.*')}."
        if not any(f"{known}.".startswith(family) for known in TYPES) and not self._events.history(kind, Page(1))[1]:
            raise BadInput(f'no event "{kind}"{did_you_mean(kind, TYPES) or "; see: alice events"}')

    def _check_sessions(self, when: Timed, code: str) -> None:
        now = self._clock.now()
        timetable = Timetable(when.stretches(now), zone(when.timezone), self._calendars.get(code))
        plain = Timetable(timetable.stretches, timetable.zone)
        with contextlib.suppress(Unavailable):
            if next(timetable.after(now), None) or not next(plain.after(now), None):
                return
        raise BadInput(f"when: it falls on no day on which {code} is known to be open, so it could never fire")


@contextlib.contextmanager
def _naming(field: str) -> Iterator[None]:
    try:
        yield
    except AliceError as error:
        error.message = f"{field}: {error.message}"
        raise
