import gzip
import itertools
import time

import pytest

from alice_cli.news.collector import Collector
from gateway.runtime.jobs import Scheduler
from tests.support.site import rss


@pytest.fixture
def follow(alice, site):
    def follow(name, page):
        site.pages[f"/{name}"] = page
        alice(f"alice rss add --url {site.url}/{name}?key=hush --name {name}")

    return follow


def outcomes(fetched):
    return {feed["name"]: feed["error"] or feed["added"] for feed in fetched["feeds"] if "127.0.0.1" in feed["url"]}


def test_items_are_kept_once_whatever_their_ids_and_old_ones_stay_findable(alice, site, follow, titles):
    first = [{"title": "No id at all"}, {"title": "Gold up", "guid": "7"}, {"title": "Oil down", "guid": "7"}]
    follow("wire", rss(*first))

    assert [alice("alice rss fetch")["added"] for _ in range(2)] == [3, 0]
    site.pages["/wire"] = rss(*({"title": f"Later {number}"} for number in range(600)))
    alice("alice rss fetch --name wire")

    (found,) = alice("alice rss grep --pattern 'no id'")["items"]
    assert alice(f"alice rss read --id {found['id']}")["title"] == "No id at all"
    assert alice("alice rss glob")["total"] == 603


def test_an_unchanged_feed_is_not_sent_again(alice, site, follow):
    validators = {"ETag": '"v1"', "Last-Modified": "Mon, 04 Jan 2027 10:00:00 GMT"}
    follow("wire", lambda asked: (304, {}, b"") if asked.headers["If-None-Match"] else (200, validators, rss()))

    for _ in range(3):
        assert outcomes(alice("alice rss fetch --name wire")) == {"wire": 0}
        alice.restart()

    sent = [(asked.headers["If-None-Match"], asked.headers["If-Modified-Since"]) for asked in site.requests]
    assert sent == [(None, None), *[tuple(validators.values())] * 2]


def test_each_bad_feed_is_named_and_holds_up_no_other(alice, follow, titles):
    drip = (time.sleep(0.05) or b" " for _ in itertools.count())
    alice("alice config set --key news.deadline --value 1.5s")
    alice("alice config set --key news.max_feed_mb --value 1")
    follow("one", rss({"title": "One"}))
    follow("drip", lambda _: (200, {}, drip))
    follow("two", lambda _: (200, {"Content-Encoding": "gzip"}, gzip.compress(rss({"title": "Two"}))))
    follow("huge", lambda _: (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * (2 << 20))))
    follow("page", b"<html><body>Log in</body></html>")
    follow("busy", lambda _: (429, {}, b""))
    follow("loop", lambda _: (302, {"Location": "/loop"}, b""))

    assert outcomes(alice("alice rss fetch")) == {
        "one": 1,
        "drip": "127.0.0.1 timed out after 1.5 s",
        "two": 1,
        "huge": "the answer of 127.0.0.1 is over the limit of 1 MB",
        "page": "the answer of 127.0.0.1 is not an RSS or Atom feed",
        "busy": "127.0.0.1 answered with HTTP 429: it is limiting the rate of requests",
        "loop": "127.0.0.1 redirected more than 8 times",
    }
    assert sorted(titles()) == ["One", "Two"]
    assert "HTTP 429" in alice.fails(5, "alice rss fetch --name busy")["message"]
    assert next(feed for feed in alice("alice rss feeds")["feeds"] if feed["name"] == "busy")["failures"] == 2


def test_a_feed_cannot_redirect_to_another_private_host(alice, site, follow):
    follow("wire", lambda _: (302, {"Location": f"http://localhost:{site.port}/inner"}, b""))

    assert "private or loopback" in alice.fails(5, "alice rss fetch --name wire")["message"]
    assert len(site.requests) == 1


def test_the_job_fetches_what_is_due_and_offline_leaves_the_default_feeds_alone(alice, site, follow):
    follow("wire", rss({"title": "One"}))
    scheduler = alice.services.get(Scheduler)
    alice.services.get(Collector).schedule(scheduler)

    def requests_after(minutes):
        alice.clock.advance(minutes=minutes)
        scheduler.settle()
        return len(site.requests)

    assert [requests_after(minutes) for minutes in (0, 5, 6)] == [1, 1, 2]
    assert not alice("alice rss glob")["stale"]
    assert {feed["status"] for feed in alice("alice rss feeds")["feeds"] if feed["name"] != "wire"} == {"new"}
    alice("alice config set --key news.collect --value false")
    assert requests_after(60) == 2
    assert alice("alice rss glob")["stale"]


def test_following_is_the_owners_and_a_feeds_key_stays_with_the_owner(alice, site, follow):
    follow("wire", rss({"title": "One", "link": "#one"}))
    agent = alice.workspace("agent")

    alice.fails(4, f"alice rss add --url {site.url}/other", workspace=agent)
    seen = [alice(f"alice {words}", workspace=agent) for words in ("rss fetch", "rss feeds", "rss glob", "events")]

    assert "hush" not in str(seen)
    assert alice("alice rss remove --name wire")["url"].endswith("hush")
    assert alice("alice rss glob --source wire")["total"] == 1
    assert 'did you mean "ecb"' in alice.fails(3, "alice rss remove --name ecbb")["message"]


def test_through_the_binaries_and_the_worker(installed, site):
    site.pages["/wire"] = rss({"title": "ECB signals a rate cut", "description": "<p>In <b>June</b> &amp; after</p>"})
    installed(f"alice rss add --url {site.url}/wire --name wire")

    installed("alice rss fetch --name wire")

    assert installed('alice rss grep --pattern "rate cut"')["total"] == 1
    assert installed("alice rss read --id 1")["text"] == "In June & after"
