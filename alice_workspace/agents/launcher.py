"""Starting an agent in a workspace, with the binaries on its PATH and that workspace's socket as its identity."""

import contextlib
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from alice_workspace.agents import autorun, variables
from alice_workspace.agents.catalog import AGENTS
from alice_workspace.agents.interface import Agent, Launch, Level, Reply
from alice_workspace.agents.logins import Logins
from alice_workspace.agents.process import Watch, run_to_end
from alice_workspace.agents.sandbox import Sandbox
from alice_workspace.agents.sessions import ID, Sessions
from alice_workspace.settings import AgentName, Agents, Effort
from alice_workspace.workspaces.brain import Brains
from alice_workspace.workspaces.run_tickets import VARIABLE, RunTickets
from gateway.api import BadInput, Service, Workspace
from gateway.storage import files
from gateway.storage.config import Config

_LOST = re.compile(
    r"no (conversation|rollout|previous sessions?|session) found|session not found|invalid session", re.I
)

_NO_LOGIN = re.compile(r"\b401\b|log ?in|API.?key|environment variable|authenticat", re.I)


@dataclass(frozen=True)
class Program:
    argv: list[str]
    environment: Mapping[str, str]
    sandbox: Level


class Launcher(Service):
    def __init__(
        self, config: Config, tickets: RunTickets, sandbox: Sandbox, logins: Logins, sessions: Sessions, brains: Brains
    ) -> None:
        self._config, self._tickets, self._sandbox = config, tickets, sandbox
        self._logins, self._sessions, self._brains = logins, sessions, brains

    def interactive(
        self,
        workspace: Workspace,
        name: str,
        shell: Mapping[str, str],
        *,
        model: str | None = None,
        effort: Effort | None = None,
        resume: str | None = None,
    ) -> Program:
        if name == "shell":
            return Program(
                [shell.get("SHELL") or "/bin/sh"], {**shell, **self._sandbox.identity(workspace, shell)}, "none"
            )
        agent = AGENTS[name]
        launch = replace(
            self._launch(agent, workspace, shell, headless=False), model=model, effort=effort, resume=resume
        )
        return Program(self._sandbox.command(agent, launch), launch.environment, launch.level)

    def run(
        self,
        workspace: Workspace,
        prompt: str,
        *,
        agent: AgentName | None = None,
        model: str | None = None,
        effort: Effort | None = None,
        resume: str | None = None,
        opening: str = "",
        timeout: timedelta | None = None,
        issue: str | None = None,
        run: str | None = None,
        log: Path | None = None,
        environment: Mapping[str, str] | None = None,
        abandoned: Callable[[], bool] = lambda: False,
        on_text: Callable[[str], None] | None = None,
    ) -> Reply:
        """Run an agent with nobody at the keyboard. Raises if it could not start; a run that failed has an `error`.

        `resume` is an earlier reply's `session_id`; if the client no longer has that session, a new one starts. Tokens
        and cost are this run's alone. `issue` and `run` stamp what it pushes to the inbox. `log` gets its whole
        output, and `on_text` each piece of what it says, on the way to the last message, which is the reply.
        `environment` is the caller's shell, if there is one. The workspace's brain goes ahead of the prompt,
        and so does `opening` in a new session.
        """
        if resume and not re.fullmatch(ID, resume):
            raise BadInput(f'"{resume[:60]}" is not the id of a session', "give the session_id of an earlier run")
        settings = self._config.get(Agents)
        client = AGENTS[agent or settings.default]
        launch = self._launch(
            client, workspace, environment or self._logins.unattended(client, workspace), headless=True
        )
        self._sandbox.admit(client, launch)
        if log:
            files.make_folder(log.parent)
        with (
            self._tickets.during(workspace, issue, run) as ticket,
            open(log, "ab", buffering=0) if log else contextlib.nullcontext() as output,
        ):
            stamped = {**launch.environment, VARIABLE: ticket}
            launch = replace(launch, environment=stamped, model=model, effort=effort, streaming=bool(on_text))
            watch = Watch(timeout or settings.timeout, abandoned, on_text or (lambda _: None), output)
            reply = self._resumed(client, replace(launch, resume=resume), prompt, watch)
            reply = reply or self._attempt(client, launch, opening + prompt, watch)
        if not environment and _NO_LOGIN.search(reply.error or ""):
            return replace(
                reply, error=f"{reply.error}; if its key is in your shell, run: alice-workspace agent remember"
            )
        return reply

    def _resumed(self, agent: Agent, launch: Launch, prompt: str, watch: Watch) -> Reply | None:
        """None where a new session is called for. An id that Alice never saw is the client's to judge."""
        known = self._sessions.get(launch.workspace, launch.resume)
        if not launch.resume or (known and not known.suits(agent, launch.level)):
            return None
        reply = self._attempt(agent, launch, prompt, watch)
        return None if known and not reply.tokens and _LOST.search(reply.error or "") else reply

    def _attempt(self, agent: Agent, launch: Launch, prompt: str, watch: Watch) -> Reply:
        workspace, brain = launch.workspace, self._brains.of(launch.workspace)
        heads, session = [head.hash for head in brain.heads().values()], self._sessions.get(workspace, launch.resume)
        memory = "" if session and session.brain == heads else brain.preamble()
        argv, started = self._sandbox.command(agent, launch), time.time_ns()
        run = run_to_end(agent, launch, argv, memory + prompt, watch)
        if launch.level == "bubblewrap":
            autorun.disarm(launch.workspace.path, started)
        self._sandbox.carry_tokens_back(agent, launch)
        return self._sessions.conclude(workspace, agent, launch.level, run, heads)

    def _launch(self, agent: Agent, workspace: Workspace, shell: Mapping[str, str], *, headless: bool) -> Launch:
        level, given = self._sandbox.level(agent, workspace), dict(shell)
        if not self._sandbox.is_lifted(workspace):
            given = {
                **variables.everyday(shell),
                **self._logins.within(shell, agent, workspace),
                "ALICE_SANDBOXED": "1",
            }
        if level == "bubblewrap":  # which lacks the user's git settings
            given |= {f"GIT_{role}_NAME": workspace.name for role in ("AUTHOR", "COMMITTER")}
            given |= {"EMAIL": "alice@localhost"}
        private = self._sandbox.private(workspace) if level == "client" else ()
        launch = Launch(workspace, given | self._sandbox.identity(workspace, shell), level, headless, private)
        return replace(launch, environment={**launch.environment, **agent.extra_variables(launch)})
