"""What issues need from the command line. `gateway/app.py` supplies it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from gateway.api import Service, Workspace


class CommandOutput(Protocol):
    @property
    def code(self) -> int: ...
    @property
    def out(self) -> str: ...
    @property
    def err(self) -> str: ...
    @property
    def only_shows(self) -> bool:
        """Whether its output is all that the command does."""


@dataclass(frozen=True)
class CommandLine(Service):
    """One line, as a workspace would type it. `run` is also given a test of whether to give up."""

    check: Callable[[str], None]
    run: Callable[[str, Workspace, Callable[[], bool]], CommandOutput]
    is_halt: Callable[[str], bool]
