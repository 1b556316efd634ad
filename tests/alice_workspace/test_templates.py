"""Templates, upgrades and the archive."""

import json
from pathlib import Path

from alice_workspace.workspaces.run_tickets import RunTickets
from gateway.api.workspaces import Workspaces
from tests.support.outside import ROOT

PAGE = "---\nname: bonds\ndescription: 'Price a bond.'\n---\n\nOne.\n\nTwo.\n\nThree.\n"


def configure(alice, path, text):
    file = alice.home / "config" / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def skills_of(workspace):
    return {path.name for path in Path(workspace["path"], ".agents/skills").iterdir()}


def upgrade(alice, flags=""):
    return {each["file"]: each["change"] for each in alice(f"alice-workspace upgrade {flags}")["changes"]}


def test_templates_choose_among_whatever_skills_there_are(alice):
    configure(alice, "skills/bonds/SKILL.md", PAGE)
    configure(alice, "templates/rates.json", json.dumps({"skills": ["bond*"], "instructions": "Only rates."}))
    every = {path.name for path in (ROOT / "skills").iterdir()} | {"bonds"}
    always = every & {"self-scheduling", "alice-workspace"}

    assert skills_of(alice.workspace("a")) == every
    assert skills_of(alice.workspace("b --template research")) == every - {"alice-uta"}
    assert skills_of(alice.workspace("c --template minimal")) == always
    rates = alice.workspace("d --template rates")
    assert skills_of(rates) == always | {"bonds"}
    instructions = Path(rates["path"], "AGENTS.md").read_text()
    assert all(text in instructions for text in ("Only rates.", "- `bonds`: Price a bond.\n"))


def test_a_template_that_is_misspelt_or_wrong_makes_nothing(alice):
    configure(alice, "templates/rates.json", '{"skills": ["alice-utta"]}')

    assert '"research"' in alice.fails(3, "alice-workspace new --name a --template reserch")["message"]
    assert '"alice-uta"' in alice.fails(2, "alice-workspace new --name a --template rates")["message"]
    assert list((alice.home / "workspaces").iterdir()) == []


def test_an_upgrade_merges_edits_and_keeps_those_that_clash(alice):
    configure(alice, "skills/bonds/SKILL.md", PAGE)
    root, name = Path(alice.workspace("a")["path"]), ".agents/skills/bonds/SKILL.md"
    (root / name).write_bytes(PAGE.replace("One", "Mine").replace("\n", "\r\n").encode())
    (root / "AGENTS.md").write_text((root / "AGENTS.md").read_text() + "\nNo crypto.\n")
    assert upgrade(alice) == {}

    configure(alice, "skills/bonds/SKILL.md", PAGE.replace("Three", "New"))
    configure(alice, "persona.md", "You trade only bonds.")
    assert upgrade(alice) == {name: "merged", "AGENTS.md": "merged"}
    merged = PAGE.replace("One", "Mine").replace("Three", "New")
    assert (root / name).read_text() == merged
    assert (root / "AGENTS.md").read_text().startswith("You trade only bonds.")
    assert (root / "AGENTS.md").read_text().endswith("No crypto.\n")

    configure(alice, "skills/bonds/SKILL.md", PAGE.replace("One", "Theirs"))
    assert upgrade(alice) == {name: "kept"}
    assert ((root / name).read_text(), "Theirs" in (root / f"{name}.new").read_text()) == (merged, True)


def test_a_change_of_template_removes_only_what_was_not_edited(alice):
    configure(alice, "skills/bonds/SKILL.md", PAGE)
    workspace = alice.workspace("a")
    Path(workspace["path"], ".agents/skills/bonds/SKILL.md").write_text("mine")
    Path(workspace["path"], "AGENTS.md").unlink()

    changes = upgrade(alice, "--id a --template minimal")

    assert (changes[".agents/skills/alice-uta/SKILL.md"], changes["AGENTS.md"]) == ("removed", "added")
    assert skills_of(workspace) - {"self-scheduling"} == {"alice-workspace", "bonds"}
    assert upgrade(alice) == {}


def test_an_upgrade_follows_no_link_out_and_runs_nothing_that_the_workspace_set_up(alice, tmp_path):
    configure(alice, "skills/bonds/SKILL.md", PAGE)
    root = Path(alice.workspace("a")["path"])
    (root / ".agents/skills/bonds").rename(tmp_path / "outside")
    (root / ".agents/skills/bonds").symlink_to(tmp_path / "outside")
    (root / "AGENTS.md").write_text((root / "AGENTS.md").read_text() + "\nMine.\n")
    with open(root / ".git/config", "a") as config:
        config.write(f"[core]\nfsmonitor = touch {tmp_path / 'ran'}\n")
    configure(alice, "skills/bonds/SKILL.md", PAGE + "More.\n")
    configure(alice, "persona.md", "New.")

    assert upgrade(alice) == {".agents/skills/bonds/SKILL.md": "skipped", "AGENTS.md": "merged"}
    assert (tmp_path / "outside/SKILL.md").read_text() == PAGE
    assert not (tmp_path / "ran").exists()


def test_removing_archives_and_restoring_brings_all_of_it_back(alice):
    research = alice.workspace("research")
    Path(research["path"], "notes.md").write_text("kept")
    alice("alice brain remember --text kept", workspace=research)
    with alice.services.get(RunTickets).during(alice.services.get(Workspaces).find("research"), None, None):
        alice.fails(4, "alice-workspace remove --id research --yes")
    alice.fails(4, "alice-workspace remove --id main --yes")
    alice.fails(2, "alice-workspace remove --id research")

    archive = alice("alice-workspace remove --id research --yes")["archive"]

    assert Path(archive, "notes.md").read_text() == "kept"
    assert alice("alice brain", workspace=alice.workspace("research"))["memory"] is None
    alice.fails(2, "alice-workspace restore --id research")
    alice("alice-workspace remove --id research --yes")
    assert research["id"] in alice.fails(2, "alice-workspace restore --id research")["hint"]
    assert alice(f"alice-workspace restore --id {research['id']}")["path"] == research["path"]
    assert alice("alice brain", workspace=research)["memory"] == "kept"
