from pathlib import Path


def test_each_change_is_a_dated_commit_and_the_old_text_stays(alice):
    research = alice.workspace("research")
    first = alice("alice brain remember --text 'Flat until CPI'", workspace=research)
    alice("alice brain remember --append --text 'Watch the DAX'", workspace=research)
    alice.clock.advance(days=2, hours=3)
    alice("alice brain feel --sentiment cautious --reason 'Breadth is narrow'", workspace=research)
    alice.clock.advance(minutes=5)
    alice.restart()

    brain = alice("alice brain", workspace=research)

    assert (brain["memory"], brain["memory_age"]) == ("Flat until CPI\nWatch the DAX", "2d3h")
    assert (brain["sentiment"], brain["reason"], brain["sentiment_age"]) == ("cautious", "Breadth is narrow", "5m")
    assert Path(brain["folder"], "memory.md").read_text() == "Flat until CPI\nWatch the DAX\n"
    log = alice("alice brain log --workspace research --offset 1")
    assert ([each["message"] for each in log["commits"]], log["total"]) == (["Watch the DAX", "Flat until CPI"], 3)
    assert alice(f"alice brain show --hash {first['hash']}", workspace=research)["memory"] == "Flat until CPI"
    assert alice("alice brain")["memory"] is None


def test_an_edit_by_hand_becomes_a_commit(alice):
    alice("alice brain remember --text one")
    Path(alice("alice brain")["folder"], "memory.md").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")

    alice("alice brain remember --append --text three")

    assert alice("alice brain")["memory"] == "one\ntwo\nthree"
    assert [each["message"] for each in alice("alice brain log")["commits"]] == ["three", "Edited by hand", "one"]


def test_memory_cannot_grow_without_end(alice):
    alice(f"alice brain remember --text {'x' * 5999}")

    assert "limit is 6000" in alice.fails(2, "alice brain remember --append --text more")["message"]
    assert alice("alice brain")["memory"] == "x" * 5999
