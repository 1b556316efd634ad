"""What each session had used when it last ended, since some clients report only the total of a resumed one."""

import re
from decimal import Decimal
from pathlib import Path

from alice_workspace.agents.interface import Agent, Level, Reply, Transcript
from gateway.api import Damaged, Home, Service, Value, Workspace
from gateway.api.values import rounded
from gateway.storage import files

COST_PLACES = 8  # the clients add floats
ID = r"^\w[\w-]{0,127}$"


class Session(Value):
    version: int = 1
    agent: str
    sandboxed: bool  # which decides where the client keeps it
    tokens: int | None = None
    cost_usd: Decimal | None = None
    brain: list[str] = []  # the commits that it has been shown

    def suits(self, agent: Agent, level: Level) -> bool:
        return (self.agent, self.sandboxed) == (agent.program, level == "bubblewrap")


class Sessions(Service):
    def __init__(self, home: Home) -> None:
        self._home = home

    def get(self, workspace: Workspace, id: str | None) -> Session | None:
        try:
            return files.load(self._path(workspace, id), Session) if id else None
        except Damaged:
            return None

    def conclude(self, workspace: Workspace, agent: Agent, level: Level, run: Transcript, brain: list[str]) -> Reply:
        """The reply, with this run's usage alone."""
        id = run.session_id if re.fullmatch(ID, str(run.session_id)) and run.session_id else None
        cost = None if run.cost_usd is None else rounded(run.cost_usd, COST_PLACES)
        used = {"tokens": sum(run.steps.values()) if run.steps else None, "cost_usd": cost}
        session = Session.model_validate({"agent": agent.program, "sandboxed": level == "bubblewrap", **used})
        if (figure := agent.whole_session) and (earlier := getattr(self.get(workspace, id), figure, None)):
            whole = getattr(session, figure)
            session = session.but(**{figure: whole or earlier})
            used[figure] = whole - earlier if whole and whole >= earlier else whole
        if id:
            files.save(self._path(workspace, id), session.but(brain=[] if run.error else brain))
        own = session.but(**used)
        text = "" if run.error else run.text
        return Reply(text, run.error, id, own.tokens, own.cost_usd, agent.program, level)

    def _path(self, workspace: Workspace, id: str) -> Path:
        return self._home / f"agents/{workspace.id}/sessions/{id}.json"
