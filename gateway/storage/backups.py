"""A home as one zip file, written while the gateway runs.

Journals only grow, so their lengths are all noted first, in one quick pass, and each is copied up to its length. What
a record names, such as an inbox document, was written before the record, and so is found by the walk that follows.
"""

import os
import shutil
import stat
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import IO, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from pydantic import ValidationError

from gateway.api.errors import BadInput, Unavailable
from gateway.api.values import Value
from gateway.storage import files

# What can be made again, and what is secret but not sealed: stored keys, and the agents' logins and sessions.
LEFT_OUT = ("cache", "run", "agents", "secrets/keys.json")

_MANIFEST = "alice-backup.json"
_BLOCK = 1 << 20


class Manifest(Value):
    version: Literal[1] = 1
    at: datetime
    keys_left_out: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Cut:
    """A journal at one moment. Its head is read first, so that it never leads."""

    head: bytes
    inode: int
    size: int


def write(home: Path, path: Path, manifest: Manifest) -> int:
    """Returns the number of files."""
    cuts = dict(_cut_journals(home))
    with files.replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, manifest.model_dump_json())
        for name, folder in _walk(home):
            try:
                _add(archive, name, folder, cuts)
            except FileNotFoundError:  # a draft or a lock that has gone since it was listed
                continue
            except PermissionError as error:
                raise Unavailable(
                    f"no backup was made: {home / name} cannot be read", "mend its permissions"
                ) from error
        return sum(not entry.is_dir() for entry in archive.infolist()) - 1


def unpack(path: Path, folder: Path) -> Manifest:
    try:
        with ZipFile(path) as archive:
            manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
            entries = [entry for entry in archive.infolist() if entry.filename != _MANIFEST]
            if sum(entry.file_size for entry in entries) > shutil.disk_usage(folder).free:
                raise Unavailable(f"there is no room in {folder.parent} to unpack {path}", "free some disk space")
            for entry in sorted(entries, key=lambda entry: stat.S_ISLNK(entry.external_attr >> 16)):
                _extract(archive, entry, folder)
    except ValidationError:
        raise BadInput(f"{path} was made by a newer Alice, or is damaged", "upgrade Alice") from None
    except (BadZipFile, KeyError, zlib.error, EOFError) as error:
        raise BadInput(f"{path} is not a whole backup: {error.args[0]}", "give a file from: alice backup") from None
    os.sync()
    return manifest


def _walk(home: Path, skipping: tuple[str, ...] = LEFT_OUT) -> Iterator[tuple[str, int]]:
    """Each entry's name in the home, and its open folder. No link is followed: agents write in some of these."""
    for place, folders, names, descriptor in os.fwalk(home):
        within = Path(place).relative_to(home)
        folders[:] = sorted(name for name in folders if str(within / name) not in skipping)
        for name in (*folders, *sorted(names)):
            if str(within / name) not in skipping:
                yield str(within / name), descriptor


def _cut_journals(home: Path) -> Iterator[tuple[str, _Cut]]:
    for name, _ in _walk(home, (*LEFT_OUT, "workspaces", "archive")):
        journal = name.removesuffix(".head") + ".jsonl"
        if name.endswith(".head") and (home / journal).exists():
            head, facts = (home / name).read_bytes(), (home / journal).stat()
            yield journal, _Cut(head, facts.st_ino, facts.st_size)


def _add(archive: ZipFile, name: str, folder: int, cuts: dict[str, _Cut]) -> None:
    base = os.path.basename(name)
    facts = os.stat(base, dir_fd=folder, follow_symlinks=False)
    entry = ZipInfo(os.fsencode(name).decode(errors="replace") + "/" * stat.S_ISDIR(facts.st_mode))
    entry.external_attr, entry.compress_type, entry.file_size = facts.st_mode << 16, ZIP_DEFLATED, facts.st_size
    if stat.S_ISDIR(facts.st_mode):
        archive.writestr(entry, b"")
    elif stat.S_ISLNK(facts.st_mode):
        archive.writestr(entry, os.fsencode(os.readlink(base, dir_fd=folder)))
    elif name.endswith(".head") and (cut := cuts.get(name.removesuffix(".head") + ".jsonl")):
        archive.writestr(entry, cut.head)
    elif stat.S_ISREG(facts.st_mode):
        with open(os.open(base, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb") as source:
            opened, cut = os.fstat(source.fileno()), cuts.get(name)
            if cut and cut.inode != opened.st_ino:
                raise Unavailable(f"no backup was made: {name} was rewritten meanwhile", "run it again")
            with archive.open(entry, "w") as target:
                _copy(source, target, cut.size if cut else opened.st_size)


def _copy(source: IO[bytes], target: IO[bytes], size: int) -> None:
    while size and (block := source.read(min(size, _BLOCK))):
        size -= target.write(block)


def _extract(archive: ZipFile, entry: ZipInfo, folder: Path) -> None:
    """Links come last, and nothing is made through one."""
    path, mode = folder / PurePosixPath(entry.filename), entry.external_attr >> 16
    if path.parent.resolve() != path.parent or not path.is_relative_to(folder) or ".." in path.parts:
        raise BadZipFile(f'"{entry.filename}" leads outside the home')
    if entry.is_dir():
        path.mkdir(0o700)
    elif stat.S_ISLNK(mode):
        path.symlink_to(os.fsdecode(archive.read(entry)))
    else:
        with archive.open(entry) as source, open(path, "xb") as target:
            shutil.copyfileobj(source, target, _BLOCK)
        path.chmod(mode & 0o755)
