import io
import json
import time

import feedparser
import pytest

from alice_cli.news.reading import feed
from gateway.formats.times import read_date
from tests.support.outside import fixture
from tests.support.site import rss


@pytest.fixture
def in_tokyo(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.usefixtures("in_tokyo")
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2026/7/9 08:15:00", "2026-07-09T08:15"),
        ("Thu, 09 Jul 2026 10:00 +0200", "2026-07-09T08:00"),
        ("Thu, 09 Jul 26 10:00:00 GMT", "2026-07-09T10:00"),
        ("Thu, 09 Jul 2026 10:00:00 GMT+2", "2026-07-09T08:00"),
        ("Do., 09 Jul 2026 10:00:00 CEST", "2026-07-09T08:00"),
        ("July 9, 2026 4:00 PM EDT", "2026-07-09T20:00"),
        ("2026年7月9日 17:00 JST", "2026-07-09T08:00"),
        ("19.07.2026", "2026-07-19T00:00"),
        (1783584000000, "2026-07-09T08:00"),
    ],
)
def test_dates_as_they_are_written(written, meant):
    assert read_date(written).earliest.isoformat() == f"{meant}:00+00:00"


@pytest.mark.parametrize("written", ["07/09/2026", "July 2026", "10:00", "soon", "2026-07-09 10:00 IST", "9" * 30])
def test_a_date_is_never_guessed(written):
    with pytest.raises(ValueError, match=r"^its? "):
        read_date(written)


def test_an_item_with_no_believable_date_is_marked_as_first_seen(alice, bring):
    bring(rss({"title": "None"}, {"title": "Vague", "pubDate": "July"}, {"title": "Late", "pubDate": "2099-01-01"}))

    items = alice("alice rss glob")["items"]

    assert [(item["published"], item["date_note"]) for item in items] == [
        ("2027-01-05T15:00:00+00:00", "first seen")
    ] * 3


def test_one_bad_byte_does_not_garble_a_chinese_feed(bring, titles):
    bring(rss({"title": "央行宣布降息"}, {"title": "股市上涨 !"}, encoding="gb18030").replace(b" !", b" \xff"))

    assert titles() == ["股市上涨 \ufffd", "央行宣布降息"]


def test_latin_1_that_claims_to_be_utf_8_is_still_read(bring, titles):
    bring(rss({"title": "Börse"}).decode().encode("latin-1"))

    assert titles() == ["Börse"]


def test_every_conformance_feed_is_read():
    paths, stories = sorted(fixture("feedparser-wellformed").rglob("*.xml")), 0
    for path in paths:
        ours, fault = feed.parse(path.read_bytes(), path.name, None, {"content-type": "application/xml"})
        entries = feedparser.parse(io.BytesIO(path.read_bytes())).entries
        worded = [entry for entry in entries if entry.get("title") or entry.get("summary")]
        assert not fault
        assert len(worded) <= len(ours) <= len(entries), path.name
        stories += len(ours)
    assert (len(paths), stories > 100) == (456, True)


def test_every_real_feed_is_imported(alice, bring):
    for path in sorted(fixture("feeds-feed-rs").glob("*.xml")):
        assert bring(path.read_bytes(), name=path.name)["added"] >= 1, path.name

    assert alice("alice rss grep --pattern '(?-i)Ã.|</[a-z]+>|&amp;'")["total"] == 0
    assert alice("alice rss grep --pattern '[äöüçã]'")["total"] >= 2


def test_opml_adds_each_feed_once_under_a_name_of_its_own(alice, bring):
    opml = """
    <?xml version="1.0" encoding="ISO-8859-1"?><opml><body><outline text="Folder">
    <outline text="Börse" xmlUrl="https://a.example/rss?x=1&y=2"/><outline title="Fed" xmlurl="feed://b.example/rss"/>
    </outline><outline xmlUrl="https://www.c.example/"/><outline xmlUrl="https://www.c.example/"/></body></opml>"""

    assert bring(opml.encode("latin-1"))["added"] == 3
    assert [(feed["name"], feed["url"]) for feed in alice("alice rss feeds")["feeds"][-3:]] == [
        ("börse", "https://a.example/rss?x=1&y=2"),
        ("fed-2", "https://b.example/rss"),
        ("c.example", "https://www.c.example/"),
    ]


ITEM = {"title": "Börse", "text": "Up", "url": "https://a.example/1", "published": "2024-05-01T08:00Z", "source": "a"}


@pytest.mark.parametrize(
    "content",
    [
        f"\r\n{json.dumps(ITEM, ensure_ascii=False)}\r\n\r\n".encode("utf-8-sig"),
        json.dumps(ITEM, ensure_ascii=False).encode("utf-16"),
        json.dumps([ITEM], indent=2).encode(),
        json.dumps({"total": 1, "items": [ITEM]}).encode(),
        b'{"Headline": "B\\u00f6rse", "content": "<p>Up</p>", "pubTs": 1714550400000,'
        b' "metadata": {"source": "a", "link": "https://a.example/1"}}',
    ],
)
def test_an_export_in_another_shape_gives_the_same_item(alice, bring, content):
    bring(content)

    read = alice("alice rss read --id 1")

    assert {name: read[name] for name in ITEM} == {**ITEM, "published": "2024-05-01T08:00:00+00:00"}


def test_the_archives_own_files_are_an_export(alice, bring):
    bring(ITEM, {"title": "Undated"})

    again = bring((alice.home / "news/items/0000000001.jsonl").read_bytes())

    assert (again["found"], again["added"]) == (2, 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"title": "Good"}\n\n{"title": "Cut sh', "line 3: it is not JSON"),
        (b'{"title": "Good"}\n{"title": "B", "date": "01/02/2024"}', 'line 2: "01/02/2024": its day and month'),
        (b'{"title": "Good"}\n{"price": 3}', 'line 2: it has no "title"'),
        (b"[" * 100_000, "nested too deeply"),
        (b"date,close\n2024-05-01,3", "does not start with < or {"),
        (b"<html><body>Log in</body></html>", "is not an RSS or Atom feed"),
        (b"", "is empty"),
        (rss({"title": "Good"}, {"title": "Cut short"})[:-30], "is cut short"),
        (b"<opml><body><outline text='Only a folder'/></body></opml>", "lists no feed"),
        (b"<opml><body><outline text='Disk' xmlUrl='file:///feed.xml'/></body></opml>", 'feed "Disk": only http'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_explained_and_stores_nothing(bring, titles, content, cause):
    assert cause in bring(content, code=2)["error"]["message"]
    assert titles() == []
