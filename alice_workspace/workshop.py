"""Making workspaces."""

import os
import subprocess
import tempfile
import threading
from pathlib import Path

from alice_workspace.injection import inject
from gateway.api import BadInput, Home, Service, Unavailable, Workspace
from gateway.api.call import OWNER_NAME
from gateway.api.events import Events
from gateway.api.workspaces import MAIN, Workspaces
from gateway.storage import files

RESERVED = (OWNER_NAME, "alice")  # history names its authors, and these two are not workspaces


class Workshop(Service):
    def __init__(self, home: Home, workspaces: Workspaces, events: Events) -> None:
        self._home, self._workspaces, self._events = home, workspaces, events
        self._lock = threading.RLock()

    def main(self) -> Workspace:
        with self._lock:
            return self._workspaces.named(MAIN) or self.create(MAIN)

    def create(self, name: str) -> Workspace:
        """It is built aside and moved into place, so a workspace is whole or not there."""
        with self._lock:
            if name in RESERVED or self._workspaces.named(name):
                raise BadInput(f'the name "{name}" is taken', "choose another; see: alice-workspace list")
            workspace = self._workspaces.allot(name)
            files.make_folder(workspace.path.parent)
            with tempfile.TemporaryDirectory(dir=workspace.path.parent, prefix=".new-") as scratch:
                draft = Path(scratch, "workspace")
                draft.mkdir()
                inject(self._home, draft, name)
                _start_repository(draft)
                draft.rename(workspace.path)
            self._workspaces.changed()
        self._events.announce("workspace.created", by=OWNER_NAME, workspace=name)
        return workspace


def _start_repository(folder: Path) -> None:
    """With none of the user's git settings, which may ask for a signature or run hooks."""
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    identity = ("-c", "user.name=Alice", "-c", "user.email=alice@localhost", "-c", "maintenance.auto=false")
    for arguments in (("init", "--initial-branch=main"), ("add", "--all"), ("commit", "--message=Start the workspace")):
        try:
            subprocess.run(
                ["git", *identity, *arguments],
                cwd=folder,
                env=environment,
                check=True,
                capture_output=True,
                text=True,
                timeout=60,
            )
        except FileNotFoundError:
            raise Unavailable("git is not installed, so no workspace was made", "install git") from None
        except subprocess.CalledProcessError as error:
            raise Unavailable(f"git {arguments[0]} failed, so no workspace was made: {error.stderr.strip()}") from None
