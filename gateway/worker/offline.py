"""ALICE_OFFLINE=1, enforced below every library that uses Python's sockets."""

import errno
import sys
from typing import Any

from gateway.fetching.hosts import is_loopback


def _refuse_outside_hosts(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname") and arguments[0]:
        host = arguments[0]
    else:
        return
    if not is_loopback(host):
        raise OSError(errno.ENETUNREACH, f"ALICE_OFFLINE is set, so {host!s} was not contacted")


def enforce() -> None:
    """For the rest of this process's life."""
    sys.addaudithook(_refuse_outside_hosts)


def enforce_in_curl() -> None:
    """libcurl opens its own sockets. All but loopback, redirects too, is sent to a proxy of a kind that it refuses."""
    try:
        from curl_cffi import Curl, CurlOpt
    except ImportError:
        return
    set_option = Curl.setopt

    def confined(self: Curl, option: CurlOpt, value: Any) -> int:
        if option == CurlOpt.URL:
            set_option(self, CurlOpt.PROXY, "alice-offline://localhost")
            set_option(self, CurlOpt.NOPROXY, "localhost,127.0.0.0/8,::1")
        return 0 if option in (CurlOpt.PROXY, CurlOpt.NOPROXY) else set_option(self, option, value)

    Curl.setopt = confined  # type: ignore[method-assign]
