"""What the client and the gateway agree on: where the sockets are, and the frames that cross them.

A frame is one byte of kind, four bytes of length and a payload. Every call pays for this module's imports, so it
has only those that the interpreter has loaded already, and `_socket`.
"""

import _socket
import os
import sys

MAX_FRAME = 256 << 20

# From the client.
REQUEST, ANSWER, FAILURE, PING = b"Q", b"A", b"F", b"P"  # the answer to a ping is to hang up
# From the gateway: output, then an ending.
STDOUT, STDERR = b"o", b"e"
EXIT, NEEDS_GATEWAY, RUN_LOCALLY, OUTLAST = b"x", b"g", b"l", b"w"
# From the gateway: something that only the client may do. It replies with ANSWER or FAILURE.
ERRAND = b"?"

PATIENCE_SECONDS = 2.0  # for a first answer, after which the client asks whether the gateway is alive
SOCKET_NAME = "gateway.sock"
SHELL_ON_STDIN = "--shell-on-stdin"  # the gateway's one argument: see `Lifecycle.first_shell`


def frame(kind: bytes, payload: bytes = b"") -> bytes:
    return kind + len(payload).to_bytes(4, "big") + payload


def receive(peer: _socket.socket, limit: int = MAX_FRAME) -> tuple[bytes, bytes]:
    header = _exactly(peer, 5)
    size = int.from_bytes(header[1:], "big")
    if size > limit:
        raise ConnectionAbortedError(f"a frame of {size} bytes is over the limit of {limit}")
    return header[:1], _exactly(peer, size)


def _exactly(peer: _socket.socket, size: int) -> bytes:
    parts = []
    while size:
        part = peer.recv(min(size, 1 << 20))
        if not part:
            raise ConnectionResetError("the other side hung up")
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


def pack(fields: list[str]) -> bytes:
    return "\0".join(fields).encode("utf-8", "surrogateescape")


def unpack(payload: bytes) -> list[str]:
    return payload.decode("utf-8", "surrogateescape").split("\0")


def pack_environment() -> bytes:
    return pack([f"{name}={value}" for name, value in os.environ.items()])


def unpack_environment(payload: bytes) -> dict[str, str]:
    return {name: value for name, _, value in (pair.partition("=") for pair in unpack(payload)) if name}


def build_id() -> str:
    """Changes whenever Alice is installed anew, at the cost of one `stat`."""
    stat = os.stat(__file__)
    return f"{stat.st_ino:x}-{stat.st_mtime_ns:x}"


def is_offline() -> bool:
    return os.environ.get("ALICE_OFFLINE", "") not in ("", "0")


def configured_home() -> str:
    """ALICE_HOME, or the folder that platformdirs would name without the 27 ms that importing it takes."""
    if home := os.environ.get("ALICE_HOME"):
        return os.path.abspath(os.path.expanduser(home))
    fallback = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    return os.path.join(os.environ.get("XDG_DATA_HOME", "").strip() or os.path.expanduser(fallback), "alice")


def socket_path(home: str, workspace_id: str | None) -> str:
    """Each socket has a folder of its own, so that a sandbox can be given one and not the others."""
    route = f"cli/{workspace_id}" if workspace_id else "owner"
    return f"{home}/run/{route}/{SOCKET_NAME}"


def is_halt(words: list[str]) -> bool:
    """Whether a command line, with its binary, stops trading. Nothing may keep such a call waiting."""
    is_tool = words[:3] == ["alice", "mcp", "call"] and "--tool account_halt " in " ".join([*words, ""]).replace(
        "=", " "
    )
    return is_tool or (words[:3] == ["alice-uta", "account", "halt"] and not {"--help", "-h", "--schema"} & set(words))


def halt_note_path(home: str, workspace_id: str | None) -> str:
    """Where a caller leaves a halt that the gateway did not answer. A sandbox can write only in its workspace."""
    return f"{home}/workspaces/{workspace_id}/.alice/halt" if workspace_id else f"{home}/run/owner/halt"


def reach(path: str, peer: _socket.socket, *, bind: bool = False) -> None:
    """Connect or bind. An address holds about 100 bytes, so a longer one is named from inside its folder."""
    attach = peer.bind if bind else peer.connect
    if len(os.fsencode(path)) < 100:
        return attach(path)
    folder, name = os.path.split(path)
    here = os.open(".", getattr(os, "O_PATH", os.O_RDONLY))
    try:
        os.chdir(folder)
        return attach(name)
    finally:
        os.fchdir(here)
        os.close(here)
