"""The files in a workspace that git, direnv or an agent CLI runs by itself when the owner uses it there.

The sandbox mounts each of them read-only. Only what exists can be mounted, so one that is absent gets a stand-in that
does nothing.
"""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from alice_workspace.workspaces import git
from alice_workspace.workspaces.folder import Folder
from gateway.api import Refused

FOLDER = None  # as a stand-in: an empty folder, which git does not list and direnv passes over
_TOOLS: dict[str, bytes | None] = {
    **dict.fromkeys(
        (".envrc", ".env", ".claude", ".codex", ".gemini", ".opencode", ".pi", ".cursor", ".vscode"), FOLDER
    ),
    ".mcp.json": b'{"mcpServers": {}}\n',
    "opencode.json": b"{}\n",
    "opencode.jsonc": b"{}\n",
    ".gitmodules": b"",  # which could send `git status` into a repository of the agent's making
}
# Without a HEAD, git would look for a repository among the workspace's own files.
_GIT: dict[str, bytes | None] = {"config": b"", "config.worktree": b"", "commondir": b".\n", "HEAD": b""}
_GIT |= dict.fromkeys(("hooks", "modules", "worktrees"), FOLDER)
_GIT_WRITES = ("objects", "refs")
_NO_SUBMODULES = b"[diff]\n\tignoreSubmodules = all\n"
_HARMLESS = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol)"
    r"|user\.(name|email)|diff\.ignoresubmodules|(color|advice|init|pull|push|extensions)\..*"
    r"|branch\..*\.(remote|merge|rebase)|remote\..*\.(url|pushurl|fetch)"
)
MAX_BYTES = 1 << 20
_COARSE_NS = 20_000_000  # by which a file's times may lag behind the clock


class Mounts(NamedTuple):
    """`fixed` can be written in, and cannot be moved aside for something else."""

    fixed: list[Path]
    read_only: list[Path]


def prepare(root: Path) -> Mounts:
    """Put the stand-ins in place, and say what the sandbox must mount over the workspace."""
    folder, is_repository = Folder(root), (root / ".git").is_dir()
    wanted = {
        **_TOOLS,
        **({f".git/{name}": content for name, content in _GIT.items()} if is_repository else {".git": FOLDER}),
    }
    fixed = [".git", *(f".git/{name}" for name in _GIT_WRITES)] if is_repository else []
    for name, content in {**dict.fromkeys(fixed, FOLDER), **wanted}.items():
        if (root / name).is_symlink():
            message = (
                f"{root / name} is a link, which the sandbox cannot keep an agent from changing, so nothing was started"
            )
            raise Refused(
                message, "look at where it leads, and replace it with a plain file or folder", code="no-sandbox"
            )
        if content is FOLDER:
            with contextlib.suppress(FileExistsError):
                (root / name).mkdir()
        elif not (root / name).exists():
            folder.replace(name, content)
    if is_repository:
        stand_ins = "".join(f"/{name}\n" for name, content in _TOOLS.items() if content is not FOLDER)
        _append(folder, ".git/config", _NO_SUBMODULES)
        _append(folder, ".git/info/exclude", stand_ins.encode())
    return Mounts([root / name for name in fixed], [root / name for name in wanted])


def is_stand_in(root: Path, name: str) -> bool:
    """Whether a file is absent, or says no more than its stand-in would."""
    path = root / name
    if path.is_symlink() or not path.exists():
        return not path.is_symlink()
    if path.is_dir():
        return all(name == ".claude" and each.name == "skills" for each in path.iterdir())
    return path.is_file() and path.stat().st_size < 100 and path.read_bytes() == _TOOLS.get(name)


def tool_settings(root: Path) -> list[Path]:
    """Those of direnv, editors and agent CLIs that are there."""
    return [root / name for name in _TOOLS if not is_stand_in(root, name)]


def git_programs(root: Path) -> Iterator[tuple[Path, str]]:
    """What git would run in the workspace, or in a repository within it: each file, and what is in it."""
    for place, folders, names in os.walk(root):
        here = Path(place)
        if ".git" in names or (here / ".git").is_symlink():
            yield here / ".git", "it leads to another repository"
        if here.name == ".git" or ("HEAD" in names and ("commondir" in names or {"objects", "refs"} <= set(folders))):
            yield from _programs_in(here)
            folders[:] = [name for name in folders if name not in _GIT_WRITES]


def disarm(root: Path, since_ns: int) -> list[Path]:
    """Rename what an agent has left for git in a repository of its own making, which no mount could foresee."""
    found = [path for path, _ in git_programs(root) if path.lstat().st_ctime_ns >= since_ns - _COARSE_NS]
    own = [path for path in dict.fromkeys(found) if path.parent not in (root / ".git", root / ".git/hooks")]
    for path in own:
        with contextlib.suppress(OSError):
            path.rename(path.with_name(f"{path.name}.disarmed"))
    return own


def _programs_in(repository: Path) -> Iterator[tuple[Path, str]]:
    for config in (repository / "config", repository / "config.worktree"):
        if config.is_file() and (keys := [key for key in git.keys_in(config) if not _HARMLESS.fullmatch(key)]):
            yield config, f"it sets {', '.join(keys[:5])}"
    common = repository / "commondir"
    if common.is_file() and (common.stat().st_size > len(b".\n") or common.read_bytes().strip() != b"."):
        yield common, "it leads to another repository's settings"
    for hook in (repository / "hooks").glob("*"):
        if "." not in hook.name:
            yield hook, "it is a hook"


def _append(folder: Folder, name: str, lines: bytes) -> None:
    try:
        content = folder.read(name, MAX_BYTES)
    except FileNotFoundError:
        content = b""
    if lines not in content:
        folder.replace(name, content + b"\n" * (not content.endswith(b"\n")) + lines)
