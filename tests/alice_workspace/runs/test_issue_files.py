import os

import pytest

from alice_workspace.issues import files

MORNING = 'when: {kind: cron, cron: "30 9 * * 1-5", timezone: America/New_York}'


def listed(desk):
    return {row["id"]: row for row in desk("list")["issues"]}


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: A\nwhen: {kind: at, at: 2027-03-01T09:30:00-05:00}\n---\nGo.\n",
        "\ufeff---\r\ntitle: A\r\nwhen:\r\n  kind: at\r\n  at: 2027-03-01 14:30:00Z\r\n---\r\nGo.",
        "\n--- \nTitle: 'A' # mine\nStatus: Todo\nmodel:\n"
        "when: {at: 2027/03/01 9:30, timezone: america/new york}\n---\n\nGo.",
    ],
)
def test_a_file_as_people_save_it_is_ordinary(desk, text):
    (desk.folder / "a.md").write_bytes(text.encode())

    shown = desk("show --id a")

    assert (shown["title"], shown["body"], shown["error"]) == ("A", "Go.", None)
    assert desk("next --id a")["times"][0] in ("2027-03-01T09:30:00-05:00", "2027-03-01T14:30:00+00:00")


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ("prioriti: high", 'no field "prioriti"; did you mean "priority"?'),
        ("title: again", '"title" is given twice'),
        ("assignee: @human", "line 3 (assignee: @human)"),
        ("when: daily", "write it as {kind: every"),
        ("when: {kind: weekly}", 'when.kind "weekly"'),
        ("when: {kind: every, every: 90}", "a duration with its unit"),
        ("when: {kind: every, every: 0s}", "at least 1s"),
        ("when: {kind: every, every: 1h, cron: x}", 'no field "when.cron"'),
        ("when: {kind: at, at: 09:30}", "write the date and the time"),
        ("when: {kind: at, at: 2020-01-01T00:00Z}", "has passed"),
        ('when: {kind: cron, cron: "0 0 30 2 *"}', "could never fire"),
        ('when: {kind: cron, cron: "0 0 9 * * *"}', "five fields"),
        ('when: {kind: cron, cron: "61 9 * * *"}', "out of range"),
        ('when: {kind: cron, cron: "0 9 * * *", timezone: America/NewYork}', '"America/New_York"'),
        ('when: {kind: cron, cron: "0 9 * * *", timezone: EST}', "America/New_York"),
        ('when: {kind: cron, cron: "0 9 * * *", timezone: UTC+2}', "name a place"),
        ('when: {kind: cron, cron: "*/90 * * * *"}', "{kind: every, every: 90m}"),
        ('when: {kind: cron, cron: "0 */36 * * *"}', "{kind: every, every: 36h}"),
        ("when: {kind: cron, cron: 0 9,15 * * 1-5}", "a value that has a comma in quotes"),
        ("when: {kind: every, every: 1M}", "minutes or months"),
        ("timezone: Asia/Tokyo", '"timezone" belongs inside when'),
        ("when: {kind: event, event: order.filed}", 'did you mean "order.filled"'),
        ('when: {kind: news, pattern: "rate (cut"}', "not a regular expression"),
        ("if: rsi(", "if: condition, line 1"),
        ("command: rm -rf /", 'no program "rm"'),
        ("command: alice events | tail", '"|" needs a shell'),
        ("command: alice config set --key a --value b", "is for the owner"),
        ("command: alice-uta order place --side buy", "--alice-id is required"),
        ("agent: cladue", 'did you mean "claude"'),
        ("model: --dangerous", "model"),
        ("model: &a x\nagent: *a", "aliases are not read"),
        pytest.param("when: " + "{a: " * 3000 + "}" * 3000, "takes one value", id="deep"),
        pytest.param("# " + "x" * 20_000, "limit of 16 KB", id="long"),
    ],
)
def test_a_bad_file_is_reported_with_its_cause_and_harms_no_other(desk, field, cause):
    desk.write("good", MORNING)
    desk.write("bad", field)

    rows = listed(desk)

    assert cause in rows["bad"]["error"]
    assert (rows["bad"]["state"], rows["good"]["next_run"]) == ("invalid", "2027-01-06T09:30:00-05:00")


def test_links_pipes_and_huge_files_are_not_read(desk, tmp_path):
    (outside := tmp_path / "outside.md").write_text("---\ntitle: canary\n---\n")
    (desk.folder / "link.md").symlink_to(outside)
    os.mkfifo(desk.folder / "pipe.md")
    (desk.folder / "huge.md").write_bytes(b"---\ntitle: a\n---\n" + b"x" * 300_000)
    (desk.folder / "wide.md").write_text("---\ntitle: a\n---\n", "utf-16")
    (desk.folder / ".#lock.md").touch()

    errors = {id: row["error"] for id, row in listed(desk).items()}

    causes = {"link": "a link", "pipe": "not a regular file", "huge": "256 KB", "wide": "not UTF-8"}
    assert errors.keys() == causes.keys()
    assert all(cause in errors[id] for id, cause in causes.items()), errors
    desk("comment --id link --text hello", code=2)
    assert "hello" not in outside.read_text()


def test_a_folder_that_leads_out_of_the_workspace_is_neither_read_nor_written(desk, tmp_path):
    desk.write("a")
    outside = desk.folder.rename(tmp_path / "outside")
    desk.folder.symlink_to(outside)

    (row,) = listed(desk).values()
    desk("create --title b", code=2)

    assert "must be a plain folder" in row["error"]
    assert [path.name for path in outside.glob("*.md")] == ["a.md"]


def test_a_file_too_many_is_refused_and_the_others_work_on(desk, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 2)
    for id in "abc":
        desk.write(id)
        listed(desk)

    assert {id: "issues; move" in (row["error"] or "") for id, row in listed(desk).items()} == {
        "a": False,
        "b": False,
        "c": True,
    }
    assert "issues; move" in desk("create --title fourth", code=2)["error"]["message"]
    (desk.folder / "a.md").unlink()
    assert [row["error"] for row in listed(desk).values()] == [None, None]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_verbs_keep_the_users_comments_and_layout(desk, newline):
    before = """\ufeff---
# Mine — café.
title:    Morning   # aligned
if: |
  1 < 2
status:
when:
    kind: cron
    # before the bell
    cron: '0 9 * * *'   # daily
    timezone: Asia/Tokyo
grace: 15m

---
Body  *as typed*.
"""
    path = desk.folder / "a.md"
    path.write_bytes(before.replace("\n", newline).encode())

    desk("""update --id a --title 'Dawn: "early"' --cron '5 9 * * *' --if '2 < 3' --status backlog --agent codex""")
    desk("update --id a --unset grace")
    shown = desk("comment --id a --text 'One\n---\nTwo'")

    after = before.replace("Morning", """'Dawn: "early"'""").replace("'0 9 * * *'", '"5 9 * * *"')
    after = after.replace("|\n  1 < 2", '"2 < 3"').replace("status:", "status: backlog")
    after = after.replace("grace: 15m\n\n", "\nagent: codex\n")
    after += "\n<!-- comments: not part of the prompt -->\n\n**research, 2027-01-05 15:00 UTC**\n> One\n> ---\n> Two\n"
    assert path.read_bytes().decode() == after.replace("\n", newline)
    assert shown["body"] == "Body  *as typed*."
    desk("update --id a --body New")
    assert [desk("show --id a")[part] for part in ("body", "comments")] == ["New", shown["comments"]]


def test_a_change_that_is_not_valid_leaves_the_file_alone(desk):
    desk.write("a", MORNING)
    before = (desk.folder / "a.md").read_text()

    for flags in ("--cron nonsense", "--at 2020-01-01", "--every 1h --cron @daily", "--unset title", "--unset wen", ""):
        desk(f"update --id a {flags}", code=2)
    desk("create --id A --title other", code=2)

    assert (desk.folder / "a.md").read_text() == before


def test_update_mends_a_misspelt_field_and_changes_the_kind_of_schedule(desk):
    desk.write("a", MORNING, "prioriti: high")

    shown = desk("update --id a --unset prioriti --at '2027-02-01 08:00'")

    assert (shown["error"], shown["next_run"]) == (None, "2027-02-01T08:00:00-05:00")


def test_reads_span_workspaces_and_writes_are_the_callers_own(desk, alice):
    other = alice.workspace("swing")
    assert desk("create --title 'Rates & FX!'")["id"] == "rates-fx"
    assert desk("create --title 'Rates & FX!'")["id"] == "rates-fx-2"

    assert alice("alice-workspace issue show --id rates-fx", workspace=other)["workspace_id"] == desk.workspace["id"]
    assert alice("alice-workspace issue list --mine", workspace=other)["total"] == 0
    for verb in ("update --status done", "comment --text hi", "run", "resume"):
        assert alice.fails(4, f"alice-workspace issue {verb} --id rates-fx", workspace=other)["code"] == "not-yours"
    alice("alice-workspace issue create --title 'Rates & FX'", workspace=other)
    assert "2 workspaces" in alice.fails(2, "alice-workspace issue show --id rates-fx")["message"]
    assert alice("alice-workspace issue update --id swing/rates-fx --status done")["workspace"] == "swing"
    assert desk("show --id rates-fx")["status"] == "todo"


def test_doctor_names_an_issue_that_cannot_run(desk, alice):
    desk.write("bad", "grace: soon")

    assert "issue research/bad" in alice.run("alice doctor").out
