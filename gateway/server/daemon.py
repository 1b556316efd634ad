"""The gateway's life: take the home, listen, do the start-up work, and stop cleanly."""

import fcntl
import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from gateway import app, wire
from gateway.api.lifecycle import Lifecycle
from gateway.api.services import Clock, Home, Services
from gateway.api.workspaces import Workspaces
from gateway.server import offline
from gateway.server.sockets import Sockets
from gateway.storage import files
from gateway.surfaces.cli.session import serve

PREDECESSOR_SECONDS = 25
DRAIN_SECONDS = 60
QUIET_START_SECONDS = 0.5
HOUSEKEEPING_SECONDS = 2

log = logging.getLogger(__name__)


def run() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    if wire.is_offline():
        offline.enforce()
    services = app.assemble(Path(wire.configured_home()))
    home, lifecycle = services.get(Home), services.get(Lifecycle)
    if wire.SHELL_ON_STDIN in sys.argv:
        lifecycle.first_shell = wire.unpack_environment(sys.stdin.buffer.read())
    lock = _take(home)
    lifecycle.started = services.get(Clock).now()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: threading.Thread(target=lifecycle.stopping.set).start())

    sockets = Sockets(home, services.get(Workspaces), partial(serve, services))
    sockets.open()
    _report_ready()
    if not lifecycle.stopping.wait(QUIET_START_SECONDS):  # the first caller goes first
        gc.freeze()
        gc.enable()
        for start in app.START_UP:
            threading.Thread(target=_start, args=(start, services), name=start.__name__, daemon=True).start()
    while not lifecycle.stopping.wait(HOUSEKEEPING_SECONDS):
        if not _still_holds(lock, home):
            log.warning("the home was moved or deleted")
            os._exit(0)  # closing would write it back into being
        sockets.refresh()

    sockets.close()
    if not lifecycle.wait_until_idle(DRAIN_SECONDS):
        log.error("stopping with work still running")
    services.close()
    os._exit(0)


def _take(home: Home) -> BinaryIO:
    """One gateway to a home. The kernel lets the lock go however its holder dies."""
    files.make_folder(home / "run")
    lock = open(home / "run/gateway.lock", "a+b", buffering=0)  # noqa: SIM115 - held until exit
    deadline = time.monotonic() + PREDECESSOR_SECONDS
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                lock.seek(0)
                sys.exit(f"another gateway (pid {lock.read().decode()}) holds {home.path}")
            time.sleep(0.01)
        else:
            lock.truncate(0)
            lock.write(str(os.getpid()).encode())
            return lock


def _still_holds(lock: BinaryIO, home: Home) -> bool:
    found = files.fingerprint(home / "run/gateway.lock")
    return found is not None and found[0] == os.fstat(lock.fileno()).st_ino


def _report_ready() -> None:
    """The launcher waits for a line on stdout. Whatever a library prints after that goes to the log."""
    try:
        os.write(1, b"ready\n")
    except BrokenPipeError:
        log.warning("the launcher did not wait")
    os.dup2(2, 1)


def _start(start: Callable[[Services], object], services: Services) -> None:
    try:
        start(services)
    except Exception:
        log.exception("%s failed", start.__name__)
