import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.api import Page
from gateway.storage.events import RECENT, Events
from gateway.storage.journal import BrokenJournal, Journal


def written(path, count=3):
    journal = Journal(path)
    journal.open()
    for number in range(count):
        journal.append([b'{"n":%d}' % number])
    return path.read_bytes()


def reopened(path):
    journal = Journal(path)
    journal.open()
    return journal


def numbers(journal):
    return [json.loads(line)["n"] for line, _ in journal.read()]


def test_a_last_line_cut_at_any_byte_is_mended(tmp_path):
    whole = written(tmp_path / "log.jsonl")
    for cut in range(whole.rindex(b"\n", 0, -1) + 2, len(whole)):
        (tmp_path / "log.jsonl").write_bytes(whole[:cut])
        journal = reopened(tmp_path / "log.jsonl")
        journal.append([b'{"n":9}'])

        assert numbers(journal) == ([0, 1, 2, 9] if cut == len(whole) - 1 else [0, 1, 9])
        journal.path.with_suffix(".head").unlink()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda lines: [lines[0], lines[1].replace(b'"n":1', b'"n":7'), lines[2]], "record 2 was edited"),
        (lambda lines: [*lines[:2], lines[2].replace(b'"n":2', b'"n":7')], "record 3 was edited"),
        (lambda lines: [lines[0], lines[2]], "record 2 was removed"),
        (lambda lines: lines[:2], "it ends at record 2, but 3 were written"),
        (lambda lines: [lines[0], b"\0\0\0\n", *lines[1:]], "line 2 is not a record"),
        (lambda lines: [*lines, b'{"v":2,"seq":4}\n'], "needs a newer Alice"),
    ],
)
def test_other_damage_is_named_and_left_untouched(tmp_path, damage, cause):
    path = tmp_path / "log.jsonl"
    damaged = b"".join(damage(written(path).splitlines(keepends=True)))
    path.write_bytes(damaged)

    with pytest.raises(BrokenJournal, match=cause):
        reopened(path)
    assert path.read_bytes() == damaged


def test_no_changed_byte_goes_unnoticed(tmp_path):
    path = tmp_path / "log.jsonl"
    whole = written(path)

    @given(st.integers(0, len(whole) - 2), st.integers(1, 255))
    def flip(place, mask):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ mask]) + whole[place + 1 :])
        with pytest.raises(BrokenJournal):
            Journal(path).verify()

    flip()


def test_events_reach_subscribers_and_outlive_memory_and_the_cache(alice):
    events, heard = alice.services.get(Events), []
    events.subscribe("order.*", heard.append)
    for number in range(RECENT + 20):
        events.record("order.filled" if number % 2 else "orderly", number=number)
    shutil.rmtree(alice.home / "cache")
    events.record("orderly", number=-1)
    alice.restart()
    events = alice.services.get(Events)

    newest, total = events.history("order", Page(limit=2, offset=1))
    assert len(heard) == total == 260
    assert [event.data["number"] for event in newest] == [517, 515]
    assert [event.id for event in events.after(0)] == list(range(1, RECENT + 1))
    assert [event.id for event in events.after(519)] == [520, 521]


def test_a_ruined_index_is_rebuilt(alice):
    hash = alice.trade("buy 3 ACMECO")["hash"]
    alice.close()
    for index in alice.home.glob("cache/**/*.sqlite"):
        index.write_bytes(b"not a database" * 100)
    alice.restart()

    assert alice(f"alice-uta git show --hash {hash}")["operations"][0]["filled_qty"] == "3"
    assert alice.held() == {"ACMECO": "3"}
