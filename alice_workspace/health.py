"""The workspaces' part of `alice doctor`."""

import shutil
from collections.abc import Iterator

from alice_workspace.agents.launcher import AGENTS
from gateway.api import Services
from gateway.api.health import Finding
from gateway.api.workspaces import Workspaces


def check(services: Services) -> Iterator[Finding]:
    if not shutil.which("git"):
        yield Finding(
            status="problem", check="git", detail="it is not on PATH, and workspaces need it", fix="install git"
        )
    if found := [name for name, agent in AGENTS.items() if shutil.which(agent.program)]:
        yield Finding(check="agents", detail=", ".join(found))
    else:
        fix = f"npm install -g {AGENTS['claude'].package}"
        yield Finding(status="note", check="agents", detail="no agent CLI is on the gateway's PATH", fix=fix)
    for workspace in services.get(Workspaces).all():
        if not (workspace.path / "AGENTS.md").exists():
            fix = f"in the workspace {workspace.name}: git checkout AGENTS.md"
            yield Finding(status="problem", check=f"workspace {workspace.name}", detail="AGENTS.md is missing", fix=fix)
