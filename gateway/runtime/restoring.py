"""What `alice restore` needs from the domains."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gateway.api.services import Service, Services
from gateway.storage.vault import Proof


@dataclass(frozen=True)
class Restoration:
    """`replaced` is the home that was there, unless there was none or it cannot be opened."""

    restored: Services
    replaced: Services | None
    proof: Proof | None  # for the restored home


@dataclass(frozen=True)
class Restoring(Service):
    """`open` assembles Alice for another folder. Each precaution stops it acting on old decisions, and says how."""

    open: Callable[[Path], Services]
    precautions: Sequence[Callable[[Restoration], list[str]]]
