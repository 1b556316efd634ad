"""The heartbeat is an issue with no file of its own: its settings are the front matter, and a prompt file the body."""

from datetime import datetime, timedelta
from pathlib import Path

from alice_workspace.issues import timetable
from alice_workspace.issues.board import Card
from alice_workspace.issues.issue import Every, Issue
from alice_workspace.runs.job import Job
from alice_workspace.runs.settings import HeartbeatSettings
from alice_workspace.workspaces.folder import MAX_ISSUE_BYTES
from gateway.api import BadInput, Home, Workspace
from gateway.api.zones import zone
from gateway.formats.text import decoded

HEARTBEAT = "__heartbeat__"
PROMPT_FILE = "heartbeat.md"


def heartbeat_job(settings: HeartbeatSettings, workspace: Workspace, home: Home) -> Job:
    when = Every(kind="every", every=settings.every, timezone=settings.timezone)
    issue = Issue(title="Heartbeat", grace=settings.every).but(when=when, agent=settings.agent, model=settings.model)
    hours = f", {settings.active_hours} {settings.timezone}" if settings.window else ""
    return Job(
        Card(workspace, HEARTBEAT, issue, has_prompt=True),
        issue,
        schedule=f"{when}{hours}" if settings.enabled else "",
        prompt=lambda: read_prompt(home.overridable(PROMPT_FILE)),
        is_awake=settings.is_active,
        no_repeat_within=timedelta(hours=24),
    )


def beats(settings: HeartbeatSettings, anchor: datetime) -> timetable.Timetable:
    where, window = zone(settings.timezone), settings.window
    stretches = timetable.daily(settings.every, *window, where) if window else timetable.every(settings.every, anchor)
    return timetable.Timetable(stretches, where)


def read_prompt(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_ISSUE_BYTES:
            raise BadInput(f"{path} is over the limit of {MAX_ISSUE_BYTES >> 10} KB", "shorten it")
        return decoded(path.read_bytes()).strip()
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
