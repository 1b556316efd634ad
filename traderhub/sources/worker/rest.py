"""`python -m traderhub.sources.worker.rest PORT`: OpenBB's REST API, which by itself is open to anyone and to any web
page.
"""

import base64
import contextlib
import os
import secrets
import socket
import sys
from collections.abc import Mapping

import uvicorn
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from gateway import wire
from gateway.worker import offline
from gateway.worker.jobs import resolve
from traderhub.sources.worker.openbb import introduce

USER = "alice"
CACHE_BYTES = 100 << 20  # for each provider that has no setting of its own, and would grow to 1 GB


def guarded(app: ASGIApp, port: int, password: str, contact: str | None) -> ASGIApp:
    """OpenBB's own login leaves its docs and some routes open, so this stands before them all."""
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
    login = b"Basic " + base64.b64encode(f"{USER}:{password}".encode())

    def refusal(path: str, headers: Mapping[str, str]) -> JSONResponse | None:
        if headers.get("host") not in hosts or headers.get("origin") not in (None, f"http://{headers['host']}"):
            return JSONResponse({"detail": "only programs on this machine are served, and no web page"}, 403)
        if not secrets.compare_digest(headers.get("authorization", "").encode(), login):
            return JSONResponse({"detail": "the login is missing or wrong"}, 401, {"WWW-Authenticate": "Basic"})
        if path.startswith("/api/v1/sec") and not contact:
            return JSONResponse({"detail": "the SEC asks who is calling: set providers.contact and start again"}, 403)
        return None

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        await (refusal(scope["path"], Headers(scope=scope)) or app)(scope, receive, send)

    return guard


def serve(port: int) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        print(
            f"error: cannot listen on port {port}: {os.strerror(error.errno or 0)}; try another --port", file=sys.stderr
        )
        sys.exit(5)
    if wire.is_offline():
        offline.enforce()
        offline.enforce_in_curl()
    print("Loading OpenBB, which takes a while…", file=sys.stderr)
    resolve("diskcache:DEFAULT_SETTINGS")["size_limit"] = CACHE_BYTES
    stored, contact = os.environ.pop("SERVE_PASSWORD", None), os.environ.get("SEC_CONTACT")
    app, password = resolve("openbb_core.api.rest_api:app"), stored or secrets.token_urlsafe(24)
    app.user_middleware = [one for one in app.user_middleware if one.cls is not CORSMiddleware]
    if contact:
        introduce(contact)
    port = listener.getsockname()[1]
    shown = "(the secret openbb-serve)" if stored else password
    print(f"url: http://127.0.0.1:{port}\nuser: {USER}\npassword: {shown}", flush=True)
    config = uvicorn.Config(guarded(app, port, password, contact), lifespan="off", ws="none", log_level="warning")
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        serve(int(sys.argv[1]))
