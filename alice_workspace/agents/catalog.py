"""The agent CLIs that Alice can start, and finding them."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from alice_workspace.agents.claude import Claude
from alice_workspace.agents.codex import Codex
from alice_workspace.agents.gemini import Gemini
from alice_workspace.agents.interface import Agent
from alice_workspace.agents.opencode import Opencode
from alice_workspace.agents.pi import Pi
from gateway.api import Home

AGENTS: dict[str, Agent] = {agent.program: agent for agent in (Claude(), Codex(), Opencode(), Pi(), Gemini())}


def search_path(home: Home, environment: Mapping[str, str]) -> list[Path]:
    """The folders of PATH with their links resolved, but for any that an agent could have written."""
    ours = (home.path, home.path.resolve())
    given = [Path(folder) for folder in environment.get("PATH", os.defpath).split(os.pathsep) if os.path.isabs(folder)]
    real = {folder: Path(os.path.realpath(folder)) for folder in given if os.path.isdir(folder)}
    safe = (real[folder] for folder in real if not {*folder.parents, *real[folder].parents}.intersection(ours))
    return list(dict.fromkeys(safe))


def locate(program: str, folders: list[Path]) -> Path | None:
    """Links are resolved, since a sandbox may lack those on the way. A version manager's shim needs its own name."""
    if not (found := shutil.which(program, path=os.pathsep.join(map(str, folders)))):
        return None
    return Path(found) if Path(found).parent.name == "shims" else Path(found).resolve()
