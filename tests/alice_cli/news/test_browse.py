"""No test here can connect to anything but a loopback site of its own: pages come from a made-up network."""

import json
from ipaddress import ip_address
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from alice_cli.web.addresses import host_of, require_public, web_url
from alice_cli.web.download import Network
from gateway.api import Refused
from gateway.fetching.workers import Worker
from tests.support.isolation import loopback_only
from tests.support.outside import program

pytestmark = pytest.mark.filterwarnings("ignore:SOCKS support in urllib3")  # on importing trafilatura

PUBLIC = "93.184.216.34"
PROSE = "The Governing Council decided to lower the three key interest rates by 25 basis points. " * 4
ARTICLE = f"""<html><head><title>Rates cut</title></head><body><nav><a href="/">Menu</a></nav>
<article><h1>Rates cut</h1><p>{PROSE}</p><p>See <a href="/minutes">the minutes</a> for more.</p>
</article></body></html>"""


class MadeUpNetwork(Network):
    def __init__(self):
        self.names, self.pages, self.requests = {"ecb.example": [PUBLIC]}, {}, []

    def resolve(self, host):
        return [ip_address(address) for address in self.names[host]]

    def proxy_for(self, url):
        return None

    def transport(self, proxy):
        def answer(request):
            self.requests.append(request)
            return self.pages.get(request.url.path) or httpx.Response(404)

        return httpx.MockTransport(answer)


@pytest.fixture
def web(alice):
    network = alice.services.get(Worker).extra["network"] = MadeUpNetwork()
    return network


@pytest.mark.parametrize(
    "url",
    [
        *("127.0.0.1:8080", "localhost", "http://LOCALHOST./", "a.localhost", "printer.local", "http://0.0.0.0"),
        *("10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"),
        *("http://2130706433", "http://0x7f.1", "http://0177.0.0.1", "http://ecb.example@127.0.0.1/"),
        *("http://[::1]", "http://[fe80::1]", "http://[fd00::1]", "http://[::ffff:10.0.0.1]", "http://[::7f00:1]"),
        *("http://[64:ff9b::a00:1]", "http://[2002:a00:1::]", "file:///notes.txt", "/notes.txt", "ftp://ecb.example"),
    ],
)
def test_an_address_that_is_not_public_is_known_by_its_spelling(url):
    with pytest.raises(Refused):
        require_public(host_of(web_url(url)))


def test_a_page_comes_as_markdown_from_the_address_that_was_checked(alice, web):
    web.pages = {"/": httpx.Response(301, headers={"Location": "/press"}), "/press": httpx.Response(200, html=ARTICLE)}

    page = alice("alice browse --url ecb.example")

    assert (page["url"], page["title"], page["untrusted"]) == ("https://ecb.example/press", "Rates cut", True)
    assert "[the minutes](https://ecb.example/minutes)" in page["text"]
    assert "Menu" not in page["text"]
    asked = web.requests[-1]
    assert (asked.url.host, asked.headers["Host"], asked.extensions["sni_hostname"]) == (PUBLIC, *["ecb.example"] * 2)


@pytest.mark.parametrize("target", ["http://127.0.0.1/", "http://inner.example/", "http://both.example/", "file:///a"])
def test_a_redirect_off_the_public_web_is_not_followed(alice, web, target):
    web.names |= {"inner.example": ["10.0.0.1"], "both.example": [PUBLIC, "::1"]}
    web.pages["/"] = httpx.Response(302, headers={"Location": target})

    assert alice.fails(4, "alice browse --url ecb.example")["code"] == "not-public"
    assert len(web.requests) == 1


def test_a_loopback_site_is_never_asked(alice, site):
    site.pages["/"] = ARTICLE.encode()

    alice.fails(4, f"alice browse --url {site.url}/")

    assert not site.requests


def test_what_cannot_be_read_says_why(alice, web):
    web.pages["/a.pdf"] = httpx.Response(200, headers={"Content-Type": "application/pdf"})
    web.pages["/app"] = httpx.Response(200, html="<html><body><div id='root'></div></body></html>")

    assert "application/pdf" in alice.fails(2, "alice browse --url ecb.example/a.pdf")["message"]
    assert "--render" in alice.fails(3, "alice browse --url ecb.example/app")["hint"]
    assert "HTTP 404" in alice.fails(3, "alice browse --url ecb.example/gone")["message"]
    assert alice.fails(4, "alice browse --query rates --as-of 2024-05-01")["code"] == "not-point-in-time"


@loopback_only
def test_render_runs_scripts_which_cannot_reach_a_private_address(alice, web, site):
    program("chromium")
    script = f"""new WebSocket("ws://127.0.0.1:{site.port}/");
    fetch("{site.url}/").catch(() => fetch("/words")).then(got => got.text()).then(words => root.innerText = words)"""
    web.pages["/"] = httpx.Response(200, html=f"<html><body><p id='root'></p><script>{script}</script></body></html>")
    web.pages["/words"] = httpx.Response(200, text=PROSE)

    assert "25 basis points" in alice("alice browse --url http://ecb.example/ --render")["text"]
    assert not site.requests


HIT = {"title": "Rates & you", "url": "https://ecb.example/a?b=1", "snippet": "Down 25"}
ANSWERS = {
    "duckduckgo": (
        "/html/",
        '<div class="result result--ad"><a class="result__a" href="https://duckduckgo.com/y.js?ad=1">Buy</a></div>'
        '<div class="result"><a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fecb.example%2Fa%3Fb%3D1"'
        '>Rates &amp;\n you</a><a class="result__snippet">Down <b>25</b></a></div>',
    ),
    "brave": (
        "/res/v1/web/search",
        json.dumps({"type": "search", "web": {"results": [{**HIT, "description": "Down <strong>25</strong>"}]}}),
    ),
    "searxng": ("/search", json.dumps({"results": [{**HIT, "content": "Down 25"}]})),
}


@pytest.mark.parametrize("engine", ANSWERS)
def test_each_engine_gives_results_or_an_error_and_never_a_false_blank(alice, site, engine):
    path, answer = ANSWERS[engine]
    site.pages[path] = answer.encode()
    alice(f"alice config set --key browse.engine --value {engine}")
    alice(f"alice config set --key browse.engine_url --value {site.url}")
    alice("alice secret set --name brave", secrets={"key": "made-up"})

    assert alice("alice browse --query 'ECB & rates'")["results"] == [HIT]
    assert parse_qs(urlsplit(site.requests[0].path).query)["q"] == ["ECB & rates"]
    assert site.requests[0].headers["X-Subscription-Token"] == ("made-up" if engine == "brave" else None)
    site.pages[path] = b"<html>Are you a robot?</html>"
    assert "no list of results" in alice.fails(5, "alice browse --query rates")["message"]
