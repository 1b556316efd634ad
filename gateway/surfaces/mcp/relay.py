"""Asks the gateway as the binaries do, starting it if need be, but keeps the answer."""

import json
from typing import Any

from gateway import client, wire
from gateway.launch import Launcher, LaunchError

_LOST = "the gateway stopped before it answered, so this may or may not have taken effect; check before you repeat it"


class RelayError(Exception):
    pass


def ask(*argv: str) -> dict[str, Any]:
    """The JSON result of `alice mcp …`."""
    folder = client.current_folder()
    home, address = client.locate(folder)
    words = ["mcp", *argv, "--json"]
    request = wire.frame(wire.REQUEST, wire.pack([*client.facts("alice", folder, home), *words]))
    for _ in range(4):
        try:
            output = _exchange(Launcher(home, address, words, request), request)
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


def _exchange(launcher: Launcher, request: bytes) -> bytes | None:
    """Standard output, or None if the gateway is making way for another and did nothing."""
    peer, output = launcher.gateway(), b""
    try:
        peer.sendall(request)
        while True:
            kind, payload = wire.receive(peer)
            if kind == wire.STDOUT:
                output += payload
            elif kind != wire.STDERR:
                return output if kind == wire.EXIT else None
    finally:
        peer.close()
