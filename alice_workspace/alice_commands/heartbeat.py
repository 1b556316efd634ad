from typing import Annotated

from alice_workspace.arguments import Model
from alice_workspace.chat.assistants import Assistants
from alice_workspace.issues.issue import Span, has_words
from alice_workspace.runs.agenda import Agenda
from alice_workspace.runs.heartbeat import PROMPT_FILE
from alice_workspace.runs.overview import Overview
from alice_workspace.runs.run_log import Outcome
from alice_workspace.runs.settings import HeartbeatSettings, Hours
from alice_workspace.runs.views import RunView, State
from gateway.api import EXECUTE, READ, WRITE, Call, Duration, Group, Home, Moment, NotFound, Result, about
from gateway.api.workspaces import Workspaces
from gateway.api.zones import ZoneName
from gateway.storage.config import Config
from gateway.storage.events import Events

heartbeat = Group("An agent that looks things over at an interval, and speaks only when it must.", default="status")


class Pulse(Result):
    enabled: bool
    every: Duration
    active_hours: str
    timezone: str
    workspace: str
    agent: str | None
    model: str | None
    prompt_file: str
    state: State | None = None
    next_run: Moment | None = None
    last_run: Outcome | None = None
    error: str | None = None


@heartbeat.command(effect=READ)
def status(home: Home, config: Config, agenda: Agenda, overview: Overview) -> Pulse:
    """Show the heartbeat's settings, and when it beats next."""
    settings, own = config.get(HeartbeatSettings), home / "config" / PROMPT_FILE
    pulse = Pulse.model_validate({**dict(settings), "prompt_file": str(home.overridable(PROMPT_FILE))})
    try:
        job = agenda.heartbeat()
    except NotFound as error:
        return pulse.but(
            state="invalid", error=error.message, note="Name another: alice heartbeat enable --workspace W"
        )
    row = overview.row(job.card, job)
    note = None
    if not settings.enabled:
        note = "Turn it on with: alice heartbeat enable"
    elif not has_words(job.prompt()):
        note = "Its prompt is empty, so no model is called."
    elif not own.exists():
        note = f"For a prompt of your own, write {own}"
    return pulse.but(state=row.state, next_run=row.next_run, last_run=row.last_run, error=row.error, note=note)


@heartbeat.command(effect=WRITE, example="--every 1h --active-hours 09:30-16:00 --timezone America/New_York")
def enable(
    call: Call,
    home: Home,
    config: Config,
    events: Events,
    workspaces: Workspaces,
    assistants: Assistants,
    agenda: Agenda,
    overview: Overview,
    every: Annotated[Span | None, about("30m at first.")] = None,
    active_hours: Annotated[Hours | None, about("Such as 09:30-16:00 or 22:00-06:00, or always.")] = None,
    timezone: Annotated[ZoneName | None, about("Of the active hours: an IANA name, or local.")] = None,
    workspace: Annotated[str | None, about("Where the agent works; main at first.")] = None,
    agent: Annotated[str | None, about("By default, the setting agents.default.")] = None,
    model: Model = None,
) -> Pulse:
    """Turn the heartbeat on, change its settings, or end a pause. A setting that is left out stays as it was."""
    given = {name: value for name, value in locals().items() if name in HeartbeatSettings.model_fields and value}
    if workspace:
        given["workspace"] = workspaces.find(workspace).name
    if agent:
        assistants.check(agent)
    config.update(HeartbeatSettings, lambda settings: {**dict(settings), **given, "enabled": True})
    events.announce("config.changed", by=call.caller.name, key="heartbeat")
    overview.resume(agenda.heartbeat())
    return status(home, config, agenda, overview)


@heartbeat.command(effect=WRITE)
def disable(call: Call, home: Home, config: Config, events: Events, agenda: Agenda, overview: Overview) -> Pulse:
    """Turn the heartbeat off. Its settings are kept."""
    config.update(HeartbeatSettings, lambda settings: settings.but(enabled=False))
    events.announce("config.changed", by=call.caller.name, key="heartbeat")
    return status(home, config, agenda, overview)


@heartbeat.command(effect=EXECUTE)
def run(call: Call, agenda: Agenda, overview: Overview) -> RunView:
    """Beat once now, whether or not it is enabled or within its hours."""
    return overview.run_now(call, agenda.heartbeat(), None)
