"""git, with none of the user's settings. It never runs in a live workspace, whose hooks and config an agent wrote."""

import os
import subprocess
import tempfile
from pathlib import Path

from gateway.api import Unavailable

_SETTINGS = ("-c", "user.name=Alice", "-c", "user.email=alice@localhost", "-c", "maintenance.auto=false")


def start_repository(draft: Path) -> None:
    for arguments in (("init", "--initial-branch=main"), ("add", "--all"), ("commit", "--message=Start the workspace")):
        if (done := _git(draft, *arguments)).returncode:
            cause = done.stderr.decode(errors="replace").strip()
            raise Unavailable(f"git {arguments[0]} failed, so no workspace was made: {cause}")


def merge(base: bytes, edited: bytes, new: bytes) -> bytes | None:
    """Both sets of changes, or None if they clash. An editor's change of line endings is no change."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in {"edited": edited, "base": base, "new": new}.items():
            Path(scratch, name).write_bytes(content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n"))
        done = _git(Path(scratch), "merge-file", "--stdout", "edited", "base", "new")
    return None if done.returncode else done.stdout


def keys_in(config: Path) -> list[str]:
    """The names of the settings in a file. Reading them runs nothing."""
    done = _git(Path("/"), "config", "--file", str(config), "--no-includes", "--name-only", "--list")
    return done.stdout.decode(errors="replace").splitlines()


def _git(folder: Path, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(folder.parent),
    }
    try:
        return subprocess.run(
            ["git", *_SETTINGS, *arguments], cwd=folder, env=environment, capture_output=True, timeout=60
        )
    except FileNotFoundError:
        raise Unavailable("git is not installed, and workspaces need it", "install git") from None
