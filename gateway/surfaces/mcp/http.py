"""Streamable HTTP. Any local program can reach loopback, so each request needs the token; the SDK checks the rest."""

import hmac
import os
import secrets
import sys
from typing import Any

import uvicorn
from mcp.server.lowlevel import Server
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from gateway.api.errors import AliceError, BadInput
from gateway.surfaces.loopback import listen

MIN_TOKEN_LENGTH = 24


def serve(server: Server[Any], port: int) -> None:
    own = os.environ.get("ALICE_MCP_TOKEN")
    try:
        if own and len(own) < MIN_TOKEN_LENGTH:
            raise BadInput(f"ALICE_MCP_TOKEN has under {MIN_TOKEN_LENGTH} characters", "unset it, or use a longer one")
        listener = listen(port)
    except AliceError as error:
        print(f"error: {error.message}\nhint: {error.hint}", file=sys.stderr)
        sys.exit(error.exit_code)
    token = own or secrets.token_urlsafe(32)
    print(f"url: http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    print(f"token: {'as in ALICE_MCP_TOKEN' if own else token}", flush=True)
    app = _behind(token, server.streamable_http_app(json_response=True, stateless_http=True))
    uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", proxy_headers=False)).run([listener])


def _behind(token: str, app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            given = Headers(scope=scope).get("authorization", "")
            if not hmac.compare_digest(given.encode(), f"Bearer {token}".encode()):
                refusal = PlainTextResponse("this needs the bearer token", 401, {"WWW-Authenticate": "Bearer"})
                return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guarded
