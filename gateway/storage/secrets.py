"""Keys for data sources, models and bots, in a file that only the owner can read.

They are needed while Alice is locked, so they are not sealed. Broker keys are: see `vault`.
"""

import threading

from gateway.api.services import Home, Service
from gateway.api.values import Value
from gateway.storage import files


class _Stored(Value):
    version: int = 1
    keys: dict[str, str] = {}


class Secrets(Service):
    def __init__(self, home: Home) -> None:
        self._path = home / "secrets/keys.json"
        self._lock = threading.Lock()

    def get(self, name: str) -> str | None:
        return self._read().get(name)

    def names(self) -> list[str]:
        return sorted(self._read())

    def set(self, name: str, value: str | None) -> None:
        """Store a key, or with None forget it."""
        with self._lock:
            keys = {other: key for other, key in {**self._read(), name: value}.items() if key}
            files.save(self._path, _Stored(keys=keys))

    def _read(self) -> dict[str, str]:
        return (files.load(self._path, _Stored) or _Stored()).keys
