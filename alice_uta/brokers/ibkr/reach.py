"""Where TWS listens, and whether an agent could reach it there.

TWS takes orders from any program that can connect, and agents share this machine's network. So no TCP port is out of
their reach, on this host or another. A tunnel that ends in a Unix socket which their sandbox lacks is.
"""

import socket
from pathlib import Path
from urllib.parse import unquote, urlsplit

from alice_uta.brokers.interface import BrokerContext
from alice_uta.ports import Confinement
from alice_uta.settings import AccountSettings
from gateway.api import BadInput, Home

TWS_PORTS = {"paper": 7497, "live": 7496}
LIVE_PORTS = (7496, 4001)  # of TWS and of IB Gateway

Address = tuple[str, int] | Path


def address(settings: AccountSettings) -> Address:
    typed = settings.base_url or f"127.0.0.1:{TWS_PORTS[settings.mode]}"
    try:
        parts = urlsplit(typed if "://" in typed else f"tcp://{typed}")
        if parts.scheme == "unix" and parts.path and not parts.netloc:
            return Path(unquote(parts.path))
        if parts.scheme in ("tcp", "http") and parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise BadInput(f'--base-url "{typed[:80]}" is not where TWS listens', "write tcp://127.0.0.1:4002 or unix:///PATH")


def exposure(venue: BrokerContext) -> str | None:
    """How an agent could go round Alice to a live account, if it could."""
    if venue.settings().mode != "live":
        return None
    where, hidden = address(venue.settings()), (venue.services.get(Home) / "secrets").resolve()
    if not isinstance(where, Path) or not where.resolve().is_relative_to(hidden):
        return f"agents can reach TWS, unless it is on another host behind a tunnel to a socket in {hidden}"
    if gap := venue.services.get(Confinement).gap():
        return f"agents can reach the tunnel to TWS, since the sandbox is not whole: {gap}"
    if taken := [port for port in LIVE_PORTS if _is_listened_on(port)]:
        return f"agents can reach port {taken[0]}, which is TWS's and is open on this machine"
    return None


def _is_listened_on(port: int) -> bool:
    """Found by taking the port for an instant, so that nothing is sent to whatever has it."""
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return True
    return False
