"""The only address on which Alice serves HTTP."""

import socket

from gateway.api.errors import Unavailable


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0].lower()
        raise Unavailable(f"cannot listen on port {port}: {cause}", "give another with --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small reply waits 40 ms for an ACK
    return listener
