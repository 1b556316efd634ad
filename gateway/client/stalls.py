"""The client's side of a gateway that takes calls and answers none, as one that is suspended does."""

import _socket
import json
import os

from gateway import client, wire
from gateway.client import launch

PING_SECONDS = 1.5
STALLED = "the gateway does not answer, as if it were suspended"
_WAKE = "wake it with kill -CONT, or end it with kill -KILL; its pid is in the output of: pgrep -f gateway.server"


def attend(peer: _socket.socket, request: bytes, address: str) -> int | None:
    """Wait for a slow call's first answer. Returns an exit code where the user should not be kept waiting.

    Any other call is in the gateway's queue, and will run when that wakes, so the user is told and the wait goes on.
    """
    _, binary, _, _, _, *argv = wire.unpack(request[5:])
    while is_alive(address):
        if client.answers(peer, wire.PATIENCE_SECONDS):
            return None
    if client.answers(peer, 0.01):
        return None
    if wire.is_halt([binary, *argv]):
        return launch.report(request, "stalled", leave_halt(address, [binary, *argv]), _WAKE, 5)
    if argv[:1] == ["doctor"] or argv[:2] == ["gateway", "status"]:
        return launch.report(request, "stalled", STALLED, _WAKE, 5)
    client.write(2, f"waiting: {STALLED}; this call will run when it wakes\nhint: {_WAKE}\n".encode())
    return None


def is_alive(address: str) -> bool:
    """One that has gone counts too, since the call will hear of that by itself."""
    probe = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    probe.settimeout(PING_SECONDS)
    try:
        wire.reach(address, probe)
        probe.sendall(wire.frame(wire.PING))
        return client.answers(probe, PING_SECONDS)
    except OSError as error:
        return not isinstance(error, TimeoutError | BlockingIOError)
    finally:
        probe.close()


def leave_halt(address: str, words: list[str]) -> str:
    """Write a halt down where the gateway looks before it sends any order. Returns what to tell the caller."""
    home, is_workspace, route = address.rpartition("/run/cli/")
    path = wire.halt_note_path(
        *((home, route.partition("/")[0]) if is_workspace else (address.rpartition("/run/")[0], None))
    )
    try:
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o600), "w") as note:
            note.write(json.dumps(words) + "\n")
            note.flush()
            os.fsync(note.fileno())
    except OSError as error:
        return f"{STALLED}, and the halt could not be recorded ({error.strerror}); stop trading at the broker"
    return f"{STALLED}; the halt is recorded, and holds before it sends anything. Orders at the broker still work"
