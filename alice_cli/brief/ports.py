"""What the brief needs from the package above it. `gateway/app.py` supplies it."""

from collections.abc import Callable
from dataclasses import dataclass

from gateway.api import Service


@dataclass(frozen=True)
class TrackedNames(Service):
    """`first(count)` gives that many of the names that workspaces track, each with its type."""

    first: Callable[[int], dict[str, str]]
