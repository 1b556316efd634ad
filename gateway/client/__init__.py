"""What the four scripts run: forward argv to the gateway, and print what comes back.

An agent makes hundreds of calls, so the usual path imports next to nothing. Starting a gateway (`launch`) and
touching files or the terminal (`errands`) load on demand.
"""

import _socket
import os
import sys

from gateway import wire


def alice() -> None:
    main("alice")


def alice_uta() -> None:
    main("alice-uta")


def alice_workspace() -> None:
    main("alice-workspace")


def traderhub() -> None:
    main("traderhub")


def main(binary: str) -> None:
    try:
        code = call(binary, sys.argv[1:])
    except KeyboardInterrupt:
        pushing = b"; a push that had begun carries on (see: alice-uta git log)" * (sys.argv[1:3] == ["git", "push"])
        os.write(2, b"\ninterrupted%b\n" % pushing)
        code = 130
    os._exit(code)  # nothing is buffered, and tearing the interpreter down costs a millisecond


def call(binary: str, argv: list[str]) -> int:
    folder = current_folder()
    home, address = locate(folder)
    request = wire.frame(wire.REQUEST, wire.pack([*facts(binary, folder, home), *argv]))
    try:
        peer = connect(address)
    except OSError:
        ending, code = wire.NEEDS_GATEWAY, 0
    else:
        ending, code = converse(peer, request, address)
    if ending == wire.EXIT:
        return code

    from gateway.client.launch import Launcher

    return Launcher(home, address, argv, request).carry_on(ending)


def current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        os.chdir("/")
        return "/"


def locate(folder: str) -> tuple[str, str]:
    """The home and the socket to call. Only paths decide: an agent can write any file in its workspace."""
    if address := os.environ.get("ALICE_SOCKET"):
        return address.rpartition("/run/cli/")[0], address
    parts = folder.split("/")
    for depth, part in enumerate(parts[:-1]):
        if part == "workspaces":
            home, workspace_id = "/".join(parts[:depth]), parts[depth + 1]
            if os.path.isdir(f"{home}/run/cli/{workspace_id}") or os.path.isdir(
                f"{home}/workspaces/{workspace_id}/.alice"
            ):
                return home, wire.socket_path(home, workspace_id)
    home = wire.configured_home()
    return home, wire.socket_path(home, None)


def facts(binary: str, folder: str, home: str) -> list[str]:
    """What the gateway cannot see for itself, in the order that `surfaces.cli.request` reads them."""
    env = os.environ
    traits = {
        "keyboard": os.isatty(0) and os.isatty(2),
        "colour": not env.get("NO_COLOR") and env.get("TERM") != "dumb",
        "offline": wire.is_offline(),
        "socket-set": env.get("ALICE_SOCKET"),
        "home-set": home == wire.configured_home(),
    }
    width = (os.get_terminal_size(1).columns or 80) if os.isatty(1) else 0
    return [wire.build_id(), binary, folder, str(width), ",".join([name for name in traits if traits[name]])]


def connect(address: str) -> _socket.socket:
    peer = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        wire.reach(address, peer)
    except OSError:
        peer.close()
        raise
    return peer


def converse(peer: _socket.socket, request: bytes, address: str | None = None) -> tuple[bytes, int]:
    """Send the request and do as the gateway says until it ends the call. With its address, a stall is noticed."""
    try:  # noqa: SIM105 - importing contextlib would cost a millisecond
        peer.sendall(request)
    except ConnectionError:
        pass  # the gateway may have said why before it hung up
    try:
        if address and not answers(peer, wire.PATIENCE_SECONDS):
            from gateway.client import stalls

            if (code := stalls.attend(peer, request, address)) is not None:
                return wire.EXIT, code
        while True:
            kind, payload = wire.receive(peer)
            if kind in (wire.STDOUT, wire.STDERR):
                if not write(1 if kind == wire.STDOUT else 2, payload):
                    return wire.EXIT, 141  # as if by SIGPIPE: the reader has all it wants
            elif kind == wire.ERRAND:
                from gateway.client import errands

                peer.sendall(errands.run(payload, peer))
            elif kind == wire.OUTLAST:
                peer.recv(1)
                return wire.EXIT, 0
            else:
                return kind, int(payload or 0)
    except ConnectionError:
        from gateway.client.launch import report_lost_gateway

        return wire.EXIT, report_lost_gateway(request)
    finally:
        peer.close()


def answers(peer: _socket.socket, seconds: float) -> bool:
    """Whether the other side says anything, or hangs up, in that time."""
    peer.settimeout(seconds)
    try:
        peer.recv(1, _socket.MSG_PEEK)
    except (TimeoutError, ConnectionError) as error:
        return isinstance(error, ConnectionError)
    finally:
        peer.settimeout(None)
    return True


def write(descriptor: int, data: bytes) -> bool:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            import select

            select.select([], [descriptor], [])
        except OSError as error:
            if not isinstance(error, BrokenPipeError):
                os.write(2, f"error: could not write the output: {error.strerror}\n".encode())
            return False
    return True
