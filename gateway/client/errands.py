"""What the client does on the gateway's behalf, so that the gateway is no way out of a sandbox."""

import _socket
import os
import sys

from gateway import confined, wire


def run(payload: bytes, peer: _socket.socket) -> bytes:
    """Carry out one errand and return the frame that answers it."""
    name, *arguments = wire.unpack(payload)
    try:
        return wire.frame(wire.ANSWER, _perform(name, arguments, peer))
    except confined.OutsideError as error:
        return wire.frame(wire.FAILURE, wire.pack(["outside", str(error)]))
    except OSError as error:
        kind = "missing" if isinstance(error, FileNotFoundError) else "failed"
        return wire.frame(wire.FAILURE, wire.pack([kind, error.strerror or str(error)]))


def _perform(name: str, arguments: list[str], peer: _socket.socket) -> bytes:
    match name, arguments:
        case "read", [root, path, limit]:
            path = os.path.abspath(os.path.expanduser(path))
            with confined.open_within(root, path, "rb") if root else open(path, "rb") as file:
                return file.read(int(limit) + 1)
        case "write", [root, path]:
            _, content = wire.receive(peer)
            path = os.path.abspath(os.path.expanduser(path))
            with confined.open_within(root, path, "wb") if root else open(path, "wb") as file:
                file.write(content)
            return b""
        case "stdin", [limit]:
            return sys.stdin.buffer.read(int(limit) + 1)
        case "ask", [question]:
            print(question, end="", file=sys.stderr, flush=True)
            return sys.stdin.buffer.readline()
        case "ask-secret", [question]:
            import getpass

            try:
                return getpass.getpass(question).encode()
            except EOFError:
                return b""
        case "open-link", [url]:
            import webbrowser

            webbrowser.open(url)
            return b""
        case "environment", []:
            return wire.pack_environment()
        case "become", [folder, count, *rest]:
            import signal

            argv, environment = rest[: int(count)], dict(pair.split("=", 1) for pair in rest[int(count) :])
            os.chdir(folder)
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
            os.execvpe(argv[0], argv, environment)
    raise OSError(f"this client does not know how to {name}")
