"""What trading needs from the package above it. `gateway/app.py` supplies it."""

from collections.abc import Callable
from dataclasses import dataclass

from gateway.api import Service


@dataclass(frozen=True)
class Confinement(Service):
    """`gap` says why some agent could see the home's secrets, if one could."""

    gap: Callable[[], str | None]
