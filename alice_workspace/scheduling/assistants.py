"""Whatever an issue's `agent` can name. Every run that calls a model starts here."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import cast, get_args

from alice_workspace.agents.interface import Reply
from alice_workspace.agents.launcher import Launcher
from alice_workspace.settings import AgentName, Agents, Effort
from gateway.api import BadInput, Service, Workspace, did_you_mean
from gateway.storage.config import Config


@dataclass(frozen=True)
class Assignment:
    """`issue` and `run` stamp what is pushed to the inbox. `resume` is this assistant's earlier `session_id`."""

    workspace: Workspace
    prompt: str
    model: str | None
    effort: Effort | None
    resume: str | None
    timeout: timedelta | None
    issue: str
    run: str
    log: Path
    abandoned: Callable[[], bool]


class Assistants(Service):
    def __init__(self, launcher: Launcher, config: Config) -> None:
        self._launcher, self._config = launcher, config

    @property
    def default(self) -> str:
        return self._config.get(Agents).default

    def names(self) -> list[str]:
        return list(get_args(AgentName))

    def check(self, name: str) -> None:
        if name not in (names := self.names()):
            raise BadInput(f'no agent "{name[:60]}"{did_you_mean(name, names) or "; there are " + ", ".join(names)}')

    def run(self, name: str, assignment: Assignment) -> Reply:
        """Raises if it could not start; a run that failed has an `error`. The caller counts what it cost."""
        self.check(name)
        return self._launcher.run(agent=cast(AgentName, name), **vars(assignment))
