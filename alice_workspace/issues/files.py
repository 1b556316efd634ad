"""One workspace's `.alice/issues`. An issue is a plain file, so that its fingerprint shows every edit."""

import contextlib
import errno
import os

from alice_workspace.issues.document import Document
from alice_workspace.workspaces.folder import ISSUES, MAX_ISSUE_BYTES, Folder
from gateway.api import BadInput, Workspace
from gateway.storage.files import write_failure

MAX_FILES = 2000

MAX_SEEN = 10 * MAX_FILES  # entries of the folder, which is looked over every second
TOO_MANY = f"{ISSUES} has over {MAX_FILES} issues; move finished ones elsewhere"
Fingerprint = tuple[int, int, int, int]  # the inode, its size, when it changed, and when it was last written

_PLAIN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_TOO_LARGE = f"it is over the limit of {MAX_ISSUE_BYTES >> 10} KB; keep long text in a file of its own"


def survey(workspace: Workspace) -> dict[str, Fingerprint]:
    """Each issue file, by its name. This runs every second, so it resolves no path; it follows no link either."""
    with contextlib.ExitStack() as opened:
        try:
            opened.callback(os.close, parent := os.open(f"{workspace.path}/.alice", _PLAIN_FOLDER))
            opened.callback(os.close, folder := os.open("issues", _PLAIN_FOLDER, dir_fd=parent))
            return _fingerprints(folder)
        except FileNotFoundError:
            return {}
        except NotADirectoryError:
            raise BadInput(f"{ISSUES} is a link or a file, and must be a plain folder") from None
        except OSError as error:
            raise BadInput(f"cannot read {ISSUES}: {error.strerror}") from None


def read(workspace: Workspace, name: str) -> Document:
    path = f"{ISSUES}/{name}"
    try:
        if (workspace.path / path).is_symlink():
            raise BadInput("it is a link, and an issue is a plain file")
        return Document.of(Folder(workspace.path).read(path, MAX_ISSUE_BYTES))
    except OSError as error:
        cause = _TOO_LARGE if error.errno == errno.EFBIG else f"cannot read {name}: {error.strerror or error}"
        raise BadInput(cause) from None


def write(workspace: Workspace, name: str, document: Document, *, new: bool = False) -> None:
    """Whole or not at all. A `new` file never replaces another."""
    path, content = f"{ISSUES}/{name}", document.encode()
    if len(content) > MAX_ISSUE_BYTES:
        raise BadInput(_TOO_LARGE)
    others = survey(workspace) if new else {}
    if len(others) >= MAX_FILES:
        raise BadInput(TOO_MANY.replace("over ", ""))
    if name.lower() in map(str.lower, others):
        raise BadInput(f"{path} exists already", "choose another --id, or: alice-workspace issue update")
    try:
        Folder(workspace.path).replace(path, content)
    except OSError as error:
        raise write_failure(workspace.path / path, error) from error


def _fingerprints(folder: int) -> dict[str, Fingerprint]:
    found = {}
    with os.scandir(folder) as entries:
        for seen, entry in enumerate(entries):
            if seen >= MAX_SEEN:
                raise BadInput(f"{ISSUES} has over {MAX_SEEN} files; move finished issues elsewhere")
            name = entry.name
            if name[-3:].lower() == ".md" and name[0] != ".":  # editors' locks and drafts are hidden
                try:
                    status = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                found[name] = (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns)
    return found
