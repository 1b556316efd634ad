"""A folder of bars: `<symbol>/<interval>.bars`, and beside them `actions.json`.

What it holds is known without numpy.
"""

import os
import threading
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from gateway.api import Home, Service, Value
from gateway.storage import files
from traderhub.market.actions import Action
from traderhub.market.bars.intervals import SECONDS, Interval

_writing = threading.RLock()


class _Recorded(Value):
    version: int = 1
    actions: tuple[Action, ...]


class BarFolder:
    """Symbols are in the spelling that `identify` gives."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, _writing

    def symbols(self) -> list[str]:
        return sorted(symbol for symbol in map(unquote, _names_in(self.path)) if self.intervals(symbol))

    def intervals(self, symbol: str) -> list[Interval]:
        """Shortest first, and none if the symbol has no bars here."""
        names = _names_in(self.folder_of(symbol))
        return [interval for interval in SECONDS if f"{interval}.bars" in names]

    def actions(self, symbol: str) -> tuple[Action, ...]:
        """Oldest first."""
        path = self.folder_of(symbol) / "actions.json"
        return _recorded(path, files.fingerprint(path))

    def record(self, symbol: str, actions: Iterable[Action]) -> None:
        """Each replaces any of its kind on its day."""
        with self.lock:
            if (whole := merged(self.actions(symbol), actions)) != self.actions(symbol):
                files.save(self.folder_of(symbol) / "actions.json", _Recorded(actions=whole))

    def folder_of(self, symbol: str) -> Path:
        return self.path / quote(symbol, safe="")

    def file_of(self, symbol: str, interval: Interval) -> Path:
        return self.folder_of(symbol) / f"{interval}.bars"


class Imports(BarFolder, Service):
    """What the owner imported or recorded, which all research and every replay can read."""

    def __init__(self, home: Home) -> None:
        super().__init__(home / "market")


def merged(*sources: Iterable[Action]) -> tuple[Action, ...]:
    """Oldest first, and on one day the split first. A later source overrules an earlier."""
    found = {(each.on, each.kind == "dividend"): each for source in sources for each in source}
    return tuple(found[key] for key in sorted(found))


@lru_cache(maxsize=256)
def _recorded(path: Path, fingerprint: object) -> tuple[Action, ...]:
    found = files.load(path, _Recorded) if fingerprint else None
    return found.actions if found else ()


def _names_in(folder: Path) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if not name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return []
