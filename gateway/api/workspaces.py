"""Which workspaces exist. The folders under `workspaces/` are the whole record; what is in them is not trusted."""

import os
import re
import secrets
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from gateway.api.call import Workspace
from gateway.api.errors import NotFound, did_you_mean
from gateway.api.services import Home, Service

MAIN = "main"

_ID = re.compile(r"(\w[\w-]*)-[0-9a-f]{12}")


class Workspaces(Service):
    def __init__(self, home: Home, make_main: Callable[[], Workspace]) -> None:
        self._folder = home / "workspaces"
        self._in_folder = cache(partial(_workspace_in, self._folder))  # the scheduler lists them every second
        self._make_main = make_main
        self._watchers: list[Callable[[], None]] = []

    def all(self) -> list[Workspace]:
        try:
            with os.scandir(self._folder) as entries:
                names = sorted(entry.name for entry in entries if entry.is_dir())
        except (FileNotFoundError, NotADirectoryError):
            return []
        return [workspace for name in names if (workspace := self._in_folder(name))]

    def named(self, name: str) -> Workspace | None:
        return next((workspace for workspace in self.all() if name in (workspace.id, workspace.name)), None)

    def main(self) -> Workspace:
        return self.named(MAIN) or self._make_main()

    def find(self, id_or_name: str) -> Workspace:
        """For the owner. A workspace must know another's id, so it may not look one up by name."""
        if found := self.main() if id_or_name == MAIN else self.named(id_or_name):
            return found
        near = did_you_mean(id_or_name, (workspace.name for workspace in self.all()))
        raise NotFound(f'no workspace "{id_or_name}"{near}', "see: alice-workspace list")

    def allot(self, name: str, replay: str | None = None) -> Workspace:
        """An identity for a workspace whose folder is about to be made."""
        workspace_id = f"{name}-{secrets.token_hex(6)}"
        return Workspace(workspace_id, name, self._folder / workspace_id, replay)

    def watch(self, watcher: Callable[[], None]) -> None:
        self._watchers.append(watcher)

    def changed(self) -> None:
        """Call after adding or removing a folder, so that sockets follow at once."""
        for watcher in self._watchers:
            watcher()


def _workspace_in(folder: Path, name: str) -> Workspace | None:
    if not (match := _ID.fullmatch(name)):
        return None
    note = replay_note(folder / name)
    return Workspace(name, match[1], folder / name, note.read_text("utf-8").strip() if note.exists() else None)


def replay_note(workspace: Path) -> Path:
    """It names the account, and is outside the workspace so that no agent can change it."""
    return workspace.parents[1] / "replays" / workspace.name
