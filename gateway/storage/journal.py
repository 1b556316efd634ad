"""An append-only, hash-chained JSONL file: the one implementation behind every log.

A line is `{"v":1,"seq":7,<the record's own fields>,"sha":"…"}`, where `sha` covers the line before it and the
previous `sha`. A chain cannot show that its end was cut off, so `<name>.head` beside it notes the last record.
"""

import contextlib
import hashlib
import json
import logging
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gateway.api.errors import Damaged
from gateway.storage import files

VERSION = 1

_SEAL_BYTES = len(',"sha":""}\n') + 64
_HEAD_BYTES = 256
_SEALED = re.compile(rb'{"v":%d,"seq":(\d{1,18}),.*,"sha":"([0-9a-f]{64})"}\n' % VERSION)

log = logging.getLogger(__name__)


class Mark(NamedTuple):
    """The place just after a record."""

    seq: int = 0
    offset: int = 0
    sha: str = ""


START = Mark()


class BrokenJournal(Damaged):
    """`sound` is the end of the part that can still be trusted."""

    def __init__(self, path: Path, cause: str, sound: Mark) -> None:
        super().__init__(f"{path} is damaged: {cause}; it has been left as it is", "see: alice doctor")
        self.cause, self.sound = cause, sound


class Journal:
    """Not safe across threads: its user holds a lock. `open` comes before `append`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.end = START
        self._head_path = path.with_suffix(".head")
        self._fingerprint: tuple[int, int, int] | None = None

    def open(self) -> None:
        """Find the end. The chain is checked in full unless the file is exactly as its last append left it."""
        head, fingerprint = self._read_head()
        if fingerprint and fingerprint == files.fingerprint(self.path):
            self.end, self._fingerprint = head, fingerprint
            return
        end = self._check(head)
        if self.path.exists():
            try:
                self._note_end(self._mend_last_line(end))
            except OSError as error:
                raise files.write_failure(self.path, error) from error
        else:
            self.end, self._fingerprint = end, None

    def verify(self) -> None:
        self._check(self._read_head()[0])

    @property
    def changed_outside(self) -> bool:
        return files.fingerprint(self.path) != self._fingerprint

    def append(self, records: Sequence[bytes]) -> None:
        """Add JSON objects, and return once they are on disk. After an error the file is as it was."""
        lines, end = _chain(self.end, records)
        try:
            self._write(lines)
        except OSError as error:
            with contextlib.suppress(OSError):
                os.truncate(self.path, self.end.offset)
                self._note_end(self.end)
            raise files.write_failure(self.path, error) from error
        self._note_end(end)

    def read(self, after: Mark = START) -> Iterator[tuple[bytes, Mark]]:
        """Each whole line after a mark, checked against the chain, with the mark that follows it."""
        with contextlib.suppress(FileNotFoundError), open(self.path, "rb") as file:
            file.seek(after.offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                following = _follow(after, line)
                if not following:
                    raise BrokenJournal(self.path, _why_not(line, after.seq + 1), after)
                after = following
                yield line, after

    def intact_after(self, sound: Mark) -> Iterator[bytes]:
        """The lines beyond damage that are as they were written, judged by the seal that the line before each states.

        The one that directly follows a lost seal cannot be judged so, and is vouched for by the line after it.
        """
        with contextlib.suppress(FileNotFoundError), open(self.path, "rb") as file:
            file.seek(sound.offset)
            previous, unproven, seq = sound, None, sound.seq
            for line in file:
                stated = _SEALED.fullmatch(line)
                if stated and int(stated[1]) > seq and _follow(previous, line):
                    yield from filter(None, [unproven, line])
                    unproven, seq = None, int(stated[1])
                else:
                    is_next = stated and previous.seq + 1 == int(stated[1]) and previous.sha
                    unproven = line if stated and int(stated[1]) > seq and not is_next else None
                previous = Mark(int(stated[1]), 0, stated[2].decode()) if stated else START

    def holds(self, mark: Mark) -> bool:
        """Whether a mark taken earlier still names a place in this file."""
        if mark == START or mark.offset > self.end.offset:
            return mark == START
        with open(self.path, "rb") as file:
            return os.pread(file.fileno(), _SEAL_BYTES, mark.offset - _SEAL_BYTES)[8:72] == mark.sha.encode()

    def set_aside(self, sound: Mark, suffix: str, then: Sequence[bytes]) -> Path:
        """Keep a damaged file untouched under another name, and carry on with its sound part and `then`."""
        aside = self.path.with_name(f"{self.path.name}.{suffix}")
        if not self.path.exists():
            self.path.touch(0o600)
        os.link(self.path, aside)
        lines, end = _chain(sound, then)
        with open(aside, "rb") as damaged:
            files.replace(self.path, damaged.read(sound.offset) + lines)
        self._note_end(end)
        return aside

    def rewrite(self, records: Sequence[bytes]) -> None:
        """Start again from these records, for a log whose owner has asked for old ones to go."""
        lines, end = _chain(START, records)
        self._forget_head()
        files.replace(self.path, lines)
        self._note_end(end)

    def delete(self) -> None:
        self._forget_head()
        self.path.unlink(missing_ok=True)

    def _forget_head(self) -> None:
        """Comes first, so that a crash cannot leave a head that speaks of another file."""
        self._head_path.unlink(missing_ok=True)
        files.sync_folder(self.path.parent)

    def _check(self, head: Mark) -> Mark:
        end = START
        for _, end in self.read():
            if end.seq == head.seq and end.sha != head.sha:
                raise BrokenJournal(self.path, f"its first {head.seq} records were replaced by others", START)
        size = self.path.stat().st_size if self.path.exists() else 0
        if head.seq > end.seq + (size > end.offset):
            raise BrokenJournal(self.path, f"it ends at record {end.seq}, but {head.seq} were written", end)
        return end

    def _mend_last_line(self, end: Mark) -> Mark:
        """A crash can leave a line without its newline. Finish it if it is whole, and otherwise drop it."""
        with open(self.path, "r+b") as file:
            file.seek(end.offset)
            if rest := file.read():
                if whole := _follow(end, rest + b"\n"):
                    end = whole
                    file.write(b"\n")
                else:
                    log.warning("dropped an unfinished last line of %s: %r", self.path, rest[:500])
                    file.truncate(end.offset)
                file.flush()
            files.sync(file.fileno())  # what a killed process wrote may be in memory only
        return end

    def _write(self, data: bytes) -> None:
        is_new = self.end == START
        if is_new:
            files.make_folder(self.path.parent)
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            while data:
                data = data[os.write(descriptor, data) :]
            files.sync(descriptor)
        finally:
            os.close(descriptor)
        if is_new:
            files.sync_folder(self.path.parent)

    def _note_end(self, end: Mark) -> None:
        """The head is not synced. It may lag behind the journal, which costs one full check, but never leads."""
        self.end, self._fingerprint = end, files.fingerprint(self.path)
        with contextlib.suppress(OSError):
            descriptor = os.open(self._head_path, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                os.write(descriptor, json.dumps([VERSION, end, self._fingerprint]).encode().ljust(_HEAD_BYTES))
            finally:
                os.close(descriptor)

    def _read_head(self) -> tuple[Mark, tuple[int, int, int] | None]:
        try:
            _, end, (inode, size, changed) = json.loads(self._head_path.read_bytes())
            return Mark(*end), (inode, size, changed)
        except (FileNotFoundError, ValueError, TypeError):
            return START, None


def _seal(previous: Mark, body: bytes) -> str:
    return hashlib.sha256(previous.sha.encode() + body).hexdigest()


def _chain(end: Mark, records: Sequence[bytes]) -> tuple[bytes, Mark]:
    lines = []
    for record in records:
        body = b'{"v":%d,"seq":%d,%b' % (VERSION, end.seq + 1, record[1:-1])
        sha = _seal(end, body)
        lines.append(b'%b,"sha":"%b"}\n' % (body, sha.encode()))
        end = Mark(end.seq + 1, end.offset + len(lines[-1]), sha)
    return b"".join(lines), end


def _follow(previous: Mark, line: bytes) -> Mark | None:
    sha = _seal(previous, line[:-_SEAL_BYTES])
    if line.startswith(b'{"v":%d,' % VERSION) and line.endswith(b',"sha":"%b"}\n' % sha.encode()):
        return Mark(previous.seq + 1, previous.offset + len(line), sha)
    return None


def _why_not(line: bytes, number: int) -> str:
    try:
        record = json.loads(line)
        version, seq = record["v"], record["seq"]
    except (ValueError, TypeError, KeyError, RecursionError):
        return f"line {number} is not a record"
    if version != VERSION:
        return f"line {number} has format version {version}, which needs a newer Alice"
    return f"record {number} was edited" if seq == number else f"record {number} was removed or moved"
