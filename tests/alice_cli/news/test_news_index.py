"""The index must answer exactly as RE2 does when it is put to every item in turn."""

import random
from datetime import UTC, datetime, timedelta

import pytest
import re2

from alice_cli.news import volume
from alice_cli.news.archive import Archive
from alice_cli.news.index import scanning, segment
from alice_cli.news.item import Story
from alice_cli.news.query import Query
from gateway.api import BadInput, Page
from gateway.fetching.workers import Worker
from tests.support.desk import InProcess

WORDS = "rate Rates cut CUT, a aa at cat 5% 25 $5 fed fed's x_y Straße ΟΔΟΣ οδος İz 央行降息 降 息 é (a) a.b".split()  # noqa: SIM905
ATOMS = [*r"rate cut fed at a a t e 5 % , ß σ İ i 降 息 É _ . ^ $ \b \b \B \d \s \w \W \. \$ \x41 \pL".split(), *"    "]  # noqa: SIM905
ATOMS += ["[a-c]", "[^a]", "[ ,]", "[]a]", "[[:digit:]]", "[a-]", "{", "{,2}", "(?-i)", r"\Qa.b\E", "()"]
REPEATS = [*[""] * 12, "?", "*", "+", "+?", "{2}", "{0,1}", "{1,}", "{0}", "{1,2}"]


def some_pattern(chance, depth=0):
    def part():
        grouped = depth < 2 and chance.random() < 0.15
        atom = chance.choice(["(%s)", "(?:%s)"]) % some_pattern(chance, depth + 1) if grouped else chance.choice(ATOMS)
        return atom + chance.choice(REPEATS)

    return "|".join("".join(part() for _ in range(chance.randint(1, 4))) for _ in range(chance.choice([1, 1, 1, 2])))


def some_phrase(chance, items):
    line = chance.choice(items).title
    start = chance.randrange(len(line))
    phrase = re2.escape(line[start : start + chance.randint(1, 16)].swapcase()).replace("\\ ", " ")
    return chance.choice(["%s", "%s", r"\b%s", r"%s\b"]) % phrase


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    chance, alice = random.Random(5), InProcess(tmp_path_factory.mktemp("home"))
    start = datetime(2024, 1, 1, tzinfo=UTC)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(volume, "MAX_ITEMS", 150)
        alice.services.get(Archive).add(
            Story(
                title=" ".join(chance.choices(WORDS, k=chance.randint(1, 5))),
                text=chance.choice(" \n").join(chance.choices(WORDS, k=chance.randint(0, 8))),
                source=f"wire {number % 3}",
                published=start + timedelta(days=chance.randrange(90)),
            )
            for number in range(260)
        )
    yield alice.services.get(Archive)
    alice.close()


@pytest.mark.parametrize("make", [lambda chance, _: some_pattern(chance), some_phrase], ids=["patterns", "phrases"])
def test_a_search_finds_what_reading_every_item_finds(archive, make, monkeypatch):
    monkeypatch.setattr(segment, "_LOOK_UP_ROWS", 0)  # so small an archive would otherwise just be read
    chance, options = random.Random(1), re2.Options()
    options.case_sensitive, options.log_errors = False, False
    everything, _ = archive.search(Query(), Page(None))
    lines = [(item.id, item.title.encode(), item.text.replace("\n", " ").encode()) for item in everything]
    telling = 0
    for _ in range(350):
        pattern = make(chance, everything)
        try:
            found, total = archive.search(Query(pattern), Page(5, 1))
        except BadInput:
            continue
        search = re2.compile(pattern.encode(), options).search
        expected = [id for id, title, text in lines if search(title) or search(text)]
        assert (total, [item.id for item in found]) == (len(expected), expected[1:6]), pattern
        telling += 0 < total < len(everything)
    assert telling > 100


def test_a_search_that_runs_too_long_is_stopped(archive, monkeypatch):
    monkeypatch.setattr("alice_cli.news.archive.MAX_SEARCH_SECONDS", -1)

    with pytest.raises(BadInput, match="was stopped"):
        archive.search(Query("^.$"), Page())


def test_items_come_newest_first_across_volumes(archive):
    items, total = archive.search(Query(), Page(None))

    order = [(item.published, item.id) for item in items]
    assert order == sorted(order, reverse=True)
    assert sorted(item.id for item in items) == list(range(1, total + 1))
    assert all(archive.get(item.id) == item for item in items)


def test_a_long_scan_gives_the_same_from_the_worker(archive, monkeypatch):
    query, ran, run = Query("[a-e].[a-e]", since=datetime(2000, 1, 1, tzinfo=UTC)), [], Worker.run
    here = archive.search(query, Page(20))
    monkeypatch.setattr(scanning, "SECONDS_HERE", -1)
    monkeypatch.setattr(Worker, "run", lambda self, lane, *job: ran.append(lane) or run(self, lane, *job))

    assert archive.search(query, Page(20)) == here
    assert here[1]
    assert scanning.LANE in ran
