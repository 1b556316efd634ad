"""Providers' answers, a file each under `cache/`, with the latest in memory. The oldest go when it grows too large."""

import contextlib
import json
import threading
from collections import OrderedDict
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_json

from gateway.storage import files

VERSION = 1
MEMORY_BYTES = 4 << 20  # as JSON; several times that once parsed
DISK_BYTES = 500 << 20


class Answer(NamedTuple):
    value: Any
    at: datetime
    size: int


class ResponseCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._recent: OrderedDict[str, Answer] = OrderedDict()
        self._held = 0
        self._written = DISK_BYTES  # since the last pruning
        self._lock = threading.Lock()

    def get(self, key: str) -> Answer | None:
        with self._lock:
            if key in self._recent:
                self._recent.move_to_end(key)
                return self._recent[key]
        try:
            content = (self._folder / f"{key}.json").read_bytes()
            version, at, value = json.loads(content)
            answer = Answer(value, datetime.fromisoformat(at), len(content))
        except (OSError, ValueError, TypeError):
            return None
        return self._remember(key, answer) if version == VERSION else None

    def put(self, key: str, value: Any, at: datetime) -> None:
        content = to_json([VERSION, at, value])
        self._remember(key, Answer(value, at, len(content)))
        files.replace(self._folder / f"{key}.json", content)
        self._written += len(content)
        if self._written > DISK_BYTES // 10:
            self._written = 0
            self._prune()

    def _remember(self, key: str, answer: Answer) -> Answer:
        with self._lock:
            replaced = self._recent.pop(key, None)
            self._recent[key] = answer
            self._held += answer.size - (replaced.size if replaced else 0)
            while self._held > MEMORY_BYTES and len(self._recent) > 1:
                self._held -= self._recent.popitem(last=False)[1].size
        return answer

    def _prune(self) -> None:
        with contextlib.suppress(OSError):
            stats = {path: path.stat() for path in self._folder.glob("*.json")}
            room = DISK_BYTES
            for path in sorted(stats, key=lambda path: -stats[path].st_mtime):
                room -= stats[path].st_size
                if room < 0:
                    path.unlink()
