"""What Alice needs to know about an agent CLI."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar, Literal

from gateway.api import Workspace

BINARIES = ("alice", "alice-uta", "alice-workspace", "traderhub")
LAST = "last"  # in place of a session's id

Level = Literal["bubblewrap", "client", "none"]  # what confines an agent; "client" is its own sandbox or allow-list
Event = dict[str, Any]


@dataclass(frozen=True)
class Launch:
    workspace: Workspace
    environment: Mapping[str, str]
    level: Level
    headless: bool
    private: Sequence[Path] = ()  # at the level "client", what the agent must not read
    model: str | None = None
    effort: str | None = None
    resume: str | None = None
    streaming: bool = False


@dataclass(frozen=True)
class Footprint:
    """Where a client keeps things in the user's home, and so what the sandbox shows it there."""

    settings: Sequence[Path]  # read-only
    sessions: Mapping[str, Path]  # each workspace has a folder of its own in this place, under this name
    logins: Sequence[Path] = ()  # writable, since tokens are renewed; they hold nothing that a client would run
    runnable_login: Path | None = None  # one that can name a command, so only renewed tokens are carried back
    copies: Mapping[Path, bytes] = field(default_factory=dict)  # writable, and thrown away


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
    used_tools: bool = False

    @property
    def has_begun(self) -> bool:
        """Codex and Gemini tell their tokens only at the end, so a run with none may have acted all the same."""
        return bool(self.tokens) or self.used_tools


@dataclass
class Transcript:
    """A run as far as its output has told it. `text` is the latest message."""

    on_text: Callable[[str], None]
    text: str = ""
    finished: bool = False
    error: str | None = None
    hopeless: bool = False  # it would only go on retrying
    session_id: str | None = None
    steps: dict[object, int] = field(default_factory=dict)  # tokens
    cost_usd: Decimal | None = None
    _said: bool = False

    def say(self, piece: str) -> None:
        if piece:
            self.on_text(f"\n\n{piece}" if self._said and not self.text else piece)
            self.text, self._said = self.text + piece, True

    def say_whole(self, message: str) -> None:
        self.text = ""
        self.say(message)

    def spend(self, tokens: int, cost_usd: Decimal | int | None = None) -> None:
        """A cost of nothing is a client that does not know the model's price."""
        self.steps[len(self.steps)] = tokens
        if cost_usd:
            self.cost_usd = (self.cost_usd or 0) + Decimal(cost_usd)


class Agent(ABC):
    program: ClassVar[str]
    package: ClassVar[str]  # on npm
    variables: ClassVar[str]  # a pattern for the variables that hold its login and model settings
    confines_itself: ClassVar[bool] = True
    obeys: ClassVar[Sequence[str]] = ()  # files in a workspace through which it could lift its own confinement
    whole_session: ClassVar[Literal["tokens", "cost_usd"] | None] = None  # the figure that a resume does not reset

    @abstractmethod
    def arguments(self, launch: Launch) -> list[str]:
        """A headless run's prompt goes on standard input, where it can be neither an option nor too long."""

    def extra_variables(self, launch: Launch) -> dict[str, str]:
        return {}

    @abstractmethod
    def footprint(self, home: Path, environment: Mapping[str, str], workspace: Workspace) -> Footprint: ...

    @abstractmethod
    def hear(self, event: Event, run: Transcript) -> None:
        """Take in one line of a headless run's output."""


def option(flag: str, value: str | None) -> list[str]:
    return [flag, value] if value else []


def resuming(launch: Launch, flag: str) -> list[str]:
    return ["--continue"] if launch.resume == LAST else option(flag, launch.resume)


def matching(folder: Path, patterns: str) -> list[Path]:
    return [path for pattern in patterns.split() for path in sorted(folder.glob(pattern))]


def total(usage: Mapping[str, Any], names: str) -> int:
    return sum(int(usage.get(name) or 0) for name in names.split())
