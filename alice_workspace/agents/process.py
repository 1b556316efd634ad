"""Running a headless agent to its end or its deadline, and hearing its output as it comes."""

import contextlib
import json
import os
import re
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import BinaryIO

from alice_workspace.agents import variables
from alice_workspace.agents.interface import Agent, Launch, Transcript
from gateway.api import Unavailable
from gateway.api.values import spell_duration

MAX_LINE_BYTES = 64 << 20
MAX_LOG_BYTES = 64 << 20
COMPLAINT_BYTES = 64 << 10
GLANCE_SECONDS = 0.1
PARTING_SECONDS = 2

_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass(frozen=True)
class Watch:
    """Who looks on at a run, and for how long."""

    timeout: timedelta
    abandoned: Callable[[], bool]
    on_text: Callable[[str], None]
    log: BinaryIO | None


def run_to_end(agent: Agent, launch: Launch, argv: Sequence[str], prompt: str, watch: Watch) -> Transcript:
    """Success is the output's word, and never the exit code's."""
    listener = _Listener(agent, launch, watch)
    with tempfile.TemporaryFile() as stdin:
        stdin.write(prompt.encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                argv,
                cwd=launch.workspace.path,
                env=launch.environment,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise Unavailable(f"could not start {argv[0]}: {error.strerror}", "see: alice doctor") from None
        with process:
            try:
                cut_short = _follow(process, listener, watch)
            finally:
                _end(process)
    complaints = _COLOUR.sub("", listener.note(listener.complaints).decode(errors="replace")).strip()
    run = listener.run
    if cut_short:
        run.error = cut_short
    elif not (run.finished or run.error):
        run.error = (
            f"it exited with {process.returncode} before it had finished: {complaints[-500:] or 'no reason given'}"
        )
    return run


class _Listener:
    def __init__(self, agent: Agent, launch: Launch, watch: Watch) -> None:
        self.run = Transcript(watch.on_text)
        self.complaints = b""  # the end of its standard error
        self._agent, self._log, self._pending = agent, watch.log, bytearray()
        self._keys = [os.fsencode(key) for key in variables.keys(launch.environment)]

    def take(self, output: bytes) -> None:
        self._pending += output
        if b"\n" in output or len(self._pending) > MAX_LINE_BYTES:
            *lines, rest = self._pending.split(b"\n")
            self._pending = rest if len(rest) <= MAX_LINE_BYTES else bytearray()
            for line in filter(None, lines):
                self._hear(self.note(bytes(line) + b"\n"))

    def take_complaint(self, output: bytes) -> None:
        self.complaints = (self.complaints + output)[-COMPLAINT_BYTES:]

    def note(self, output: bytes) -> bytes:
        for key in self._keys:
            output = output.replace(key, b"[hidden]")
        if self._log and self._log.tell() < MAX_LOG_BYTES:
            self._log.write(output)
        return output

    def _hear(self, line: bytes) -> None:
        with contextlib.suppress(ValueError, TypeError, AttributeError, ArithmeticError, RecursionError):  # not ours
            self._agent.hear(json.loads(line, parse_float=Decimal), self.run)


def _follow(process: "subprocess.Popen[bytes]", listener: _Listener, watch: Watch) -> str | None:
    """Returns why the run was cut short, if it was. What it left in the background may hold its output open."""
    assert process.stdout
    assert process.stderr
    deadline, pipes = time.monotonic() + watch.timeout.total_seconds(), select.poll()
    takers = {process.stdout.fileno(): listener.take, process.stderr.fileno(): listener.take_complaint}
    for descriptor in takers:
        pipes.register(descriptor, select.POLLIN)
    while not listener.run.hopeless:
        had_ended, heard = process.poll() is not None, set()
        for descriptor, _ in pipes.poll(0 if had_ended else GLANCE_SECONDS * 1000) if takers else ():
            if more := os.read(descriptor, 1 << 20):
                takers[descriptor](more)
                heard.add(descriptor)
            else:
                pipes.unregister(descriptor)
                del takers[descriptor]
        if had_ended and process.stdout.fileno() not in heard:
            break
        if not takers:  # its output is closed, so it is on its way out
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(GLANCE_SECONDS)
        if time.monotonic() > deadline:
            return f"it ran past its deadline of {spell_duration(watch.timeout)}"
        if watch.abandoned():
            return "it was interrupted"
    listener.take(b"\n")
    return None


def _end(process: "subprocess.Popen[bytes]") -> None:
    """It is asked first, since outside the sandbox only the client knows of the commands that it started."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(PARTING_SECONDS)
