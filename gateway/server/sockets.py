"""One listening socket for the owner and one for each workspace. The socket says who is calling."""

import contextlib
import logging
import os
import selectors
import shutil
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path

from gateway import wire
from gateway.api.call import Caller
from gateway.api.services import Home
from gateway.api.workspaces import Workspaces
from gateway.storage import files

MAX_CALLS_PER_SOCKET = 128
RESERVE = 32  # for reading the calls beyond that, in case one is a halt

log = logging.getLogger(__name__)


class _Door:
    """A caller's socket. Each has its own allowance of calls, so that no workspace can crowd the owner out."""

    def __init__(self, path: str, caller: Caller) -> None:
        self.path, self.caller = path, caller
        self.allowance = threading.Semaphore(MAX_CALLS_PER_SOCKET)
        self.reserve = threading.Semaphore(RESERVE)
        files.make_folder(Path(path).parent)
        Path(path).unlink(missing_ok=True)  # this process holds the home's lock, so whatever is there is stale
        self.listener = socket.socket(socket.AF_UNIX)
        wire.reach(path, self.listener, bind=True)
        os.chmod(path, 0o600)
        self.listener.listen(1024)
        self.listener.setblocking(False)


class Sockets:
    def __init__(
        self, home: Home, workspaces: Workspaces, serve: Callable[[socket.socket, Caller, bytes], None]
    ) -> None:
        """`serve` is given a refusal, where it must answer so to all but a halt."""
        self._home, self._workspaces, self._serve = home, workspaces, serve
        self._selector = selectors.DefaultSelector()
        self._doors: dict[str, _Door] = {}
        self._lock = threading.Lock()
        self._closed = False

    def open(self) -> None:
        self.refresh()
        self._workspaces.watch(self.refresh)
        threading.Thread(target=self._accept, name="accept", daemon=True).start()

    def refresh(self) -> None:
        """Match the sockets to the workspaces, and put back any whose file was deleted."""
        with self._lock:
            if self._closed:
                return
            home = str(self._home.path)
            wanted = {wire.socket_path(home, workspace.id): Caller(workspace) for workspace in self._workspaces.all()}
            wanted[wire.socket_path(home, None)] = Caller()  # last: a launcher takes it to mean that all are up
            for path in [path for path in self._doors if path not in wanted or not os.path.exists(path)]:
                self._shut(path)
                if path not in wanted:
                    shutil.rmtree(os.path.dirname(path), ignore_errors=True)
            for path, caller in wanted.items():
                if path not in self._doors:
                    door = self._doors[path] = _Door(path, caller)
                    self._selector.register(door.listener, selectors.EVENT_READ, door)

    def close(self) -> None:
        """Callers who are queued already are still served, and so are told to try the next gateway."""
        with self._lock:
            self._closed = True
            for path in list(self._doors):
                Path(path).unlink(missing_ok=True)
                while self._admit(self._doors[path]):
                    pass
                self._shut(path)

    def _shut(self, path: str) -> None:
        listener = self._doors.pop(path).listener
        self._selector.unregister(listener)
        listener.close()

    def _accept(self) -> None:
        while not self._closed:
            for key, _ in self._selector.select():
                self._admit(key.data)

    def _admit(self, door: _Door) -> bool:
        try:
            connection, _ = door.listener.accept()
        except BlockingIOError:
            return False
        except OSError as error:
            if door.listener.fileno() >= 0:
                log.error("could not accept a call: %s", error)
                time.sleep(0.1)
            return False
        refusal = f"error: more than {MAX_CALLS_PER_SOCKET} calls at once\nhint: try again\n".encode()
        refusal = wire.frame(wire.STDERR, refusal) + wire.frame(wire.EXIT, b"5")
        for places, answer in ((door.allowance, b""), (door.reserve, refusal)):
            if places.acquire(blocking=False):
                threading.Thread(
                    target=self._attend, args=(connection, door.caller, places, answer), daemon=True
                ).start()
                return True
        with connection, contextlib.suppress(OSError):
            connection.sendall(refusal)
        return True

    def _attend(self, connection: socket.socket, caller: Caller, places: threading.Semaphore, refusal: bytes) -> None:
        try:
            self._serve(connection, caller, refusal)
        finally:
            places.release()
