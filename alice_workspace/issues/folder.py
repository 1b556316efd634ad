"""One workspace's `.alice/issues`. No link is followed, so an agent cannot point the gateway at another file."""

import contextlib
import os
import secrets
import stat
from collections.abc import Iterator

from alice_workspace.issues.document import MAX_FILE_BYTES, Document
from gateway.api import BadInput, NotFound, Workspace
from gateway.storage import files

FOLDER = ".alice/issues"
MAX_FILES = 2000

Fingerprint = tuple[int, int, int]  # the inode, its size, and when it changed


def survey(workspace: Workspace) -> dict[str, Fingerprint]:
    """Each issue file, by its name. Editors' hidden files and backups are left out."""
    found: dict[str, Fingerprint] = {}
    with contextlib.suppress(NotFound), _opened(workspace, FOLDER) as folder, os.scandir(folder) as entries:
        for seen, entry in enumerate(entries):
            if seen >= MAX_FILES:
                raise BadInput(f"{FOLDER} has over {MAX_FILES} files; move finished issues elsewhere")
            name = entry.name
            if name[-3:].lower() == ".md" and name[0] != ".":
                try:
                    status = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                found[name] = (status.st_ino, status.st_size, status.st_ctime_ns)
    return found


def read(workspace: Workspace, name: str) -> Document:
    with _opened(workspace, name) as folder:
        if not stat.S_ISREG(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode):
            raise BadInput("it is a link, a folder or a device, and an issue is a plain file")
        with open(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb") as file:
            return Document.of(_bounded(file.read(MAX_FILE_BYTES + 1) or b""))


def write(workspace: Workspace, name: str, document: Document, *, new: bool = False) -> None:
    """Whole or not at all. A `new` file never replaces another."""
    content, draft = _bounded(document.encode()), f".{secrets.token_hex(6)}.draft"
    with _opened(workspace, name, make=True) as folder:
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder), "wb") as file:
                file.write(content)
                file.flush()
                files.sync(file.fileno())
            if new and name in os.listdir(folder):
                raise BadInput(
                    f"{FOLDER}/{name} exists already", "choose another --id, or: alice-workspace issue update"
                )
            os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
            files.sync(folder)
        except OSError as error:
            raise files.write_failure(workspace.path / FOLDER / name, error) from error
        finally:
            with contextlib.suppress(OSError):
                os.unlink(draft, dir_fd=folder)


def _bounded(content: bytes) -> bytes:
    if len(content) > MAX_FILE_BYTES:
        raise BadInput(f"it is over the limit of {MAX_FILE_BYTES >> 10} KB; keep long text in a file of its own")
    return content


@contextlib.contextmanager
def _opened(workspace: Workspace, name: str, *, make: bool = False) -> Iterator[int]:
    folder: int | None = None
    try:
        for step in (f"{workspace.path}/.alice", "issues"):
            if make:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(step, dir_fd=folder)
            parent, folder = folder, os.open(step, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            if parent is not None:
                os.close(parent)
        assert folder is not None
        yield folder
    except FileNotFoundError:
        raise NotFound(f"{name} is not there") from None
    except NotADirectoryError:
        raise BadInput(f"{FOLDER} is a link or a file, and must be a plain folder") from None
    except OSError as error:
        raise BadInput(f"cannot read {name}: {error.strerror}") from None
    finally:
        if folder is not None:
            os.close(folder)
