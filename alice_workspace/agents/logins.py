"""Keeping the user's own login working for an agent that has neither their shell nor their home folder."""

import contextlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alice_workspace.agents import variables
from alice_workspace.agents.catalog import AGENTS
from alice_workspace.agents.interface import Agent
from alice_workspace.settings import SandboxSettings
from alice_workspace.workspaces.folder import Folder
from gateway.api import Service, Workspace
from gateway.runtime.lifecycle import Lifecycle
from gateway.storage import files
from gateway.storage.config import Config
from gateway.storage.secrets import Secrets

SECRET = "agent-variables"
MAX_LOGIN_BYTES = 1 << 20

_TOKENS = ("access", "refresh", "expires")


class Logins(Service):
    def __init__(self, config: Config, secrets: Secrets, lifecycle: Lifecycle) -> None:
        self._config, self._secrets, self._lifecycle = config, secrets, lifecycle

    def within(self, shell: Mapping[str, str], agent: Agent, workspace: Workspace) -> dict[str, str]:
        settings = agent.footprint(user_home(shell), shell, workspace).settings
        return variables.of_login(shell, agent.variables, settings, self._config.get(SandboxSettings).variables)

    def unattended(self, agent: Agent, workspace: Workspace) -> dict[str, str]:
        """The shell of a scheduled run: the gateway's, with the login that was remembered or else found at start."""
        remembered = json.loads(self._secrets.get(SECRET) or "{}").get(agent.program)
        return {**os.environ, **(remembered or self.within(self._lifecycle.first_shell, agent, workspace))}

    def remember(self, shell: Mapping[str, str], workspace: Workspace) -> None:
        found = {name: login for name, agent in AGENTS.items() if (login := self.within(shell, agent, workspace))}
        self._secrets.set(SECRET, json.dumps(found) if found else None)


def user_home(shell: Mapping[str, str]) -> Path:
    return Path(shell.get("HOME") or Path.home())


def exchange_tokens(original: Path, copy: Path) -> None:
    """Take renewed OAuth tokens, and nothing else, from a workspace's copy of a login file; then renew the copy."""
    folder, theirs, mine = Folder(copy.parent), dict[str, Any](), dict[str, Any]()
    with contextlib.suppress(OSError, ValueError, TypeError):
        mine |= json.loads(original.read_bytes())
    with contextlib.suppress(OSError, ValueError, TypeError, RecursionError):
        theirs |= json.loads(folder.read(copy.name, MAX_LOGIN_BYTES))
    merged = {provider: _renewed(login, theirs.get(provider)) for provider, login in mine.items()}
    content = json.dumps(merged, indent=2).encode()
    if merged != mine:
        files.replace(original.resolve(), content)
    if merged != theirs or not copy.exists():
        folder.overwrite(copy.name, content)  # in place, as a running sandbox has it mounted


def _renewed(mine: Any, theirs: Any) -> Any:
    match mine, theirs:
        case {"type": "oauth", "expires": int(old)}, {"access": str(), "refresh": str(), "expires": int(new)}:
            return {**mine, **{name: theirs[name] for name in _TOKENS}} if new > old else mine
    return mine
