"""The sandbox: an empty file system, to which only what an agent needs is added.

Nothing that an agent can write decides what is mounted or where, so no link of its making can bring more in.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gateway.api import Home

SYSTEM = [Path("/", name) for name in ["usr", "bin", "sbin", "lib", "lib32", "lib64", "etc", "opt", "nix/store", "sys"]]
SEEDS = "/run/alice"

_NAMESPACES = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-cgroup-try", "--cap-drop", "ALL"]
_BESIDE_BIN = ("lib", "lib64", "libexec", "pyvenv.cfg")


@dataclass(frozen=True)
class View:
    """What a sandbox shows besides the system."""

    user_home: Path
    alice_home: Path
    programs: Sequence[Path]  # read-only, in places that may overlap
    readable: Sequence[Path]
    writable: Mapping[Path, Path]  # the place in the sandbox, and what is put there
    seeds: Mapping[Path, Path]  # likewise, but copied
    read_only: Sequence[Path]  # within what is writable
    folder: Path


def obstacle(bwrap: Path | None) -> str | None:
    """Why the sandbox cannot start here, if it cannot."""
    if not bwrap:
        return "bubblewrap is not installed" if sys.platform == "linux" else "bubblewrap runs only on Linux"
    try:
        tried = subprocess.run([bwrap, *_base(), "/bin/sh", "-c", ":"], capture_output=True, env={}, timeout=20)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap cannot start: {error}"
    return f"bubblewrap cannot start: {tried.stderr.decode(errors='replace').strip()}" if tried.returncode else None


def confine(bwrap: Path, view: View, argv: Sequence[str], terminal_filter: Path | None) -> list[str]:
    """With no filter the program gets no controlling terminal, and would not notice its window changing size."""
    if terminal_filter:
        words = ["/bin/sh", "-c", 'exec "$@" 9<"$0"', str(terminal_filter), str(bwrap), "--seccomp", "9"]
    else:
        words = [str(bwrap), "--new-session"]
    words += [*_base(), "--setenv", "TMPDIR", "/tmp"]
    if view.user_home.parents:
        words += ["--tmpfs", str(view.user_home)]
    for path in _outermost(view.programs, view.user_home):
        words += ["--ro-bind-try", str(path), str(path)]
    for path in dict.fromkeys((view.alice_home.resolve(), view.alice_home)):  # one of those may have held it
        words += ["--tmpfs", str(path)]
    for path in view.readable:
        words += ["--ro-bind-try", str(path), str(path)]
    for place, source in view.writable.items():
        words += ["--bind", str(source), str(place)]
    for path in view.read_only:
        words += ["--ro-bind", str(path), str(path)]
    copying = []
    for number, (place, source) in enumerate(view.seeds.items()):
        words += ["--ro-bind", str(source), f"{SEEDS}/{number}", "--dir", str(place.parent)]
        copying.append(shlex.join(["/bin/cp", f"{SEEDS}/{number}", str(place)]))
    start = ["/bin/sh", "-c", " && ".join([*copying, 'exec "$@"']), "sh"] if copying else []
    return [*words, "--chdir", str(view.folder), "--", *start, *argv]


def programs(folders: Iterable[Path], clients: Iterable[Path]) -> Iterator[Path]:
    """What it takes to run the programs on PATH, the client, and Alice's own scripts."""
    yield from (Path(entry) for entry in sys.path if os.path.isabs(entry))
    yield from (Home.shipped("data").parent, Path("/etc/resolv.conf"))
    pythons = (Path(sys.executable).parent, Path(sys.executable).resolve().parent, Path(sys.base_prefix, "bin"))
    for folder in (*folders, *pythons, *(client.parent for client in clients)):
        yield folder
        if packages := [parent for parent in folder.parents if parent.name == "node_modules"]:
            yield packages[-1]
        elif folder.name == "shims":
            yield folder.parent
        elif folder.name == "bin":
            yield from (folder.parent / name for name in _BESIDE_BIN)


def _base() -> list[str]:
    words = [*_NAMESPACES, "--die-with-parent", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in SYSTEM:
        words += ["--symlink", os.readlink(path)] if path.is_symlink() else ["--ro-bind-try", str(path)]
        words.append(str(path))
    return words


def _outermost(paths: Iterable[Path], user_home: Path) -> list[Path]:
    """Each path and where it really is, but for what is there already and what would bring in a whole home or /tmp."""
    too_wide = {Path("/tmp"), Path("/run"), Path("/var"), user_home, user_home.resolve()}
    too_wide |= {parent for path in too_wide for parent in path.parents}
    real = {path: Path(os.path.realpath(path)) for path in paths if os.path.exists(path)}
    chosen: list[Path] = []
    for path in sorted({each for pair in real.items() if not too_wide.intersection(pair) for each in pair}):
        shown = chosen if user_home.parents and user_home in path.parents else [*SYSTEM, *chosen]
        if not {path, *path.parents}.intersection(shown):
            chosen.append(path)
    return chosen
