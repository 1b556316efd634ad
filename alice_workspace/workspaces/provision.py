"""Making workspaces, bringing them up to date, and putting them away."""

import tempfile
import threading
from pathlib import Path

from alice_workspace.workspaces import git
from alice_workspace.workspaces.injection import Change, Injector
from alice_workspace.workspaces.older_issues import OlderIssues
from alice_workspace.workspaces.run_tickets import RunTickets
from alice_workspace.workspaces.templates import DEFAULT
from gateway.api import BadInput, Home, NotFound, Refused, Service, Workspace, did_you_mean
from gateway.api.call import OWNER_NAME
from gateway.api.workspaces import MAIN, Workspaces, replay_note
from gateway.storage import files
from gateway.storage.events import Events

RESERVED = (OWNER_NAME, "alice")  # history names its authors, and these two are not workspaces


class Provisioner(Service):
    def __init__(
        self,
        home: Home,
        workspaces: Workspaces,
        injector: Injector,
        tickets: RunTickets,
        events: Events,
        _: OlderIssues,
    ) -> None:
        self._workspaces, self._injector, self._tickets, self._events = workspaces, injector, tickets, events
        self._archive = home / "archive"
        self._lock = threading.RLock()

    def main(self) -> Workspace:
        with self._lock:
            return self._workspaces.named(MAIN) or self.create(MAIN)

    def create(self, name: str, template: str = DEFAULT, replay: str | None = None) -> Workspace:
        """It is built aside and moved into place, so a workspace is whole or not there."""
        with self._lock:
            self._require_free(name)
            workspace = self._workspaces.allot(name, replay)
            if replay:
                files.replace(replay_note(workspace.path), f"{replay}\n".encode())
            files.make_folder(workspace.path.parent)
            with tempfile.TemporaryDirectory(dir=workspace.path.parent, prefix=".new-") as scratch:
                draft = Path(scratch, "workspace")
                (draft / ".alice/issues").mkdir(parents=True)
                (draft / ".alice/issues/.gitkeep").touch()
                self._injector.inject(workspace, template, into=draft)
                git.start_repository(draft)
                self._move(draft, workspace.path, "created", name)
        return workspace

    def upgrade(self, workspace: Workspace, template: str | None) -> list[Change]:
        with self._lock:
            return self._injector.inject(workspace, template)

    def require_removable(self, workspace: Workspace) -> None:
        if workspace.name == MAIN:
            raise Refused("every home has the workspace main, so it was not removed")
        if self._tickets.is_running(workspace):
            raise Refused(f"a run is under way in {workspace.name}, so it was not removed", "try again when it ends")

    def remove(self, workspace: Workspace) -> Path:
        """Its socket closes and its schedules stop. Its brain and sessions stay where they are, for a restore."""
        with self._lock:
            self.require_removable(workspace)
            self._move(workspace.path, self._archive / workspace.id, "removed", workspace.name)
        return self._archive / workspace.id

    def restore(self, id_or_name: str) -> Workspace:
        with self._lock:
            names = {folder.name: folder.name.rpartition("-")[0] for folder in self._archive.glob("*-*/")}
            found = [id for id, name in names.items() if id_or_name in (id, name)]
            if not found:
                near = did_you_mean(id_or_name, names.values())
                raise NotFound(f'no archived workspace "{id_or_name}"{near}', f"see the folders in {self._archive}")
            if len(found) > 1:
                raise BadInput(f'several archived workspaces are named "{id_or_name}"', f"choose: {', '.join(found)}")
            (id,) = found
            self._require_free(names[id])
            self._move(self._archive / id, self._archive.with_name("workspaces") / id, "restored", names[id])
            return self._workspaces.find(id)

    def _require_free(self, name: str) -> None:
        if name in RESERVED or self._workspaces.named(name):
            raise BadInput(f'the name "{name}" is taken', "choose another; see: alice-workspace list")

    def _move(self, source: Path, target: Path, event: str, name: str) -> None:
        files.make_folder(target.parent)
        source.rename(target)
        files.sync_folder(target.parent)
        self._workspaces.changed()
        self._events.announce(f"workspace.{event}", by=OWNER_NAME, workspace=name)
