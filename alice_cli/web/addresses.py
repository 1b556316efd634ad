"""Which addresses are on the public web. Nothing here touches the network."""

import contextlib
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from gateway import wire
from gateway.api.errors import BadInput, Refused, Unavailable

MAX_URL = 4000

Address = IPv4Address | IPv6Address

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_IPV6 = ip_network("2000::/3")
_LOCAL_NAMES = (".localhost", ".local", ".internal", ".home.arpa")


def web_url(typed: str) -> str:
    """An address as people paste it, with https:// where it has no scheme."""
    url = typed.strip()
    scheme, colon, rest = url.partition(":")
    if scheme.lower() == "feed":
        url = f"https:{rest}" if rest.startswith("//") else rest
    elif not colon or "/" in scheme or rest[:1].isdigit():
        if url.isalpha() and url.lower() != "localhost":
            raise _no_address(url)
        url = f"file://{url}" if url.startswith(("/", "./", "~")) else f"https://{url}"
    host_of(url)
    return url


def host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError as error:
        raise BadInput(f"that is not a web address: {error}", "write one like https://example.org/page") from None
    if parts.scheme not in ("http", "https"):
        raise Refused(f"only http and https addresses are opened, not {parts.scheme[:20]}:", code="not-public")
    if not host or " " in host or not url.isprintable() or len(url) > MAX_URL:
        raise _no_address(url)
    return host.rstrip(".")


def _no_address(url: str) -> BadInput:
    return BadInput(f'"{url[:80]}" is not a web address', "write one like https://example.org/page")


def spelt_address(host: str) -> Address | None:
    """The address that a host is, in any spelling that a resolver takes, such as 0x7f.1."""
    with contextlib.suppress(ValueError):
        return ip_address(host)
    with contextlib.suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host))
    return None


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        within = IPv4Address(address.packed[12:]) if address in _NAT64 else address.ipv4_mapped or address.sixtofour
        if within:
            return is_public(within)
        if address not in _GLOBAL_IPV6:
            return False
    return address.is_global and not address.is_multicast


def is_loopback(host: str) -> bool:
    address = spelt_address(host)
    return address.is_loopback if address else host == "localhost"


def require_online(host: str) -> None:
    if wire.is_offline() and not is_loopback(host):
        raise Unavailable(f"ALICE_OFFLINE is set, so {host} was not asked", "unset it", code="offline")


def require_public(host: str, *resolved: Address) -> None:
    """Every address of a name counts, since any of them could be the one that is used."""
    spelt = spelt_address(host)
    if f".{host}".endswith(_LOCAL_NAMES) or not all(map(is_public, [spelt, *resolved] if spelt else resolved)):
        message = f"{host} is a private or loopback address, so it was not opened"
        raise Refused(message, "only the public web can be reached this way", code="not-public")
