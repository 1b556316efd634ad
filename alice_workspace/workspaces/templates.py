"""A template chooses a workspace's skills. The user's own, and their own skills, are under `config/`."""

import fnmatch
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ValidationError

from gateway.api import BadInput, Home, NotFound, Service, about, did_you_mean
from gateway.api.errors import explain
from gateway.formats.text import decoded
from gateway.storage.config import Setting

DEFAULT = "desk"
ALWAYS = ("alice-workspace", "self-scheduling")


class Template(Setting):
    """Skills are named by patterns, so that one added later needs no list to be changed."""

    version: Literal[1] = 1
    summary: str = ""
    skills: tuple[str, ...] = ("*",)
    without: tuple[str, ...] = ()
    instructions: Annotated[str, about("Added to AGENTS.md.")] = ""

    def has(self, skill: str) -> bool:
        wanted, unwanted = (
            any(fnmatch.fnmatch(skill, each) for each in names) for names in (self.skills, self.without)
        )
        return skill in ALWAYS or (wanted and not unwanted)


class Templates(Service):
    def __init__(self, home: Home) -> None:
        self._home = home

    def names(self) -> list[str]:
        return list(self._files())

    def get(self, name: str) -> Template:
        if not (path := self._files().get(name.lower())):
            near = did_you_mean(name, self.names())
            raise NotFound(f'no template "{name}"{near}', "see: alice-workspace template list")
        try:
            template = Template.model_validate_json(decoded(path.read_bytes()))
        except ValidationError as error:
            raise BadInput(f"{path} is not valid: {explain(error)}", "mend the file") from None
        for pattern in (*template.skills, *template.without):
            if not fnmatch.filter(known := self._skills(), pattern):
                raise BadInput(f'{path} names no skill with "{pattern}"{did_you_mean(pattern, known)}', "mend the file")
        return template

    def skills(self, template: Template) -> dict[str, Path]:
        """The folder of each, by name."""
        return {name: folder for name, folder in self._skills().items() if template.has(name)}

    def _files(self) -> dict[str, Path]:
        folders = (self._home.shipped("data/templates"), self._home / "config/templates")
        return {path.stem.lower(): path for folder in folders for path in sorted(folder.glob("[!.]*.json"))}

    def _skills(self) -> dict[str, Path]:
        folders = (self._home.shipped("skills"), self._home / "config/skills")
        found = {page.parent.name: page.parent for folder in folders for page in folder.glob("*/SKILL.md")}
        return dict(sorted(found.items()))
