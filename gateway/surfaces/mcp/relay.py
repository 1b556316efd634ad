"""Asks the gateway as the binaries do, starting it if need be, but keeps the answer."""

import _socket
import itertools
import json
from collections.abc import Callable
from typing import Any

from gateway import client, wire
from gateway.client import stalls
from gateway.client.launch import Launcher, LaunchError

_LOST = "the gateway stopped before it answered, so this may or may not have taken effect; check before you repeat it"


_GLANCES = 8


class RelayError(Exception):
    pass


def ask(*argv: str, is_cancelled: Callable[[], bool] = lambda: False) -> dict[str, Any]:
    """The JSON result of `alice mcp …`. A call that is cancelled hangs up, so that the gateway stops waiting for it."""
    folder = client.current_folder()
    home, address = client.locate(folder)
    words = ["mcp", *argv, "--json"]
    request = wire.frame(wire.REQUEST, wire.pack([*client.facts("alice", folder, home), *words]))
    for _ in range(4):
        try:
            output = _exchange(Launcher(home, address, words, request), request, is_cancelled)
        except LaunchError as error:
            raise RelayError(f"{error.message}; {error.hint}") from None
        except ConnectionError:
            raise RelayError(_LOST) from None
        if output is not None:
            result: dict[str, Any] = json.loads(output or '{"error": {"message": "the gateway is too busy"}}')
            if "error" in result:
                raise RelayError(result["error"]["message"])
            return result
    raise RelayError("the gateway keeps restarting")


def _exchange(launcher: Launcher, request: bytes, is_cancelled: Callable[[], bool]) -> bytes | None:
    """Standard output, or None if the gateway is making way for another and did nothing."""
    peer, output = launcher.gateway(), b""
    try:
        peer.sendall(request)
        _await_answer(peer, launcher, is_cancelled)
        while True:
            kind, payload = wire.receive(peer)
            if kind == wire.STDOUT:
                output += payload
            elif kind != wire.STDERR:
                return output if kind == wire.EXIT else None
    finally:
        peer.close()


def _await_answer(peer: _socket.socket, launcher: Launcher, is_cancelled: Callable[[], bool]) -> None:
    words = ["alice", *launcher.argv]
    for glance in itertools.count(1):
        if client.answers(peer, wire.PATIENCE_SECONDS / _GLANCES):
            return
        if is_cancelled() and not wire.is_halt(words):
            raise RelayError("it was cancelled")
        if glance % _GLANCES == 0 and wire.is_halt(words) and not stalls.is_alive(launcher.address):
            raise RelayError(stalls.leave_halt(launcher.address, words))
