"""Whatever an issue's `agent` can name. Every run that calls a model starts here."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import cast, get_args

from alice_workspace.agents.interface import Reply
from alice_workspace.agents.launcher import Launcher
from alice_workspace.chat.settings import EXTRAS, ChatSettings, Choice, ProviderName
from alice_workspace.settings import AgentName, Agents, Effort
from gateway.api import AliceError, BadInput, Service, Services, Workspace, did_you_mean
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
    def __init__(self, services: Services, launcher: Launcher, config: Config) -> None:
        self._services, self._launcher, self._config = services, launcher, config

    @property
    def default(self) -> str:
        return self._config.get(Agents).default

    def names(self) -> list[str]:
        return [*get_args(AgentName), *EXTRAS]

    def check(self, name: str) -> None:
        if name not in (names := self.names()):
            raise BadInput(f'no agent "{name[:60]}"{did_you_mean(name, names) or "; there are " + ", ".join(names)}')

    def run(self, name: str, assignment: Assignment) -> Reply:
        """Raises if it could not start; a run that failed has an `error`. The caller counts what it cost."""
        self.check(name)
        if name in EXTRAS:
            return self._converse(cast(ProviderName, name), assignment)
        return self._launcher.run(agent=cast(AgentName, name), **vars(assignment))

    def _converse(self, provider: ProviderName, assignment: Assignment) -> Reply:
        """These keep no sessions of their own, so a session is a conversation that no channel names."""
        from alice_workspace.chat.conversations import Conversations
        from alice_workspace.chat.service import Chat
        from alice_workspace.chat.turn import Turn

        given, settings = dict(vars(assignment)), self._config.get(ChatSettings)
        model = given.pop("model") or (settings.model if settings.provider == provider else None)
        session, prompt = given.pop("resume") or secrets.token_hex(8), given.pop("prompt")
        conversation = self._services.get(Conversations).of(assignment.workspace, f"run:{session}")
        turn = Turn(choice=Choice(provider=provider, model=model), instructions="", messages=[], **given)
        spent: list[tuple[int, Decimal]] = []

        def spend(tokens: int | None, cost_usd: Decimal | None) -> None:
            spent.append((tokens or 0, cost_usd or Decimal(0)))

        try:
            reply = self._services.get(Chat).converse(conversation, turn, "alice", prompt, spend)
        except AliceError as error:
            if not spent:
                raise
            reply = Reply(error=error.message, agent=provider)
        tokens, cost_usd = map(sum, zip(*spent, strict=True))
        return replace(reply, session_id=session, tokens=int(tokens), cost_usd=Decimal(cost_usd) or None)
