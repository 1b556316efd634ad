"""What every request must pass. Agents and any web page can reach loopback, so coming from there earns nothing."""

import hmac

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gateway.surfaces.web.sessions import Sessions

COOKIE = "alice"
SIGN_IN = "sign-in"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Gate:
    """A path starts with `/sign-in/<code>` or with a session's own path. The session is left in `request.state`."""

    def __init__(self, app: ASGIApp, sessions: Sessions, port: int) -> None:
        self._app, self._sessions = app, sessions
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> PlainTextResponse | None:
        host, origin, reads = request.headers.get("host"), request.headers.get("origin"), request.method == "GET"
        if host not in self._hosts:
            return PlainTextResponse("This page answers only at the address that `alice web` printed.", 421)
        from_elsewhere = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        _, first, second, *_ = f"{request.scope['path']}//".split("/")
        if origin != f"http://{host}" and (origin or not reads):
            return PlainTextResponse("Another site may not use this page.", 403)
        if first == SIGN_IN and self._sessions.is_invited(second):
            return None
        session = request.state.session = self._sessions.find(first, request.cookies.get(COOKIE, ""))
        if not session:
            return PlainTextResponse("You are not signed in, or this link has been used. Run: alice web", 401)
        token = request.headers.get("x-csrf-token", "")
        if not reads and (from_elsewhere or not hmac.compare_digest(token.encode(), session.csrf.encode())):
            return PlainTextResponse("This request did not come from the page.", 403)
        return None
