"""`[[wikilinks]]` in the workspaces' Markdown files. A file is read again only once it has changed."""

import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from alice_workspace.tracking.register import key_of
from alice_workspace.workspaces.folder import Folder, as_text
from gateway.api import Service, Workspace
from gateway.api.workspaces import Workspaces

MAX_NOTE_BYTES = 5 << 20
EXCERPT = 200

_LINK = re.compile(r"\[\[([^\[\]|#\\\n]{1,200})(?:\\?[|#][^\[\]\n]{0,200})?\]\]")  # in a table, the bar is escaped
_CODE = re.compile(r"`[^`]*`")

_Links = dict[str, list[tuple[int, str]]]  # by the name's key: each line's number, and its words around the link


class Backlink(NamedTuple):
    workspace: Workspace
    path: str
    line: int
    text: str


class Links(Service):
    def __init__(self, workspaces: Workspaces) -> None:
        self._workspaces = workspaces
        self._notes: dict[tuple[str, str], tuple[object, _Links]] = {}

    def to(self, name: str) -> tuple[list[Backlink], list[str]]:
        """The links to a name, and whatever could not be read."""
        key, notes, found, unread = key_of(name), {}, list[Backlink](), []
        for workspace in self._workspaces.all():
            folder = Folder(workspace.path)
            try:
                for path, stat in folder.walk():
                    if path[-3:].lower() != ".md":
                        continue
                    version, note = (stat.st_size, stat.st_ctime_ns), self._notes.get((workspace.id, path))
                    if stat.st_size > MAX_NOTE_BYTES:
                        unread.append(f"a note of {workspace.name} (it is over {MAX_NOTE_BYTES >> 20} MB)")
                        continue
                    if not note or note[0] != version:
                        note = version, _links_in(folder, path)
                    notes[workspace.id, path] = note
                    if key in note[1]:
                        shown = path.encode(errors="replace").decode()
                        found += [Backlink(workspace, shown, *place) for place in note[1][key]]
            except OSError as error:
                unread.append(f"{workspace.name} ({error.strerror})")
        self._notes = notes
        return sorted(found, key=lambda link: (link.workspace.name, link.path, link.line)), unread


def _links_in(folder: Folder, path: str) -> _Links:
    links: _Links = {}
    with contextlib.suppress(OSError):  # it went away
        for number, line in _prose(as_text(folder.read(path, MAX_NOTE_BYTES)) or ""):
            without_code = _CODE.sub(lambda code: " " * len(code[0]), line)
            for key, start in {key_of(link[1]): link.start() for link in _LINK.finditer(without_code)}.items():
                start = max(0, min(start - EXCERPT // 2, len(line) - EXCERPT))
                links.setdefault(key, []).append((number, line[start : start + EXCERPT].strip()))
    return links


def _prose(text: str) -> Iterator[tuple[int, str]]:
    """The lines outside fenced code that may hold a link."""
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif not fenced and "[[" in line:
            yield number, line
