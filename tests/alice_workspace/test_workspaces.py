import subprocess
from pathlib import Path

from gateway import wire


def test_a_new_workspace_is_a_clean_repository_that_every_client_can_read(alice):
    path = Path(alice.workspace("'My Research'")["path"])

    assert path.name.startswith("my-research-")
    assert subprocess.run(["git", "status", "--porcelain"], cwd=path, capture_output=True, check=True).stdout == b""
    assert (path / "CLAUDE.md").read_text() == (path / "GEMINI.md").read_text() == (path / "AGENTS.md").read_text()
    assert "- `alice-uta`: Trade with" in (path / "AGENTS.md").read_text()
    assert (path / ".claude/skills/alice-uta/SKILL.md").resolve() == path / ".agents/skills/alice-uta/SKILL.md"
    assert not (path / ".mcp.json").exists()


def test_the_users_persona_replaces_the_default_and_the_rules_stay(alice):
    (alice.home / "config").mkdir(parents=True)
    (alice.home / "config/persona.md").write_text("You trade only bonds.")

    instructions = Path(alice.workspace("bonds")["path"], "AGENTS.md").read_text()

    assert instructions.startswith("You trade only bonds.")
    assert "Only the owner approves" in instructions


def test_names_are_unique_and_none_passes_for_the_owner(alice):
    alice.workspace("research")

    for name in ("Research", "owner", "alice"):
        assert "taken" in alice.fails(2, f"alice-workspace new --name {name}")["message"]
    assert [each["name"] for each in alice("alice-workspace list")["workspaces"]] == ["main", "research"]


def test_a_workspace_cannot_act_as_another(installed):
    one, two = installed.workspace("one"), installed.workspace("two")
    own_socket = {"ALICE_SOCKET": wire.socket_path(str(installed.home), one["id"])}
    theirs = installed.commit("buy 1 ACMECO", workspace=two)["hash"]

    installed.fails(4, f"alice-uta git status --workspace {two['id']}", workspace=one)
    installed.fails(4, f"alice-uta git withdraw --hash {theirs}", workspace=one)
    assert installed.run("alice-uta git status --json", workspace=two, env=own_socket).json["author"] == "one"
    assert two["id"] not in installed.run("alice-workspace list", workspace=one).out


def test_an_owners_command_in_a_workspace_gives_a_line_that_works(installed):
    research = installed.workspace("research")
    hash = installed.commit("buy 1 ACMECO", workspace=research)["hash"]

    hint = installed.fails(4, f"alice-uta git reject --hash {hash} --reason 'not now'", workspace=research)["hint"]
    subprocess.run(
        ["sh", "-c", hint[hint.index("(") :]], cwd=research["path"], env=installed.env, check=True, capture_output=True
    )

    assert installed(f"alice-uta git show --hash {hash}")["reason"] == "not now"


def test_file_arguments_stay_inside_the_workspace(installed, tmp_path):
    research = installed.workspace("research")
    (tmp_path / "outside.csv").write_text("date,open,high,low,close\n2020-01-02,1,1,1,1\n")
    Path(research["path"], "link").symlink_to(tmp_path)

    for path in (tmp_path / "outside.csv", "link/outside.csv", "../../../outside.csv"):
        assert (
            installed.fails(4, f"alice-uta sim load --alice-id sim:X --file {path}", workspace=research)["code"]
            == "outside-workspace"
        )
    installed.fails(4, "alice-uta git log --out link/written.txt", workspace=research)
    installed("alice-uta git log --out notes/log.json", workspace=research)

    assert not (tmp_path / "written.txt").exists()
    assert Path(research["path"], "notes/log.json").exists()


def test_open_starts_a_shell_there_with_the_binaries_on_its_path(installed):
    research = installed.workspace("research")
    bare = {"PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}
    binary = installed.env["PATH"].partition(":")[0] + "/alice-workspace"

    with installed.start(f"{binary} open --id research --agent shell", env=bare) as shell:
        out, _ = shell.communicate("pwd; cd /; alice-uta git status --fields author; exit 7")

    assert (out, shell.returncode) == (f"{research['path']}\nauthor: research\n", 7)
