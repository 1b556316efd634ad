"""One process to a home. The kernel lets a lock go however its holder dies."""

import contextlib
import fcntl
import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from gateway.api.errors import Unavailable
from gateway.storage import files

PREDECESSOR_SECONDS = 25

_LOCK = "run/gateway.lock"


def take(home: Path, *, evict: bool = False) -> BinaryIO:
    """Wait for a gateway that is stopping or, with `evict`, ask it to stop. Hold the result for as long as the home."""
    files.make_folder(home / "run")
    lock = open(home / _LOCK, "a+b", buffering=0)  # noqa: SIM115
    deadline = time.monotonic() + PREDECESSOR_SECONDS
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            holder = os.pread(lock.fileno(), 20, 0).decode()
            if evict and holder.isdigit():
                evict = False
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(holder), signal.SIGTERM)
            if time.monotonic() > deadline:
                lock.close()
                raise Unavailable(f"another gateway (pid {holder}) holds {home}", "try again once it is idle") from None
            time.sleep(0.01)
        else:
            lock.truncate(0)
            lock.write(str(os.getpid()).encode())
            return lock


def still_holds(lock: BinaryIO, home: Path) -> bool:
    found = files.fingerprint(home / _LOCK)
    return found is not None and found[0] == os.fstat(lock.fileno()).st_ino


@contextlib.contextmanager
def vacated(home: Path) -> Iterator[None]:
    """Stop the gateway, and have calls that would start one wait."""
    files.make_folder(home / "run")
    with open(home / "run/launch.lock", "wb") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        with take(home, evict=True):
            yield
