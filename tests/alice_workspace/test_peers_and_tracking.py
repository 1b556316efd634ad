import os
from pathlib import Path

import pytest


@pytest.fixture
def pair(alice):
    return alice.workspace("one"), alice.workspace("two")


def write(workspace, path, text):
    file = Path(workspace["path"], path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())


def backlinks(alice, name):
    return [(link["path"], link["line"]) for link in alice(f"alice-workspace track show --name '{name}'")["backlinks"]]


def test_a_peer_is_found_by_an_id_learned_from_the_inbox_and_never_by_name(alice, pair):
    one, two = pair
    for guess in ("two", two["id"][:-1], "../two"):
        assert two["id"] not in str(alice.fails(3, f"alice-workspace peer path --id {guess}", workspace=one))

    alice("alice-workspace inbox push --comments hello", workspace=two)
    learned = alice("alice-workspace inbox read", workspace=one)["entries"][0]["workspace"]

    assert alice(f"alice-workspace peer path --id {learned}", workspace=one)["path"] == two["path"]


def test_a_peer_lists_and_reads_files_and_nothing_outside_them(alice, pair, tmp_path):
    one, two = pair
    write(two, "notes/dax.md", "Higher.\n")
    (tmp_path / "private.md").write_text("private")
    Path(two["path"], "notes/link.md").symlink_to(tmp_path / "private.md")
    Path(two["path"], "notes/out").symlink_to(tmp_path)
    os.mkfifo(Path(two["path"], "notes/pipe"))
    read = f"alice-workspace peer read --id {two['id']}"

    assert [each["path"] for each in alice(f"{read} --path notes", workspace=one)["files"]] == ["notes/dax.md"]
    assert not any(each["path"].startswith(".git/") for each in alice(read, workspace=one)["files"])
    assert alice(f"{read} --path notes/dax.md", workspace=one)["text"] == "Higher.\n"
    for path in ("notes/link.md", "notes/out", "..", tmp_path / "private.md"):
        assert alice.fails(4, f"{read} --path {path}", workspace=one)["code"] == "outside-workspace"
    alice.fails(2, f"{read} --path notes/pipe", workspace=one)
    alice.fails(3, f"{read} --path notes/missing.md", workspace=one)


def test_a_name_is_tracked_once_and_only_its_author_or_the_owner_changes_it(alice, pair):
    one, two = pair
    alice("alice-workspace track add --name 'NVDA supply chain' --type thesis --description CoWoS", workspace=one)

    again = alice("alice-workspace track add --name 'nvda  Supply chain'", workspace=two)
    alice.fails(4, "alice-workspace track add --name 'NVDA supply chain' --description mine", workspace=two)
    alice.fails(4, "alice-workspace track remove --name 'NVDA supply chain'", workspace=two)
    alice.restart()

    assert (again["name"], again["author"], again["workspace"]) == ("NVDA supply chain", "one", one["id"])
    assert [each["type"] for each in alice("alice-workspace track search --query 'cowos nvda'")["tracked"]] == [
        "thesis"
    ]
    assert alice("alice-workspace track search --type asset")["total"] == 0
    assert "NVDA supply chain" in alice.fails(3, "alice-workspace track show --name 'nvda suply chain'")["message"]
    alice("alice-workspace track remove --name 'NVDA supply chain'")
    assert alice("alice-workspace track search")["total"] == 0


def test_backlinks_span_workspaces_and_follow_edits(alice, pair, tmp_path):
    one, two = pair
    alice("alice-workspace track add --name 'Rate cuts'")
    write(
        one, "a.md", "\ufeff[[rate cuts]]\r\n`[[Rate cuts]]`\r\n```\r\n[[Rate cuts]]\r\n```\r\n| [[Rate cuts\\|it]] |"
    )
    write(two, ".alice/issues/watch.md", "---\ntitle: Watch\n---\nSee [[Rate  cuts#2027]], not [[Rate]].")
    (tmp_path / "private.md").write_text("[[Rate cuts]]")
    Path(two["path"], "link.md").symlink_to(tmp_path / "private.md")

    assert backlinks(alice, "Rate cuts") == [("a.md", 1), ("a.md", 6), (".alice/issues/watch.md", 4)]

    write(one, "a.md", "Nothing.\nNow [[Rate cuts|cuts]].")
    Path(two["path"], ".alice/issues/watch.md").unlink()
    assert backlinks(alice, "[[rate cuts]]") == [("a.md", 2)]
