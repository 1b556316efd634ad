"""The HTTP side of a loopback venue, and the ways in which it misbehaves."""

import json
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.venues.market import KEYS, No


@dataclass
class Request:
    method: str
    path: str
    query: dict
    body: object
    headers: dict
    raw: str
    status: int = 0
    answer: object = None

    def __getitem__(self, name):
        return self.fields[name]

    def get(self, name, otherwise=None):
        return self.fields.get(name, otherwise)

    @property
    def fields(self):
        return {**self.query, **(self.body if isinstance(self.body, dict) else {})}


def route(*lines, places=False):
    """`lines` are like "GET /v2/orders/(.+)". `places` marks where orders arrive."""

    def mark(method):
        method.lines, method.places = lines, places
        return method

    return mark


class Web:
    """Mixed into a `Market`. `outage` is for every request: "stall", "drip", or a status."""

    timeouts = ()  # what this venue answers, with the order accepted, when its own engine is slow

    def start(self):
        marked = (getattr(self, name) for name in dir(type(self)) if hasattr(getattr(type(self), name), "lines"))
        self.routes = [(re.compile(line), method) for method in marked for line in method.lines]
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"venue": self}))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def stop(self):
        self.outage = None
        self.server.shutdown()
        self.server.server_close()

    def answer(self, request):
        """A status and a body, or None to hang up."""
        self.requests.append(request)
        if isinstance(self.outage, int):
            return self.outage, {
                "code": self.outage,
                "message": f"no, to {KEYS['key']}",
                "msg": f"no, to {KEYS['key']}",
            }
        if any(path in request.path for path in self.failing):
            return 500, "<html>Internal Server Error</html>"
        found = ((method, pattern.fullmatch(f"{request.method} {request.path}")) for pattern, method in self.routes)
        method, match = next(((method, match) for method, match in found if match), (None, None))
        assert method, f"no route for {request.method} {request.path}"
        fault, self.fault = (self.fault, None) if method.places else (None, self.fault)
        if fault in ("lose the request", "429"):
            return (429, {"code": 42910000, "message": "rate limit exceeded"}) if fault == "429" else None
        try:
            with self.lock:
                self.check_keys(request)
                request.status, request.answer = 200, method(request, *match.groups())
        except No as no:
            request.status, request.answer = self.refusals[no.args[0]]
        if method.places and self.on_order:
            self.on_order()
        strikes = {"lose the reply": None, "504": (504, "<html>Gateway Timeout</html>"), "empty": (200, "")}
        return fault if isinstance(fault, tuple) else strikes.get(fault, (request.status, request.answer))

    def orders_received(self):
        placing = [pattern for pattern, method in self.routes if method.places]
        return [each for each in self.requests if any(p.fullmatch(f"{each.method} {each.path}") for p in placing)]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        address, raw = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        body = json.loads(raw) if raw[:1] in ("{", "[") else dict(parse_qsl(raw))
        query = dict(parse_qsl(address.query))
        request = Request(self.command, address.path, query, body, dict(self.headers), raw or address.query)
        if self.venue.outage in ("stall", "drip"):
            return self.dawdle()
        if not (reply := self.venue.answer(request)):
            self.close_connection = True
            return None
        status, answer = reply
        content = (
            b""
            if answer is None
            else (answer if isinstance(answer, str) else json.dumps(answer, separators=(",", ":"))).encode()
        )
        self.send_response(204 if answer is None else status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = serve

    def date_time_string(self, _=None):
        return super().date_time_string(self.venue.now().timestamp())

    def dawdle(self):
        self.close_connection, drips = True, self.venue.outage == "drip"
        if drips:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999999\r\n\r\n")
        while self.venue.outage in ("stall", "drip"):
            self.wfile.write(b" " * drips)
            time.sleep(0.02)

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *_):
        pass
