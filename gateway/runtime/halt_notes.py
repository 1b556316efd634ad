"""The halts that callers left in files while the gateway did not answer (see `gateway.client.stalls`)."""

import contextlib
import json
import os
import threading
from collections.abc import Callable

from gateway import wire
from gateway.api.call import Caller
from gateway.api.services import Home, Service
from gateway.api.workspaces import Workspaces
from gateway.confined import open_within

MAX_BYTES = 1 << 20
EVERY_ACCOUNT = ["alice-uta", "account", "halt"]
_MISTYPED = (2, 3)  # exit codes


class HaltNotes(Service):
    """`run` takes a caller and a command line, and returns its exit code."""

    def __init__(self, home: Home, workspaces: Workspaces, run: Callable[[Caller, list[str]], int]) -> None:
        self._home, self._workspaces, self._run = str(home.path), workspaces, run
        self._lock = threading.Lock()

    def are_waiting(self) -> bool:
        return bool(self._found())

    def obey(self) -> None:
        """Carry each out as its caller. One that cannot be understood halts every account."""
        with self._lock:
            for caller, path in self._found():
                root = str(caller.workspace.path) if caller.workspace else self._home
                try:
                    with open_within(root, path, "rb") as note:
                        lines = [json.loads(line) for line in dict.fromkeys(note.read(MAX_BYTES).splitlines())]
                    is_done = all(wire.is_halt(words) and self._run(caller, words) not in _MISTYPED for words in lines)
                except (OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
                    is_done = False
                if not is_done:
                    self._run(caller, EVERY_ACCOUNT)
                with contextlib.suppress(OSError):
                    os.unlink(path)

    def _found(self) -> list[tuple[Caller, str]]:
        callers = [Caller(), *map(Caller, self._workspaces.all())]
        paths = (wire.halt_note_path(self._home, each.workspace.id if each.workspace else None) for each in callers)
        return [(caller, path) for caller, path in zip(callers, paths, strict=True) if _is_plain_file(path)]


def _is_plain_file(path: str) -> bool:
    """No link that an agent made may lead to another's file, which would then be deleted."""
    return os.path.isfile(path) and not (os.path.islink(path) or os.path.islink(os.path.dirname(path)))
