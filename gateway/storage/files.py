"""Writes that are whole and on disk when they return."""

import contextlib
import errno
import fcntl
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

from pydantic import BaseModel, ValidationError

from gateway.api.errors import Damaged, Unavailable

Model = TypeVar("Model", bound=BaseModel)


def sync(descriptor: int) -> None:
    if hasattr(fcntl, "F_FULLFSYNC"):  # on macOS, fsync stops at the drive's cache
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path) -> None:
    """Make a folder and its parents, readable by the owner alone."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        sync_folder(folder.parent)


def replace(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, never a part. Only the owner can read it."""
    with replacing(path) as file:
        file.write(content)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """`replace`, for content that is written in parts."""
    try:
        make_folder(path.parent)
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        try:
            with open(descriptor, "wb") as file:
                yield file
                file.flush()
                sync(descriptor)
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
        sync_folder(path.parent)
    except OSError as error:
        raise write_failure(path, error) from error


def save(path: Path, value: BaseModel) -> None:
    replace(path, value.model_dump_json(indent=2).encode() + b"\n")


def load(path: Path, model: type[Model]) -> Model | None:
    """What `save` stored, or None if there is no such file."""
    try:
        content = path.read_bytes()
        return model.model_validate_json(content)
    except FileNotFoundError:
        return None
    except ValidationError:  # whose text could quote a key
        raise Damaged(f"{path} is damaged", "restore it from a backup, or move it aside") from None


def require_room(folder: Path, size: int) -> None:
    """A full disk still takes what fits in a file's last block, so one write that succeeds promises no second."""
    disk = os.statvfs(folder)
    if disk.f_blocks and disk.f_bavail * disk.f_frsize < size:  # some network file systems report no size
        raise write_failure(folder, OSError(errno.ENOSPC, f"the disk has under {size >> 20} MB free"))


def write_failure(path: Path, error: OSError) -> Unavailable:
    hint = "free some disk space or mend the folder's permissions, then try again"
    return Unavailable(f"could not write {path}: {error.strerror}", hint, code="write-failed")


def fingerprint(path: Path) -> tuple[int, int, int] | None:
    """Differs once the file has been written or replaced. None if it is not there."""
    try:
        stat = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return stat.st_ino, stat.st_size, stat.st_ctime_ns
