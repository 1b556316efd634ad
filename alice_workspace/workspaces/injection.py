"""The files that make a folder a workspace, laid out so that every agent CLI finds them, and kept up to date."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from alice_workspace.workspaces import git
from alice_workspace.workspaces.folder import Folder
from alice_workspace.workspaces.templates import ALWAYS, DEFAULT, Template, Templates
from gateway.api import Home, Row, Service, Value, Workspace
from gateway.formats.text import decoded
from gateway.storage import files

SKILLS = ".agents/skills"
LINKS = {"CLAUDE.md": "AGENTS.md", "GEMINI.md": "AGENTS.md", ".claude/skills": f"../{SKILLS}"}
MAX_FILE_BYTES = 20 << 20

_REQUIRED = ("AGENTS.md", *(f"{SKILLS}/{skill}/SKILL.md" for skill in ALWAYS))
_DESCRIPTION = re.compile(r"^description:[\s>|-]*(.*)", re.MULTILINE)


class Injected(Value, ser_json_bytes="base64", val_json_bytes="base64"):
    """What Alice last wrote, which tells her own changes from the user's. It is kept where no agent can change it."""

    version: int = 1
    template: str = DEFAULT
    files: dict[str, bytes] = {}


class Change(Row):
    file: str
    change: Literal["added", "updated", "merged", "removed", "kept", "skipped"]
    detail: str | None = None


class Injector(Service):
    def __init__(self, home: Home, templates: Templates) -> None:
        self._home, self._templates = home, templates

    def inject(self, workspace: Workspace, template: str | None, *, into: Path | None = None) -> list[Change]:
        """Bring the files up to date, under the template that the workspace had unless another is given."""
        root, record = into or workspace.path, self._home / f"agents/{workspace.id}/injected.json"
        before = files.load(record, Injected) or Injected()
        name = (template or before.template).lower()
        wanted = self._wanted(workspace, self._templates.get(name))
        folder, written, changes = Folder(root), dict(wanted), list[Change]()
        for path in sorted({*wanted, *before.files}):
            try:
                changes += _refresh(folder, path, before.files.get(path), wanted.get(path))
            except OSError as error:
                changes.append(Change(file=path, change="skipped", detail=error.strerror or str(error)))
                written.pop(path, None)
                written |= {path: before.files[path]} if path in before.files else {}
        for link, target in LINKS.items():
            if not os.path.lexists(root / link):
                with contextlib.suppress(OSError):
                    folder.link(link, target)
                    changes.append(Change(file=link, change="added"))
        files.save(record, Injected(template=name, files=written))
        return changes

    def _wanted(self, workspace: Workspace, template: Template) -> dict[str, bytes]:
        skills = self._templates.skills(template)
        pages = {
            f"{SKILLS}/{name}/{path.relative_to(folder)}": path.read_bytes()
            for name, folder in skills.items()
            for path in folder.rglob("[!.]*")
            if path.is_file()
        }
        return {"AGENTS.md": self._instructions(workspace, template, skills).encode(), **pages}

    def _instructions(self, workspace: Workspace, template: Template, skills: dict[str, Path]) -> str:
        """The persona, the standing rules, and an index of the skills, whose descriptions Codex does not show."""
        persona, rules = (_text(self._home.overridable(file)) for file in ("persona.md", "rules.md"))
        place = f'This is the workspace "{workspace.name}". {template.instructions}'.strip()
        index = "\n".join(f"- `{name}`: {_description(folder)}" for name, folder in skills.items())
        return f"{persona}\n\n{place}\n\n{rules}\n\n## Skills\n\nEach is in `{SKILLS}/<name>/SKILL.md`.\n\n{index}\n"


def _refresh(folder: Folder, path: str, old: bytes | None, new: bytes | None) -> Iterator[Change]:
    try:
        present = folder.read(path, MAX_FILE_BYTES)
    except FileNotFoundError:
        if new is not None and (old is None or path in _REQUIRED):  # deleting any other is an edit
            folder.replace(path, new)
            yield Change(file=path, change="added")
        return
    if new in (old, present):
        return
    if new is None and present == old:
        folder.delete(path)
        yield Change(file=path, change="removed")
    elif new is None:
        yield Change(file=path, change="kept", detail="the template no longer has it, but it was edited")
    elif present == old:
        folder.replace(path, new)
        yield Change(file=path, change="updated")
    elif (merged := git.merge(old or b"", present, new)) is not None:
        folder.replace(path, merged)
        yield Change(file=path, change="merged")
    else:
        folder.replace(f"{path}.new", new)
        yield Change(file=path, change="kept", detail=f"its edits clash with the new version, which is {path}.new")


def _text(path: Path) -> str:
    return decoded(path.read_bytes()).strip()


def _description(skill: Path) -> str:
    found = _DESCRIPTION.search(_text(skill / "SKILL.md"))
    return found[1].strip().strip("\"'") if found else "it has no description"
