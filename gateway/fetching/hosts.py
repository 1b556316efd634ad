"""Which hosts are this machine, and so may be reached under ALICE_OFFLINE=1."""

import ipaddress


def is_loopback(host: object) -> bool:
    name = host.decode() if isinstance(host, bytes) else str(host)
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
