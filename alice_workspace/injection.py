"""The files that make a folder a workspace, laid out so that every agent CLI finds them."""

import shutil
from pathlib import Path

from gateway.api import Home

SKILLS = ".agents/skills"
LINKS = {"CLAUDE.md": "AGENTS.md", "GEMINI.md": "AGENTS.md", ".claude/skills": f"../{SKILLS}"}


def inject(home: Home, folder: Path, name: str) -> None:
    shutil.copytree(home.shipped("skills"), folder / SKILLS, copy_function=shutil.copyfile)
    (folder / "AGENTS.md").write_text(instructions(home, name), encoding="utf-8")
    (folder / ".alice/issues").mkdir(parents=True)
    (folder / ".alice/issues/.gitkeep").touch()
    for link, target in LINKS.items():
        (folder / link).parent.mkdir(exist_ok=True)
        (folder / link).symlink_to(target)


def instructions(home: Home, name: str) -> str:
    """The persona, the standing rules, and an index of the skills, whose descriptions Codex does not show."""
    persona, rules = (
        home.overridable(file).read_text("utf-8-sig", "replace").strip() for file in ("persona.md", "rules.md")
    )
    index = "\n".join(
        f"- `{skill.parent.name}`: {_description(skill)}" for skill in sorted(home.shipped("skills").glob("*/SKILL.md"))
    )
    skills = f"## Skills\n\nEach is in `{SKILLS}/<name>/SKILL.md`.\n\n{index}"
    return f'{persona}\n\nThis is the workspace "{name}".\n\n{rules}\n\n{skills}\n'


def _description(skill: Path) -> str:
    line = next(line for line in skill.read_text("utf-8").splitlines() if line.startswith("description:"))
    return line.removeprefix("description:").strip().strip('"')
