"""`config/scheduler.json` and `config/heartbeat.json`."""

import re
from datetime import datetime, time, timedelta
from typing import Annotated, Self, get_args

from pydantic import AfterValidator, model_validator

from alice_workspace.arguments import Model
from alice_workspace.chat.settings import ProviderName
from alice_workspace.issues.issue import Span
from gateway.api import about
from gateway.api.workspaces import MAIN
from gateway.api.zones import LOCAL, ZoneName, zone
from gateway.storage.config import Section
from gateway.storage.config_checks import WORKSPACES, Among, Within

ALWAYS = "always"

_HOURS = re.compile(r"([01]?\d|2[0-4])(?::([0-5]\d))?\s*(?:-|–|to)\s*([01]?\d|2[0-4])(?::([0-5]\d))?", re.ASCII)


class SchedulerSettings(Section):
    name = "scheduler"

    at_once: Annotated[int, about("How many agents may run together, and how many commands.", ge=1, le=64)] = 4
    logs_kept: Annotated[int, Within(1, 100_000), about("How many runs of each issue keep their log.", ge=1)] = 30


def _hours(typed: str) -> str:
    if (text := typed.strip().lower()) == ALWAYS:
        return ALWAYS
    if not (match := _HOURS.fullmatch(text)):
        raise ValueError(f"write hours on the 24-hour clock, such as 09:30-16:00 or 22:00-06:00, or {ALWAYS}")
    return "-".join(f"{int(match[hour]) % 24:02}:{match[hour + 1] or '00'}" for hour in (1, 3))


Hours = Annotated[str, AfterValidator(_hours)]


class HeartbeatSettings(Section):
    name = "heartbeat"

    enabled: Annotated[bool, about("Whether an agent wakes to look around. Each time is a model call.")] = False
    every: Annotated[Span, Within("1s", "366d"), about("How often, such as 30m or 2h.")] = timedelta(minutes=30)
    active_hours: Annotated[Hours, about("Such as 09:30-16:00, 22:00-06:00 or always.")] = ALWAYS
    timezone: Annotated[ZoneName, about("Of those hours, such as America/New_York.")] = LOCAL
    workspace: Annotated[str, WORKSPACES, about("Where it runs.")] = MAIN
    agent: Annotated[
        str | None, Among("agent", lambda _: get_args(ProviderName)), about("By default, the setting agents.default.")
    ] = None
    model: Model = None

    @model_validator(mode="after")
    def _fits_a_day(self) -> Self:
        if self.window and self.every > timedelta(days=1):
            raise ValueError("with active hours, the interval is at most 1d")
        return self

    def is_active(self, now: datetime) -> bool:
        if not self.window:
            return True
        (opens, closes), wall = self.window, now.astimezone(zone(self.timezone)).time()
        return opens <= wall < closes if opens < closes else not closes <= wall < opens

    @property
    def window(self) -> tuple[time, time] | None:
        opens, _, closes = self.active_hours.partition("-")
        return (time.fromisoformat(opens), time.fromisoformat(closes)) if closes else None
