"""A workspace's working memory and sentiment: two Markdown files, and a log of every change to them."""

import hashlib
import threading
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel

from alice_workspace.workspaces.folder import as_text
from gateway.api import BadInput, Clock, Home, NotFound, Page, Service, Value, Workspace
from gateway.api.values import spell_duration
from gateway.storage import files
from gateway.storage.projection import Projection

MAX_CHARACTERS = 6000  # every run pays for them

Part = Literal["memory", "sentiment"]


class Commit(Value):
    """`text` is the whole of the part from here on. A sentiment's first line names it, and the rest is its reason."""

    number: int
    hash: str
    at: datetime
    author: str
    part: Part
    message: str
    text: str


class _Heads(BaseModel, defer_build=True):
    commits: int = 0
    parts: dict[Part, Commit] = {}


class _Log(Projection[_Heads, Commit]):
    state_type, record_type = _Heads, Commit
    tables = """
        CREATE TABLE commits (number INTEGER PRIMARY KEY, hash TEXT, body TEXT);
        CREATE INDEX by_hash ON commits (hash);
    """

    def apply(self, record: Commit) -> None:
        self._state.commits, self._state.parts[record.part] = record.number, record
        self.execute("INSERT INTO commits VALUES (?, ?, ?)", record.number, record.hash, record.model_dump_json())


class Brain:
    """The files are the truth. One that differs from the log was edited by hand, and is committed when next read."""

    def __init__(self, folder: Path, index: Path, clock: Clock) -> None:
        self.folder, self._clock = folder, clock
        self._log = _Log(folder / "log.jsonl", index)

    def heads(self) -> dict[Part, Commit]:
        """The latest commit of each part that has any text."""
        if not self.folder.exists():
            return {}
        with self._log.reading() as heads:
            for part in get_args(Part):
                path, head = self._path(part), heads.parts.get(part)
                text = (as_text(path.read_bytes()) or "").strip() if path.exists() else ""
                if text != (head.text if head else ""):
                    edited = datetime.fromtimestamp(path.stat().st_mtime).astimezone() if text else self._clock.now()
                    self._append(part, text, "owner", "Edited by hand", min(edited, self._clock.now()))
            return {part: head for part, head in sorted(heads.parts.items()) if head.text}

    def commit(self, part: Part, change: Callable[[str], str], *, author: str, message: str) -> Commit:
        """`change` is given the present text. Saying the same again is a commit too, since it renews the age."""
        with self._log.reading():
            head = self.heads().get(part)
            text = change(head.text if head else "").replace("\r\n", "\n").strip()
            if len(text) > MAX_CHARACTERS:
                refusal = f"the {part} would be {len(text)} characters, and the limit is {MAX_CHARACTERS}"
                raise BadInput(refusal, "keep what the next run needs, and move the rest to notes in the workspace")
            files.replace(self._path(part), f"{text}\n".encode())
            return self._append(part, text, author, message, self._clock.now())

    def log(self, page: Page) -> tuple[list[Commit], int]:
        """One page, newest first, and the total."""
        self.heads()
        with self._log.reading() as heads:
            query = "SELECT body FROM commits WHERE number <= ? ORDER BY number DESC LIMIT ?"
            return self._log.select(Commit, query, heads.commits - page.offset, page.limit or -1), heads.commits

    def find(self, hash: str) -> Commit:
        for commit in self._log.select(Commit, "SELECT body FROM commits WHERE hash = ?", hash.lower()):
            return commit
        raise NotFound(f'this brain has no commit "{hash}"', "see: alice brain log")

    def age(self, commit: Commit) -> str:
        age = max(self._clock.now() - commit.at, timedelta())
        step = timedelta(hours=1) if age.days else timedelta(minutes=1)
        return spell_duration(age // step * step)

    def preamble(self) -> str:
        """What goes ahead of a run's prompt."""
        sections = [
            f'<{part} written="{head.at:%Y-%m-%d %H:%M%z}" age="{self.age(head)}">\n'
            f"{head.text[:MAX_CHARACTERS]}\n</{part}>\n\n"
            for part, head in self.heads().items()
        ]
        lead = "From your brain (`alice brain`). These are your own earlier notes: check what may have changed since."
        return f"{lead}\n\n{''.join(sections)}" if sections else ""

    def close(self) -> None:
        self._log.close()

    def _path(self, part: Part) -> Path:
        return self.folder / f"{part}.md"

    def _append(self, part: Part, text: str, author: str, message: str, at: datetime) -> Commit:
        with self._log.reading() as heads:
            number = heads.commits + 1
            hash = hashlib.sha256(f"{number} {at} {text}".encode()).hexdigest()[:12]
            commit = Commit(number=number, hash=hash, at=at, author=author, part=part, message=message, text=text)
            self._log.append(commit)
        return commit


class Brains(Service):
    def __init__(self, home: Home, clock: Clock) -> None:
        self._home, self._clock = home, clock
        self._open: dict[str, Brain] = {}
        self._lock = threading.Lock()

    def of(self, workspace: Workspace) -> Brain:
        with self._lock:
            if workspace.id not in self._open:
                folder, index = self._home / f"brain/{workspace.id}", self._home / f"cache/brain/{workspace.id}.sqlite"
                self._open[workspace.id] = Brain(folder, index, self._clock)
            return self._open[workspace.id]

    def close(self) -> None:
        for brain in self._open.values():
            brain.close()
