"""Jobs for the worker's own tests, which run in a real worker."""

import os
import socket
import time
from pathlib import Path

from gateway.api.errors import RateLimited, Unavailable, UnknownSymbol


def pid():
    print("libraries print")
    return os.getpid()


def environment():
    return dict(os.environ)


def crash():
    os._exit(3)


def wait_for(path):
    while not Path(path).exists():
        time.sleep(0.005)
    return os.getpid()


def connect(port):
    socket.create_connection(("127.0.0.1", port)).close()


def answer(folder, key=None):
    """Counts its calls in `calls`, and then does as the file `answer` says once that is there."""
    with Path(folder, "calls").open("a") as calls:
        calls.write("x")
    wait_for(Path(folder, "answer"))
    said = Path(folder, "answer").read_text()
    if kind := {"down": Unavailable, "limited": RateLimited, "unknown": UnknownSymbol}.get(said):
        raise kind(f"it is {said}")
    return said
