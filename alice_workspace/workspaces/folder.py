"""A workspace's files as the gateway touches them. An agent can put anything there, so no link leads out."""

import contextlib
import errno
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from gateway.confined import folder_within, open_within
from gateway.formats.text import decoded
from gateway.storage import files

MAX_ENTRIES = 200_000
ISSUES, MAX_ISSUE_BYTES = ".alice/issues", 256 << 10


class Folder:
    """Paths are relative to the root. Every method raises OSError."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)

    def read(self, path: str, limit: int) -> bytes:
        with open_within(self._root, path, "rb") as file:
            content = file.read(min(limit, os.fstat(file.fileno()).st_size) + 1)
        if len(content) > limit:
            raise OSError(errno.EFBIG, f"it is over the limit of {limit / (1 << 20):g} MB")
        return content

    def replace(self, path: str, content: bytes) -> None:
        with self._beside(path) as (parent, name):
            draft = f".{name}.{secrets.token_hex(4)}"
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=parent), "wb") as file:
                file.write(content)
                file.flush()
                files.sync(file.fileno())
            os.replace(draft, name, src_dir_fd=parent, dst_dir_fd=parent)

    def overwrite(self, path: str, content: bytes) -> None:
        with open_within(self._root, path, "wb") as file:
            file.write(content)

    def link(self, path: str, target: str) -> None:
        with self._beside(path) as (parent, name):
            os.symlink(target, name, dir_fd=parent)

    def delete(self, path: str) -> None:
        """Its folder goes too, if that leaves it empty."""
        with self._beside(path) as (parent, name):
            os.unlink(name, dir_fd=parent)
        with self._beside(os.path.dirname(path)) as (parent, name), contextlib.suppress(OSError):
            os.rmdir(name, dir_fd=parent)

    def walk(self, start: str = ".") -> Iterator[tuple[str, os.stat_result]]:
        """Every regular file under `start`, but for those in hidden folders, `.alice` apart, and in `node_modules`."""
        waiting, seen = [os.path.normpath(start)], 0
        while waiting:
            place = waiting.pop()
            prefix = "" if place == "." else f"{place}/"
            try:
                with self._opened(place) as descriptor, os.scandir(descriptor) as entries:
                    for entry in entries:
                        seen += 1
                        if entry.is_file(follow_symlinks=False):
                            with contextlib.suppress(FileNotFoundError):
                                yield prefix + entry.name, entry.stat(follow_symlinks=False)
                        elif entry.is_dir(follow_symlinks=False) and _is_walked(entry.name):
                            waiting.append(prefix + entry.name)
            except OSError:
                if not seen:
                    raise
            if seen > MAX_ENTRIES:
                raise OSError(errno.EFBIG, f"it has over {MAX_ENTRIES:,} files")

    @contextlib.contextmanager
    def _opened(self, path: str, *, make: bool = False) -> Iterator[int]:
        descriptor = folder_within(self._root, path, make=make)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    @contextlib.contextmanager
    def _beside(self, path: str) -> Iterator[tuple[int, str]]:
        parent, name = os.path.split(path)
        with self._opened(parent, make=True) as descriptor:
            yield descriptor, name


def as_text(content: bytes) -> str | None:
    """None for a file that is not text."""
    return None if b"\0" in content else decoded(content).replace("\r\n", "\n")


def _is_walked(name: str) -> bool:
    return name == ".alice" or not (name.startswith(".") or name in ("node_modules", "__pycache__"))
