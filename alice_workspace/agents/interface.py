"""What Alice needs to know about an agent CLI."""

import contextlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar, Literal

from gateway.api import Workspace

BINARIES = ("alice", "alice-uta", "alice-workspace", "traderhub")

Level = Literal["bubblewrap", "client", "none"]  # what confines an agent; "client" is its own sandbox or allow-list


@dataclass(frozen=True)
class Launch:
    workspace: Workspace
    private: tuple[Path, ...]  # folders that the agent must not read
    model: str | None = None


@dataclass(frozen=True)
class Reply:
    """`error` is set where the run failed, whatever the exit code was."""

    text: str = ""
    error: str | None = None
    session_id: str | None = None
    tokens: int | None = None
    cost_usd: Decimal | None = None
    agent: str = ""
    sandbox: Level = "none"


class Agent(ABC):
    program: ClassVar[str]
    package: ClassVar[str]  # on npm

    @abstractmethod
    def interactive(self, launch: Launch) -> list[str]:
        """The arguments after the program's name."""

    @abstractmethod
    def headless(self, launch: Launch) -> list[str]:
        """The prompt goes on standard input, where it can be neither an option nor too long."""

    @abstractmethod
    def read(self, output: str) -> Reply: ...


def json_lines(output: str) -> Iterator[dict[str, Any]]:
    for line in output.split("\n"):
        with contextlib.suppress(ValueError):
            if isinstance(event := json.loads(line, parse_float=Decimal), dict):
                yield event
