"""Ways to reach an owner who is away from the desk, and which way they last came in by."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from gateway.api.call import Workspace
from gateway.api.services import Home, Service
from gateway.api.values import Value
from gateway.storage import files


@dataclass(frozen=True)
class Notification:
    """An inbox entry. `text` is Markdown, and `asks_for` is the hash of a commit that waits for approval."""

    id: int
    author: str
    workspace: Workspace | None
    text: str
    documents: Mapping[str, bytes]
    asks_for: str | None


class Connector(Protocol):
    def carries(self, surface: str) -> bool:
        """Whether it takes what is for an owner who last used this surface."""

    def deliver(self, notification: Notification) -> None:
        """Raises an error that is `retryable` if the same notification may go through later."""


@dataclass(frozen=True)
class Connectors(Service):
    all: Mapping[str, Connector]


class Place(Value):
    """A channel, and the surface through which it was used. `workspace` is an id; with none it is `main`."""

    version: int = 1
    surface: str
    channel: str
    workspace: str | None = None


class LastChannel(Service):
    def __init__(self, home: Home) -> None:
        self._path = home / "chat/last-used.json"
        self._watchers: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    @property
    def last_used(self) -> Place | None:
        return files.load(self._path, Place)

    def note(self, place: Place) -> None:
        with self._lock:
            if place != self.last_used:
                files.save(self._path, place)
        self.in_touch()

    def in_touch(self) -> None:
        """There is reason to think that what could not be delivered now can be."""
        for watcher in self._watchers:
            watcher()

    def watch(self, watcher: Callable[[], object]) -> None:
        self._watchers.append(watcher)
