"""What `alice restore` needs from the domains."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gateway.api.services import Service, Services
from gateway.storage.vault import Proof


@dataclass(frozen=True)
class Restoring(Service):
    """`open` assembles Alice for another folder. `make_safe` stops it acting on old decisions, and says what it did."""

    open: Callable[[Path], Services]
    make_safe: Callable[[Services, Proof | None], list[str]]
