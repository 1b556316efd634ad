"""The gateway's life: take the home, listen, do the start-up work, and stop cleanly."""

import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from gateway import app, wire
from gateway.api.errors import Unavailable
from gateway.api.services import Clock, Home, Services
from gateway.api.workspaces import Workspaces
from gateway.runtime.halt_notes import HaltNotes
from gateway.runtime.lifecycle import Lifecycle
from gateway.server import home_lock
from gateway.server.sockets import Sockets
from gateway.surfaces.cli.session import serve
from gateway.worker import offline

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
    try:
        lock = home_lock.take(home.path)
    except Unavailable as error:
        sys.exit(error.message)
    lifecycle.started = services.get(Clock).now()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: threading.Thread(target=lifecycle.stopping.set).start())

    sockets = Sockets(home, services.get(Workspaces), partial(serve, services))
    halt_notes = services.get(HaltNotes)
    halt_notes.obey()
    sockets.open()
    _report_ready()
    if not lifecycle.stopping.wait(QUIET_START_SECONDS):  # the first caller goes first
        gc.freeze()
        gc.enable()
        for start in app.START_UP:
            threading.Thread(target=_start, args=(start, services), name=start.__name__, daemon=True).start()
    while not lifecycle.stopping.wait(HOUSEKEEPING_SECONDS):
        if not home_lock.still_holds(lock, home.path):
            log.warning("the home was moved or deleted")
            os._exit(0)  # closing would write it back into being
        sockets.refresh()
        if halt_notes.are_waiting():
            threading.Thread(target=halt_notes.obey, name="halt notes", daemon=True).start()

    sockets.close()
    if not lifecycle.wait_until_idle(DRAIN_SECONDS):
        log.error("stopping with work still running")
    services.close()
    os._exit(0)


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
