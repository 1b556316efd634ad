"""One connection from a client: read its request, run it, and have the client do what only it may."""

import contextlib
import errno
import os
import socket
from collections.abc import Mapping, Sequence
from pathlib import Path

from gateway import wire
from gateway.api.call import Caller
from gateway.api.command import Command
from gateway.api.errors import Unavailable
from gateway.api.results import Result
from gateway.api.services import Services
from gateway.api.values import harmless
from gateway.confined import OutsideError
from gateway.runtime.lifecycle import Lifecycle
from gateway.storage.vault import Vault
from gateway.surfaces.cli.request import MAX_BYTES, Request
from gateway.surfaces.cli.shell import Elsewhere, Shell

REQUEST_SECONDS = 10

_ERASE_LINE = "\r\x1b[K"


def serve(services: Services, connection: socket.socket, caller: Caller, refusal: bytes = b"") -> None:
    """With a `refusal`, that is the answer to anything but a halt."""
    with connection, contextlib.suppress(ConnectionError, TimeoutError, ValueError):
        connection.settimeout(REQUEST_SECONDS)
        kind, payload = wire.receive(connection, MAX_BYTES)
        connection.settimeout(None)
        if kind != wire.REQUEST:
            return
        request = Request.parse(payload)
        if refusal and not wire.is_halt([request.binary, *request.argv]):
            connection.sendall(refusal)
        else:
            Remote(services, caller, request, connection).answer()


def serve_without_gateway(connection: socket.socket, services: Services) -> None:
    """In the client's own process, where only help and the commands marked for it may run."""
    serve(services, connection, Caller())


class Remote(Shell):
    def __init__(self, services: Services, caller: Caller, request: Request, connection: socket.socket) -> None:
        super().__init__(services, caller, request)
        self.interactive = "keyboard" in request.traits
        self._connection, self._lifecycle = connection, services.get(Lifecycle)
        self._work = contextlib.ExitStack()
        self._progress_shown = self._outlasting = False
        self._streamed = ""  # the last character

    def answer(self) -> None:
        with self._work:
            try:
                self._make_way_for_another_build()
                ending = wire.frame(wire.EXIT, b"%d" % self.run())
            except Elsewhere as elsewhere:
                ending = wire.frame(elsewhere.ending)
            if self._outlasting:
                os.dup(self._connection.fileno())  # never closed, so the client sees this process end
                ending = wire.frame(wire.OUTLAST)
            self._flush(ending)

    def _make_way_for_another_build(self) -> None:
        """A workspace's word is not enough: a restart locks the accounts, and a sandbox cannot start a gateway."""
        lifecycle, request = self._lifecycle, self.request
        differs = request.build != lifecycle.build or ("offline" in request.traits and not lifecycle.offline)
        is_for_this_one = request.argv[:2] in (["gateway", "stop"], ["gateway", "status"])
        if differs and not (is_for_this_one or wire.is_halt([request.binary, *request.argv])):  # which needs the keys
            believed = self.caller.is_owner or wire.build_id() != lifecycle.build
            if believed and lifecycle.stop_if_idle():
                if self.services.get(Vault).unlocked:
                    self.write(
                        wire.STDERR, "note: the gateway restarts, which locks broker accounts; run: alice unlock\n"
                    )
                raise Elsewhere(wire.NEEDS_GATEWAY)

    def admit(self, command: Command) -> None:
        lifecycle = self._lifecycle
        if not lifecycle.started:
            if not (command.local or command.anywhere):
                raise Elsewhere(wire.NEEDS_GATEWAY)
            return
        if command.local:
            raise Elsewhere(wire.RUN_LOCALLY)
        if "offline" in self.request.traits and not lifecycle.offline and not command.anywhere:
            raise Unavailable("ALICE_OFFLINE is set, but the running gateway is online", "run: alice gateway stop")
        try:
            self._work.enter_context(lifecycle.busy())
        except Unavailable:
            if wire.is_halt([self.request.binary, *self.request.argv]) and not lifecycle.wait_until_idle(0):
                return  # a stop is waiting for a push, and this must reach it
            raise Elsewhere(wire.RUN_LOCALLY if command.anywhere else wire.NEEDS_GATEWAY) from None

    def read_file(self, path: str, root: Path | None, limit: int) -> bytes:
        return self._errand("read", str(root or ""), path, str(limit), limit=limit + 1)

    def write_file(self, path: str, root: Path | None, content: bytes) -> None:
        if len(content) > wire.MAX_FRAME:
            raise OSError(errno.EFBIG, f"the result is over {wire.MAX_FRAME >> 20} MB; use --limit and --offset")
        self._errand("write", str(root or ""), path, attachment=wire.frame(wire.ANSWER, content))

    def read_stdin(self, limit: int) -> bytes:
        return self._errand("stdin", str(limit), limit=limit + 1)

    def ask(self, question: str, *, secret: bool = False) -> str | None:
        self.step_aside()  # a question that nobody answers must not hold up a stop
        answer = self._errand("ask-secret" if secret else "ask", harmless(question))
        if self._lifecycle.started:
            self._work.enter_context(self._lifecycle.busy())
        return answer.decode(errors="replace").removesuffix("\n") if answer else None

    def environment(self) -> dict[str, str]:
        return wire.unpack_environment(self._errand("environment"))

    def become(self, argv: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        pairs = (f"{name}={value}" for name, value in environment.items())
        self._errand("become", str(folder), str(len(argv)), *argv, *pairs)

    def open_link(self, url: str) -> None:
        self._errand("open-link", url)

    def show(self, result: Result) -> None:
        self._end_line()
        self.write(wire.STDERR, self.for_people(result, [], whole=True) + "\n")
        self._flush()

    def emit(self, result: Result) -> None:
        self.write(wire.STDOUT, self.render(result))
        self._flush()

    def stream(self, text: str) -> None:
        options = self.options
        is_read = self.interactive or self.request.width
        if text and is_read and options.format == "text" and not (options.out or options.fields):
            self.write(wire.STDOUT, harmless(text))
            self._streamed = text[-1]
            with contextlib.suppress(OSError):  # the work notices by `is_gone`
                self._flush()

    def render(self, result: Result) -> str:
        """What was streamed is not shown twice."""
        self._end_line()
        return super().render(Result(note=result.note) if self._streamed else result)

    def _end_line(self) -> None:
        if self._streamed not in ("", "\n"):
            self.stream("\n")

    def progress(self, text: str) -> None:
        if self.interactive:
            self._end_line()
            line = harmless(text, one_line=True)[: (self.request.width or 80) - 2]
            with contextlib.suppress(OSError):
                self._connection.sendall(wire.frame(wire.STDERR, f"{_ERASE_LINE}{line}…".encode()))
            self._progress_shown = True

    def step_aside(self) -> None:
        self._work.close()

    def outlast_gateway(self) -> None:
        self._outlasting = True

    def is_gone(self) -> bool:
        try:
            return self._lifecycle.stopping.is_set() or not self._connection.recv(
                1, socket.MSG_PEEK | socket.MSG_DONTWAIT
            )
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def _flush(self, then: bytes = b"") -> None:
        if self._progress_shown:
            self.output.insert(0, (wire.STDERR, _ERASE_LINE))
        frames = [wire.frame(stream, text.encode(errors="replace")) for stream, text in self.output if text]
        self.output, self._progress_shown = [], False
        self._connection.sendall(b"".join([*frames, then]))

    def _errand(self, *fields: str, attachment: bytes = b"", limit: int = MAX_BYTES) -> bytes:
        self._flush(wire.frame(wire.ERRAND, wire.pack(list(fields))) + attachment)
        kind, payload = wire.receive(self._connection, max(limit, MAX_BYTES))
        if kind == wire.ANSWER:
            return payload
        failure, _, cause = payload.decode(errors="replace").partition("\0")
        raise {"outside": OutsideError, "missing": FileNotFoundError}.get(failure, OSError)(cause)
