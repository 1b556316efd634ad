"""A loopback stand-in for data providers. The real libraries reach it from a real worker, at their usual addresses.

def test_something(online, web):
    web.play("openbb-cboe/test_cboe_equity_quote_fetcher_urllib3_v2.yaml")
    web.serve("https://www.sec.gov/files/company_tickers.json", fixture("sec/company_tickers.json"))
    online("alice market quote --symbol AAPL")
"""

import json
import re
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

import yaml

from gateway.api import Home
from gateway.fetching.workers import DEADLINE_SECONDS, Worker
from tests.support.outside import fixture

_KEPT_HEADERS = ("content-type", "content-encoding", "location")
_TYPES = {".csv": "text/csv", ".xml": "text/xml", ".html": "text/html"}


class Asked(NamedTuple):
    place: str  # host and path
    query: dict
    headers: dict
    body: bytes


class Reply(NamedTuple):
    """`body` is bytes, text, a file, or a value to send as JSON."""

    body: object = b""
    status: int = 200
    headers: dict | None = None


class Web:
    """What was given last wins. Anything else is a 404, and while `down` every connection is dropped."""

    def __init__(self):
        self.reset()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.web, self.port = self, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def reset(self):
        self.asked, self.down, self._routes = [], False, []
        self.serve("https://fc.yahoo.com/", "")
        self.serve("https://query1.finance.yahoo.com/v1/test/getcrumb", "crumb")
        self.serve("https://query1.finance.yahoo.com/ws/fundamentals-timeseries/*", {"timeseries": {"result": [{}]}})

    def serve(self, url, body=b"", status=200, headers=None):
        """A * in `url` stands for anything. `body` may be a function from `Asked` to a body or a `Reply`."""
        pattern = re.escape(_place(url)).replace(r"\*", ".*")
        self._routes.insert(0, (re.compile(pattern), _query(url), Reply(body, status, headers)))

    def play(self, *cassettes):
        """Recordings under the shared fixtures. Of those for one address, the one with the nearest query answers."""
        for name in cassettes:
            for interaction in _interactions(name):
                response = interaction["response"]
                given = response["headers"].items()
                headers = {key.lower(): one if isinstance(one, str) else one[0] for key, one in given}
                headers = {key: value for key, value in headers.items() if key in _KEPT_HEADERS}
                self.serve(
                    interaction["request"]["uri"],
                    response["body"].get("string", ""),
                    response["status"]["code"],
                    headers,
                )

    def calls(self, part):
        return [asked for asked in self.asked if part in asked.place]

    def reply_to(self, asked):
        self.asked.append(asked)
        fitting = [(query, reply) for pattern, query, reply in self._routes if pattern.fullmatch(asked.place)]
        if not fitting:
            return Reply("nothing is served here", 404)
        reply = min(fitting, key=lambda route: len(route[0].items() - asked.query.items()))[1]
        body = reply.body(asked) if callable(reply.body) else reply.body
        return body if isinstance(body, Reply) else reply._replace(body=body)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Rerouted(Worker):
    """The real libraries, talking to `web`, with a process for each lane unless `one_lane` names one for all."""

    is_offline, one_lane = False, None

    def __init__(self, folder, web):
        super().__init__(Home(folder))
        self._port = web.port

    def run(self, lane, function, arguments, seconds=DEADLINE_SECONDS):
        job = {"port": self._port, "lane": lane, "function": function, "arguments": arguments}
        return super().run(self.one_lane or lane, "tests.support.rerouting:call", job, seconds)


class ReroutedWorker(Rerouted):
    """Every lane runs in one process that outlives each test's home, so the libraries are imported once."""

    one_lane = "rerouted"

    def close(self):
        pass

    def end(self):
        super().close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        web, url = self.server.web, f"https:/{self.path}"
        sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        if web.down:
            return
        reply = web.reply_to(Asked(_place(url), _query(url), dict(self.headers), sent))
        content, kind = _encoded(reply.body)
        headers = {"content-type": kind, **{key.lower(): value for key, value in (reply.headers or {}).items()}}
        if content.startswith(b"\x1f\x8b") and isinstance(reply.body, Path):
            headers["content-encoding"] = "gzip"
        elif headers.get("content-encoding") == "gzip" and not content.startswith(b"\x1f\x8b"):
            del headers["content-encoding"]
        if target := headers.get("location"):
            moved = urlsplit(target)
            headers["location"] = f"/{moved.netloc or urlsplit(url).netloc}{moved.path}?{moved.query}"
        self.send_response(reply.status)
        for key, value in {**headers, "content-length": len(content)}.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@cache
def _interactions(name):
    return yaml.load(fixture(name).read_bytes(), yaml.CSafeLoader)["interactions"]


def _encoded(body):
    if isinstance(body, Path):
        return body.read_bytes(), _TYPES.get(body.suffix, "application/json")
    if isinstance(body, str):
        return body.encode(), "text/plain"
    return (body if isinstance(body, bytes) else json.dumps(body).encode()), "application/json"


def _place(url):
    parts = urlsplit(url)
    return f"{parts.netloc.replace('query2.', 'query1.')}{unquote(parts.path) or '/'}"


def _query(url):
    return dict(parse_qsl(urlsplit(url).query))
