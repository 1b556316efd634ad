"""The issue files that a home had under format 0.1, where a command's commit went nowhere by itself.

Until one is edited, its commits are only put to the owner, so that an upgrade never starts to trade.
"""

import contextlib
import hashlib
from pathlib import Path

from alice_workspace.workspaces.folder import ISSUES, MAX_ISSUE_BYTES, Folder
from gateway.api import Home, Service, Value
from gateway.storage import files


class _Noted(Value):
    version: int = 1
    digests: frozenset[str]


class OlderIssues(Service):
    """They are noted when this is first built, which is before any workspace is made or any issue is read."""

    def __init__(self, home: Home) -> None:
        path = home / "scheduler/older-issues.json"
        if not (noted := files.load(path, _Noted)):
            found = (
                each for place in ("", "archive/") for each in home.path.glob(f"{place}workspaces/*/{ISSUES}/*.md")
            )
            files.save(path, noted := _Noted(digests=frozenset(map(_digest, found))))
        self._digests = noted.digests

    def has(self, path: Path) -> bool:
        return bool(self._digests) and _digest(path) in self._digests


def _digest(path: Path) -> str:
    workspace, content = path.parents[2], b""
    with contextlib.suppress(OSError):
        content = Folder(workspace).read(f"{ISSUES}/{path.name}", MAX_ISSUE_BYTES)
    return hashlib.sha256(f"{workspace.name}/{path.name}/".encode(errors="replace") + content).hexdigest()
