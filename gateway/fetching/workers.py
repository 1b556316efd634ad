"""Heavy and blocking libraries run in processes of their own, which are given no broker key.

Each lane, such as a provider, has one process. It starts on first use and ends when idle, so a lane that hangs or
crashes takes nothing else with it. Arguments and answers are JSON.
"""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from gateway import wire
from gateway.api import errors
from gateway.api.errors import AliceError, Unavailable
from gateway.api.services import Home, Service
from gateway.storage import files

DEADLINE_SECONDS = 120
IDLE_SECONDS = 300
# The SEC's cache would grow to 8 GB, and FRED would keep asking while it is being told to slow down.
PROVIDER_LIMITS = {
    "OPENBB_SEC_CACHE_SIZE_LIMIT": "200MB",
    "OPENBB_FRED_DISK_CACHE_SIZE": str(50 << 20),
    "OPENBB_FRED_MAX_RETRIES": "0",
}

_PASSED_ON = ("PATH", "LANG", "TZ", "TMPDIR", "ALICE_OFFLINE", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE")


def environment_in(folder: Path) -> dict[str, str]:
    """For a process that runs the providers and keeps its files in that folder, which is made. It has no keys."""
    files.make_folder(folder)
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in _PASSED_ON or (name.upper().endswith("_PROXY") and not wire.is_offline())
    }
    # OpenBB and yfinance keep their folders under HOME.
    environment |= {"HOME": str(folder), "OPENBB_AUTO_BUILD": "false", "OPENBLAS_NUM_THREADS": "1"}
    return environment | PROVIDER_LIMITS


class _Process:
    def __init__(self, lane: str, folder: Path) -> None:
        self.lane, self.jobs = lane, 0
        self._answers: dict[int, Future[dict[str, Any]]] = {}
        self._ids, self._writing = itertools.count(), threading.Lock()
        self.has_ended = False
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "gateway.worker", lane],
            cwd="/",
            env=environment_in(folder),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._reader = threading.Thread(target=self._read, name=f"worker {lane}", daemon=True)
        self._reader.start()

    def ask(self, function: str, arguments: Mapping[str, Any], seconds: float) -> dict[str, Any]:
        assert self._child.stdin
        job = next(self._ids)
        answer = self._answers[job] = Future()
        try:
            with self._writing, contextlib.suppress(OSError, ValueError):  # the reader reports a death
                self._child.stdin.write(to_json([job, function, arguments]) + b"\n")
                self._child.stdin.flush()
            return {} if self.has_ended else answer.result(seconds)
        finally:
            self._answers.pop(job, None)

    def end(self) -> None:
        self._child.kill()
        self._reader.join()

    def _read(self) -> None:
        assert self._child.stdout
        with contextlib.suppress(OSError, ValueError), self._child:
            for line in self._child.stdout:
                reply = json.loads(line)
                if answer := self._answers.pop(reply["job"], None):
                    answer.set_result(reply)
        self.has_ended = True
        for answer in self._answers.copy().values():
            answer.set_result({})


class Worker(Service):
    idle_seconds: float = IDLE_SECONDS

    def __init__(self, home: Home) -> None:
        self._folder = home / "cache/worker"
        self._lanes: dict[str, _Process] = {}
        self._retired: set[_Process] = set()
        self._timers: dict[_Process, threading.Timer] = {}
        self._lock = threading.Lock()

    @property
    def is_offline(self) -> bool:
        return wire.is_offline()

    def run(self, lane: str, function: str, arguments: Mapping[str, Any], seconds: float = DEADLINE_SECONDS) -> Any:
        """Call "module:function" with keyword arguments. An `AliceError` raised there is raised here."""
        process = self._enter(lane)
        try:
            reply = process.ask(function, arguments, seconds)
        except TimeoutError:
            with self._lock:
                self._retire(process)  # a thread cannot be stopped, so its process goes once the other jobs are done
            raise Unavailable(f"{lane} did not answer in {seconds:g} s", "try again later", code="timed-out") from None
        finally:
            self._leave(process)
        if not reply:
            raise Unavailable(f"the worker for {lane} stopped", "run the command again", code="worker-stopped")
        if failure := reply.get("error"):
            kind: type[AliceError] = getattr(errors, failure["kind"])
            raise kind(failure["message"], failure["hint"], code=failure["code"])
        return reply["value"]

    def lanes(self) -> list[str]:
        """Those that have a process now."""
        with self._lock:
            return sorted(lane for lane, process in self._lanes.items() if not process.has_ended)

    def close(self) -> None:
        with self._lock:
            processes = [*self._lanes.values(), *self._retired]
            self._lanes.clear()
            for timer in self._timers.values():
                timer.cancel()
        for process in processes:
            process.end()

    def _enter(self, lane: str) -> _Process:
        with self._lock:
            process = self._lanes.get(lane)
            if process is None or process.has_ended:
                process = self._lanes[lane] = _Process(lane, self._folder)
            if timer := self._timers.pop(process, None):
                timer.cancel()
            process.jobs += 1
            return process

    def _leave(self, process: _Process) -> None:
        with self._lock:
            process.jobs -= 1
            if not process.jobs:
                in_use = self._lanes.get(process.lane) is process
                timer = threading.Timer(self.idle_seconds if in_use else 0, self._end_if_idle, [process])
                timer.daemon, self._timers[process] = True, timer
                timer.start()

    def _retire(self, process: _Process) -> None:
        if self._lanes.get(process.lane) is process:
            self._retired.add(self._lanes.pop(process.lane))

    def _end_if_idle(self, process: _Process) -> None:
        with self._lock:
            if process.jobs:
                return
            self._retire(process)
            self._timers.pop(process, None)
        process.end()
        with self._lock:
            self._retired.discard(process)
