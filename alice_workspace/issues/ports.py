"""What issues need from other domains and from the command line. `gateway/app.py` supplies each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from gateway.api import Page, Service, Workspace


@dataclass(frozen=True)
class Conditions(Service):
    """`check` refuses a script that could never be true or false, and reads no data."""

    check: Callable[[str], None]
    holds: Callable[[str], bool]


class Story(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def published(self) -> datetime: ...
    @property
    def source(self) -> str: ...
    @property
    def title(self) -> str: ...


@dataclass(frozen=True)
class News(Service):
    """`matching` takes a pattern and an id, and gives a page of the stories that came after it, and their total."""

    check: Callable[[str], object]
    matching: Callable[[str, int, Page], tuple[Sequence[Story], int]]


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
