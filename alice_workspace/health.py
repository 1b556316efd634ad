"""The workspaces' part of `alice doctor`."""

import os
import shutil
from collections.abc import Iterator

from alice_workspace.agents import autorun
from alice_workspace.agents.catalog import AGENTS, locate, search_path
from alice_workspace.agents.sandbox import Sandbox
from gateway.api import Home, Services
from gateway.api.health import Finding
from gateway.api.workspaces import Workspaces


def check(services: Services) -> Iterator[Finding]:
    if not shutil.which("git"):
        detail = "it is not on PATH, and workspaces need it"
        yield Finding(status="problem", check="git", detail=detail, fix="install git")
    folders, sandbox = search_path(services.get(Home), os.environ), services.get(Sandbox)
    if found := [name for name in AGENTS if locate(name, folders)]:
        yield Finding(check="agents", detail=", ".join(found))
    else:
        fix = f"npm install -g {AGENTS['claude'].package}"
        yield Finding(status="note", check="agents", detail="no agent CLI is on the gateway's PATH", fix=fix)
    if obstacle := sandbox.obstacle():
        detail = f"{obstacle}, so agents have only their own sandbox or allow-list, and pi does not run unattended"
        yield Finding(status="note", check="sandbox", detail=detail, fix="see the sandbox in docs/security.md")
    else:
        yield Finding(check="sandbox", detail="bubblewrap")
    for workspace in services.get(Workspaces).all():
        place = f"workspace {workspace.name}"
        if sandbox.is_lifted(workspace):
            fix = f"alice-workspace evolution off --id {workspace.name}"
            yield Finding(status="note", check=place, detail="evolution mode is on, so it has no sandbox", fix=fix)
        for path, what in autorun.git_programs(workspace.path):
            detail = f"git would run something outside the sandbox, by {path}: {what}"
            yield Finding(
                status="problem",
                check=place,
                detail=detail,
                fix="unless you put it there, remove it before you run git there",
            )
        if settings := autorun.tool_settings(workspace.path):
            detail = f"tools would obey these outside the sandbox: {', '.join(map(str, settings))}"
            yield Finding(status="note", check=place, detail=detail, fix="unless you put them there, remove them")
        if not (workspace.path / "AGENTS.md").exists():
            fix = f"alice-workspace upgrade --id {workspace.name}"
            yield Finding(status="problem", check=place, detail="AGENTS.md is missing", fix=fix)
