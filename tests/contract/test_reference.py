"""docs/commands.md is written from the declarations: `make docs`."""

import os
from pathlib import Path

from gateway.api import OWNER
from gateway.app import assemble
from gateway.runtime.registry import Registry
from gateway.surfaces.cli.flags import Parser
from gateway.surfaces.cli.help import BINARIES
from tests.support.outside import ROOT

OPENING = """# Commands

`make docs` writes this page from the commands themselves. Flags in bold are required, and "(owner)" marks the owner's
commands. `--help` describes each flag and gives an example; [the command line](cli.md) has the shared ones.
"""


def row(command):
    own = (flag for flag in Parser(command).flags if not flag.shared)
    flags = " ".join(f"**`{flag.name}`**" if flag.field.is_required() else f"`{flag.name}`" for flag in own)
    cells = [f"`{' '.join(command.words[1:])}`{' (owner)' * (command.caller is OWNER)}", command.summary, flags]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def test_the_reference_is_current():
    registry, path, text = assemble(Path("/nonexistent")).get(Registry), ROOT / "docs/commands.md", OPENING
    for binary, summary in BINARIES.items():
        text += f"\n## {binary}\n\n{summary}\n\n| Command | What it does | Flags |\n|---|---|---|\n"
        text += "".join(map(row, sorted(registry.commands(binary), key=lambda command: command.name)))
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text)

    assert path.read_text() == text, "run: make docs"


def test_the_skills_fit_in_40_kb():
    assert sum(path.stat().st_size for path in ROOT.glob("skills/*/*")) < 40_000
