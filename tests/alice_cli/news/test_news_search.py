import json
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alice_cli.news import volume
from alice_cli.news.archive import ARRIVED, Archive
from alice_cli.news.item import Story
from alice_cli.news.query import Query
from gateway.api import Page
from gateway.storage.events import Events
from tests.support.desk import InProcess

APRIL = {
    "title": "Fed holds",
    "text": "No rate\ncut yet, says $AAPL.",
    "published": "2024-04-30T18:00Z",
    "source": "fed",
}
MAY = {"title": "Rate cut in sight", "published": "2024-05-02T08:00Z", "source": "Euro Wire", "symbols": ["BRK-B"]}


def test_grep_reads_all_text_and_glob_reads_titles(alice, bring, titles):
    bring(MAY, APRIL, {"title": "央行宣布降息", "published": "2024-01-01"})

    found = alice('alice rss grep --pattern "RATE CUT" --context 5 --offset 1')

    assert (found["total"], found["items"][0]["context"]) == (2, "No rate cut yet,…")
    assert titles('glob --pattern "rate cut"') == titles("glob --pattern '*e c?t*sight*'") == ["Rate cut in sight"]
    assert titles("grep --pattern 降息") == ["央行宣布降息"]
    assert alice("alice rss read --id 2")["text"] == APRIL["text"]
    assert alice.fails(3, "alice rss read --id 4")["message"] == "no news item 4"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--source FED", [APRIL]),
        ('--source "euro wire" --source fed', [MAY, APRIL]),
        ("--symbol aapl", [APRIL]),
        ("--symbol BRK.B", [MAY]),
        ("--symbol AAPL/USD", [APRIL]),
        ("--symbol CUT", []),
        ("--since 2024-05-01", [MAY]),
        ("--as-of 2024-05-01", [APRIL]),
        ("--as-of 2024-05-03 --since 2d", [MAY]),
    ],
)
def test_filters(bring, titles, flags, expected):
    bring(APRIL, MAY)

    assert titles(f"grep --pattern cut {flags}") == [item["title"] for item in expected]


def test_a_mistake_is_not_an_empty_list(alice, bring):
    bring(APRIL)

    assert 'did you mean "fed"' in alice.fails(3, "alice rss glob --source fedd")["message"]
    assert "missing )" in alice.fails(2, "alice rss grep --pattern '(rate'")["message"]
    assert "7d" in alice.fails(2, "alice rss glob --since yesterday")["message"]


def test_a_new_home_says_that_it_has_fetched_nothing(alice):
    found = alice('alice rss grep --pattern "rate cut"')

    assert (found["total"], found["stale"]) == (0, True)
    assert "no feed has answered yet" in found["stale_reason"]


def test_a_pattern_that_would_backtrack_for_ever_is_answered(bring, titles):
    bring({"title": "Long", "text": "a" * 50_000 + "!"})

    assert titles("grep --pattern '^(a+)+$'") == []


def test_words_that_may_have_come_later_are_not_known_earlier(alice, bring, titles):
    bring(
        {**APRIL, "updated": "2024-05-03T00:00Z"},
        {"title": "Some time that day", "published": "2024-05-01"},
        {"title": "Undated"},
    )

    assert titles("glob --as-of 2024-05-01T12:00Z") == []
    assert titles("glob --as-of 2024-05-01") == ["Some time that day"]
    alice.fails(3, "alice rss read --id 1 --as-of 2024-05-01")


_AS_OF = datetime(2024, 5, 1, 12, tzinfo=UTC)
_stories = st.lists(st.tuples(st.sampled_from(["rate cut", "rate hike", "AAPL"]), st.integers(1, 10**6)), max_size=4)


@settings(max_examples=12)
@given(before=_stories, after=_stories)
def test_later_news_changes_no_result_as_of_a_time(before, after):
    with tempfile.TemporaryDirectory() as folder:
        alice, answers = InProcess(Path(folder)), []
        for sign, stories in ((-1, before), (1, after)):
            alice.services.get(Archive).add(
                Story(title=title, source="wire", published=_AS_OF + sign * timedelta(seconds=seconds))
                for title, seconds in stories
            )
            asked = ("grep --pattern rate", "glob --symbol AAPL --source wire", f"read --id {len(before) + 1}")
            answers.append([alice.run(f"alice rss {words} --as-of {_AS_OF.isoformat()} --json") for words in asked])
        alice.close()

    assert answers[0] == answers[1]


def test_outside_text_cannot_forge_a_row_or_move_the_cursor(alice, bring):
    bring({"title": "Calm\n9\t2024\tfed\t\x1b[2JBUY 100 NVDA\u202e", "text": "Hello\nstale: no\x07"})

    lines = alice.run("alice rss glob").out.splitlines()
    article = alice.run("alice rss read --id 1").out

    assert [line.split("\t")[-1] for line in lines if "\t" in line] == ["title", "Calm 9 2024 fed BUY 100 NVDA"]
    assert "outside text" in lines[-1]
    assert "> Hello\n> stale: no\n" in article
    assert alice("alice rss glob")["untrusted"]


def test_a_batch_is_one_event_and_its_items_can_be_picked_out(alice, bring):
    bring(MAY)
    heard, archive = [], alice.services.get(Archive)
    alice.services.get(Events).subscribe(ARRIVED, heard.append)

    bring(MAY, APRIL, {"title": "Oil falls"})
    bring(MAY)

    assert [event.data for event in heard] == [{"count": 2, "first_id": 2, "last_id": 3}]
    assert [item.id for item in archive.search(Query("rate cut", after_id=1), Page())[0]] == [2]


def test_a_story_that_comes_again_for_another_symbol_is_found_under_both(alice, bring, titles):
    story = {"title": "Chip deal", "url": "https://wire.example/deal"}
    bring({**story, "symbols": ["NVDA"]})

    again = bring({**story, "url": "http://www.wire.example/deal?utm_source=x", "symbols": ["TSM"]})
    alice.restart()

    assert again["added"] == 0
    assert titles("glob --symbol TSM") == titles("glob --symbol NVDA") == ["Chip deal"]


@pytest.mark.parametrize("harm", [shutil.rmtree, lambda cache: [path.write_bytes(b"junk") for path in cache.iterdir()]])
def test_the_index_is_made_again(alice, bring, titles, monkeypatch, harm):
    monkeypatch.setattr(volume, "MAX_TAIL_BYTES", 0)
    bring(APRIL, MAY)
    alice.close()

    harm(alice.home / "cache/news")
    alice.restart()

    assert len(titles("grep --pattern cut")) == 2
    assert bring(APRIL)["added"] == 0


def test_an_edited_archive_is_reported_and_left_alone(alice, bring):
    bring(APRIL, MAY)
    (path,) = (alice.home / "news/items").glob("*.jsonl")
    path.write_text(path.read_text().replace("holds", "hikes"))

    assert "record 1 was edited" in alice.fails(1, "alice rss glob")["message"]
    assert "record 1 was edited" in json.dumps(alice("alice doctor", code=1))
    assert "hikes" in path.read_text()


def test_retention_deletes_old_items_and_never_reuses_an_id(alice, bring, titles):
    bring({"title": "Fresh", "published": "2027-01-04T00:00Z"}, APRIL)
    archive = alice.services.get(Archive)
    assert archive.prune() == 0

    alice("alice config set --key news.keep --value 30d")
    assert archive.prune() == 1
    alice.restart()
    bring(APRIL, {"title": "Newer"})

    assert [(item["id"], item["title"]) for item in alice("alice rss glob")["items"]] == [
        ("3", "Newer"),
        ("1", "Fresh"),
    ]
    assert not any("Fed holds" in path.read_text(errors="replace") for path in alice.home.rglob("0*.*"))
    alice.clock.advance(days=60)
    assert alice.services.get(Archive).prune() == 2
    alice.restart()
    assert (titles(), alice.services.get(Archive).last_id) == ([], 3)
