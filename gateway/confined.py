"""Opening a path that an agent chose, without leaving its workspace. The client loads this, so it imports little."""

import errno
import io
import os
import stat


class OutsideError(PermissionError):
    """The path, once its links are resolved, is not under the root."""


def open_within(root: str, path: str, mode: str) -> io.BufferedRandom:
    """Open a regular file under `root` to read ("rb") or write ("wb", which makes missing folders)."""
    writing = mode == "wb"
    *folders, name = _steps(root, path)
    parent = _descend(root, folders, make=writing)
    try:
        access = os.O_WRONLY | os.O_CREAT | os.O_TRUNC if writing else os.O_RDONLY
        descriptor = os.open(name, access | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=parent)
    finally:
        os.close(parent)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "it is not a regular file")
    return open(descriptor, mode)  # type: ignore[return-value]


def folder_within(root: str, path: str, *, make: bool = False) -> int:
    """A descriptor of a folder under `root`, to use as `dir_fd`. The caller closes it."""
    if not (make or os.path.isabs(path) or os.pardir in path):
        try:  # most paths have no link to resolve, which is what takes the time
            return _descend(root, path.split(os.sep), make=False)
        except OSError:
            pass
    return _descend(root, _steps(root, path), make=make)


def _steps(root: str, path: str) -> list[str]:
    root = os.path.realpath(root)
    real = os.path.realpath(os.path.join(root, path))
    if os.path.commonpath([root, real]) != root:
        raise OutsideError(f"it is outside the workspace {root}")
    return os.path.relpath(real, root).split(os.sep)


def _descend(root: str, folders: list[str], *, make: bool) -> int:
    """A step at a time and following no link, so that a folder just swapped for a link is an error and not an exit."""
    parent = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    for folder in folders:
        try:
            if make and not os.access(folder, os.F_OK, dir_fd=parent):
                os.mkdir(folder, dir_fd=parent)
            child = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
        finally:
            os.close(parent)
        parent = child
    return parent
