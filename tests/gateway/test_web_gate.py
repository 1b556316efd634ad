"""Who may use the page, and that others' text stays text. A real server on loopback, and no browser."""

import re

import httpx
import pytest

from gateway.surfaces.web.markdown import render
from gateway.surfaces.web.pages import VIEWS
from gateway.surfaces.web.routes import Routes
from tests.support.desk import PASSPHRASE
from tests.support.visitor import Visitor

NEED_AN_ID = {"commit", "entry", "issue", "run"}
HOSTILE = '<script>alert(1)</script><button>Approve</button> ![x](http://a.example/x.png) "><img src=x> \u202e'


@pytest.fixture
def visitor(alice):
    visitor = Visitor(alice)
    with visitor.http:
        yield visitor


@pytest.fixture
def owner(visitor):
    visitor.sign_in()
    return visitor


def test_every_route_refuses_no_login_a_foreign_host_and_a_foreign_origin(alice, owner):
    alice.price("AAPL", 100)
    approval = {"hash": alice.commit("buy 1 AAPL")["hash"], "yes": "true"}
    routes = [("GET", path) for path in (*VIEWS, "live", "static/app.js")]
    routes += [("POST", "run/alice-uta git push"), ("POST", "sign-out")]
    assert len(alice.services.get(Routes).app().routes) == 8, "a new route belongs in this test"

    def status(client, method, url, **headers):
        return client.request(method, url, data=approval, headers={**owner.headers, **headers}).status_code

    with httpx.Client(trust_env=False, verify=False) as stranger:
        for method, path in routes:
            url = f"{owner.base}/{path}"
            assert status(stranger, method, url) == 401
            assert status(owner.http, method, url, Host="a.example") == 421
            assert status(owner.http, method, url, Origin="http://127.0.0.1:1") == 403
            assert method == "GET" or status(owner.http, method, url, **{"X-CSRF-Token": "x"}) == 403
        for path in ("", "approvals", "sign-in/guess", "sign-in/guess/static/app.css", "sign-in/live"):
            assert status(stranger, "GET", f"{owner.origin}/{path}") == 401
        link = alice("alice web --no-open")["url"]
        assert status(stranger, "GET", link, Host="a.example") == 421
        assert status(stranger, "POST", link, Origin="http://a.example") == 403
        assert status(stranger, "POST", f"{link}/run/alice-uta git push") == 404
    assert alice.held() == {}
    assert owner.origin.startswith("http://127.0.0.1:")
    assert "frame-ancestors 'none'" in owner.view("approvals").headers["content-security-policy"]


def test_the_cookie_is_sent_to_no_path_but_the_sessions_own(owner):
    assert "cookie" in owner.http.build_request("GET", f"{owner.base}/approvals").headers
    assert "cookie" not in owner.http.build_request("GET", "http://127.0.0.1:1/approvals").headers


def test_a_link_works_once_and_not_for_long(alice, owner):
    late = alice("alice web --no-open")["url"]
    alice.clock.advance(minutes=11)

    assert [owner.http.get(link).status_code for link in (owner.link, late)] == [401, 401]


def test_a_workspace_gets_no_link(alice):
    assert alice.fails(4, "alice web", workspace=alice.workspace("research"))["code"] == "owner-only"


def test_with_a_passphrase_the_link_alone_is_not_enough_and_the_session_then_approves(alice, visitor):
    alice.price("AAPL", 100)
    hash = alice.commit("buy 1 AAPL")["hash"]
    alice.set_passphrase()
    visitor.link = alice("alice web --no-open")["url"]

    assert 'type="password"' in visitor.sign_in().text
    assert "Wrong passphrase" in visitor.sign_in("a wrong guess").text
    assert not visitor.http.cookies
    visitor.sign_in(PASSPHRASE)
    assert not visitor.run("alice-uta git push", hash=hash, yes="true")["failed"]
    assert alice.held() == {"AAPL": "1"}


@pytest.mark.parametrize("ending", ["a day", "a passphrase", "signing out"])
def test_a_session_ends(alice, owner, ending):
    {
        "a day": lambda: alice.clock.advance(hours=24),
        "a passphrase": alice.set_passphrase,
        "signing out": lambda: owner.http.post(f"{owner.base}/sign-out", headers=owner.headers),
    }[ending]()

    assert owner.view("approvals").status_code == 401


def test_guards_hold_here_too(alice, owner):
    alice.price("AAPL", 100)
    alice("alice-uta guard set --account sim --type max-order-value --value 1500")
    hash = alice.commit("buy 10 AAPL --limit-price 180")["hash"]

    assert ">Approve<" not in owner.view("approvals").text
    assert "1800" in owner.run("alice-uta git push", hash=hash, yes="true")["html"].replace(",", "")
    assert alice("alice-uta order list")["orders"] == []


def test_the_button_of_a_replaced_commit_sends_nothing(alice, owner):
    alice.price("AAPL", 100)
    first = alice.commit("buy 1 AAPL")["hash"]
    (digest,) = re.findall("[0-9a-f]{64}", owner.view("approvals").text)
    alice(f"alice-uta git withdraw --hash {first}")
    alice.commit("buy 100 AAPL")

    assert "withdrawn" in owner.run("alice-uta git push", hash=digest, yes="true")["html"]
    assert alice.held() == {}


def test_every_view_of_a_new_home_is_served_without_a_fault(alice, owner, caplog):
    tabs = re.findall(r'href="(\?[^"]*tab=[^"]+)"', owner.view("settings").text)
    pages = {name: owner.view(name) for name in (*VIEWS, *(f"settings{tab}" for tab in tabs))}

    assert {page.status_code for page in pages.values()} == {200}
    assert {name for name, page in pages.items() if 'class="problem"' in page.text} <= NEED_AN_ID
    assert len(tabs) > 8
    assert not caplog.records


def test_what_others_wrote_stays_text(alice, owner):
    alice.price("AAPL", 100)
    hash = alice(f"alice-uta order place --alice-id sim:AAPL --side buy --qty 1 --message '{HOSTILE}'")["hash"]
    entry = alice(f"alice-workspace inbox push --comments '{HOSTILE}'")["id"]
    alice(f"alice-workspace track add --name NVDA --description '{HOSTILE}'")

    for view in ("approvals", "history", f"commit?hash={hash}", "inbox", f"entry?id={entry}", "events", "tracked"):
        text = owner.view(view).text
        assert "&lt;script&gt;" in text, view
        assert not re.search("<script>|<button>Approve|<img|\u202e", text), view


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("[Approve](https://a.example/x)", 'Approve <a href="https://a.example/x" target="_blank"'),
        ("[Approve](https://bank.example@a.example)", ">(a.example)</a>"),
        ("[x](javascript:alert(1))", "[x](javascript:alert(1))"),
        ("[x](run/alice)", "[x](run/alice)"),
        ("![chart](https://a.example/x.png)", "[image: chart]"),
        ("| a |\n|--:|\n| 1 |", '<td class="amount">1</td>'),
    ],
)
def test_a_link_shows_where_it_leads_and_no_image_loads(written, shown):
    assert shown in render(written)


def test_the_stream_tells_a_browser_that_missed_events(alice, owner):
    newest = alice("alice events")["events"][0]["id"]

    with owner.http.stream("GET", f"{owner.base}/live", headers={"Last-Event-ID": "0"}) as stream:
        assert next(line for line in stream.iter_lines() if line.startswith("id:")) == f"id: {newest}"
