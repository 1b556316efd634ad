"""What a shell would give a model: the files of its own workspace."""

from collections.abc import Mapping
from itertools import islice
from typing import Annotated, Any

from pydantic import ValidationError

from alice_workspace.workspaces.folder import Folder, as_text
from gateway.api import READ, WRITE, Value, Workspace, about, form
from gateway.api.errors import explain
from gateway.api.schemas import plain_schema
from gateway.runtime.tools import Tool

GROUP, SUMMARY = "file", "Read and write this workspace's notes, and read its skills."
PAGE = 8000
MOST_LISTED = 200
MAX_BYTES = 20 << 20

Place = Annotated[str, about("Inside the workspace, such as notes/dax.md.", pattern=form(r"^[^\x00]+$", "a path"))]


class _List(Value, extra="forbid"):
    """List the files under a folder."""

    path: Place = "."

    def run(self, folder: Folder) -> str:
        names = sorted(name for name, _ in islice(folder.walk(self.path), MOST_LISTED + 1))
        more = ["(there are more; name a folder)"] * (len(names) > MOST_LISTED)
        return "\n".join(names[:MOST_LISTED] + more) or "no files"


class _Read(Value, extra="forbid"):
    """Read a text file."""

    path: Place
    offset: Annotated[int, about("In characters.", ge=0)] = 0

    def run(self, folder: Folder) -> str:
        text, end = as_text(folder.read(self.path, MAX_BYTES)), self.offset + PAGE
        if text is None:
            return f"error: {self.path} is not text"
        return text[self.offset : end] + (f"\n({len(text)} characters; next: offset {end})" if end < len(text) else "")


class _Write(Value, extra="forbid"):
    """Write a text file, in place of what it held."""

    path: Place
    text: str

    def run(self, folder: Folder) -> str:
        folder.replace(self.path, self.text.encode(errors="replace"))
        return f"wrote {self.path}"


_ACTIONS: dict[str, type[_List | _Read | _Write]] = {"file_list": _List, "file_read": _Read, "file_write": _Write}

TOOLS = [
    Tool(
        name=name,
        description=action.__doc__ or "",
        effect=WRITE if action is _Write else READ,
        input_schema=plain_schema(action),
    )
    for name, action in _ACTIONS.items()
]


def call(workspace: Workspace, name: str, arguments: Mapping[str, Any]) -> str:
    try:
        return _ACTIONS[name].model_validate(arguments).run(Folder(workspace.path))
    except ValidationError as error:
        return f"error: nothing was done: {explain(error)}"
    except OSError as error:
        return f"error: nothing was done: {error.strerror or error}"
