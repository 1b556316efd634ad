"""The page's few routes. `gate` has checked a request before it gets here."""

import asyncio
import contextlib
import json
import threading
from collections.abc import AsyncIterator
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from gateway.api import AliceError, Service, Services
from gateway.storage.events import Events
from gateway.surfaces.web import forms
from gateway.surfaces.web.browser import Browser
from gateway.surfaces.web.gate import COOKIE, SIGN_IN
from gateway.surfaces.web.pages import VIEWS, Pages
from gateway.surfaces.web.sessions import Sessions

MAX_FORM_BYTES = 1 << 20
FIRST_VIEW = "approvals"
WATCH_SECONDS = 1  # how soon a stream notices that its session has ended


class Routes(Service):
    def __init__(self, services: Services, sessions: Sessions, pages: Pages, events: Events) -> None:
        self._services, self._sessions, self._pages, self._events = services, sessions, pages, events

    def app(self) -> Starlette:
        static = StaticFiles(directory=Path(__file__).with_name("static"))
        return Starlette(
            exception_handlers={AliceError: lambda _, error: PlainTextResponse(str(error), 400)},
            routes=[
                Route(f"/{SIGN_IN}/{{code}}", self.sign_in, methods=["GET", "POST"]),
                Mount(f"/{SIGN_IN}/{{code}}/static", static),
                Mount(f"/{SIGN_IN}", routes=[]),  # a link that is not yet used opens nothing below
                Mount("/{session}/static", static),
                Route("/{session}/live", self.live),
                Route("/{session}/run/{command}", self.run, methods=["POST"]),
                Route("/{session}/sign-out", self.sign_out, methods=["POST"]),
                Route("/{session}/{view}", self.view),
            ],
        )

    async def sign_in(self, request: Request) -> Response:
        code = request.path_params["code"]
        if request.method == "GET" and self._sessions.needs_passphrase:
            return HTMLResponse(self._pages.render("sign-in", code=code, error=None))
        passphrase = forms.posted(await _body(request)).get("passphrase", "")
        try:
            session = await run_in_threadpool(self._sessions.sign_in, code, passphrase)
        except AliceError as error:
            return HTMLResponse(self._pages.render("sign-in", code=code, error=error), 401)
        response = RedirectResponse(f"/{session.path}/{FIRST_VIEW}", 303)
        response.set_cookie(COOKIE, session.cookie, path=f"/{session.path}/", httponly=True, samesite="lax")
        return response

    def sign_out(self, request: Request) -> Response:
        self._sessions.end(request.state.session)
        return Response(status_code=401)

    def view(self, request: Request) -> Response:
        name, session = request.path_params["view"], request.state.session
        if name not in VIEWS:
            raise HTTPException(404)
        facts = {"view": name, "query": request.query_params, "csrf": session.csrf, "seen": self._events.last_id}
        return HTMLResponse(self._pages.render(f"views/{name}", alice=Browser(self._services, session), **facts))

    async def run(self, request: Request) -> Response:
        """Server-sent events: any `text` as it is written, then the `outcome`. Hanging up does not stop the command."""
        arguments, secrets = forms.read_form(await _body(request))
        loop, parts = asyncio.get_running_loop(), asyncio.Queue[tuple[str, object]]()

        def tell(kind: str, data: object) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(parts.put_nowait, (kind, data))

        def work() -> None:
            browser = Browser(self._services, request.state.session, lambda text: tell("text", text))
            outcome = browser.run(request.path_params["command"], arguments, secrets)
            tell("outcome", {"failed": bool(outcome.error), "html": self._pages.render("outcome", outcome=outcome)})

        async def told() -> AsyncIterator[str]:
            kind = None
            while kind != "outcome":
                kind, data = await parts.get()
                yield f"event: {kind}\ndata: {json.dumps(data)}\n\n"

        threading.Thread(target=work, name="web command", daemon=True).start()
        return StreamingResponse(told(), media_type="text/event-stream")

    async def live(self, request: Request) -> Response:
        """The id of the newest event, whenever it is not the one that the browser saw last. The page then rereads."""
        session, loop, arrived = request.state.session, asyncio.get_running_loop(), asyncio.Event()

        async def changes() -> AsyncIterator[str]:
            seen = request.headers.get("last-event-id") or request.query_params.get("after")
            unsubscribe = self._events.subscribe(None, lambda _: loop.call_soon_threadsafe(arrived.set))
            try:
                yield "retry: 1000\n\n"
                while self._sessions.find(session.path, session.cookie):
                    arrived.clear()
                    if (newest := str(self._events.last_id)) != seen:
                        seen = newest
                        yield f"id: {newest}\ndata: {newest}\n\n"
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(arrived.wait(), WATCH_SECONDS)
            finally:
                unsubscribe()

        return StreamingResponse(changes(), media_type="text/event-stream")


async def _body(request: Request) -> bytes:
    body = b""
    async for part in request.stream():
        body += part
        if len(body) > MAX_FORM_BYTES:
            raise HTTPException(413, f"a form is at most {MAX_FORM_BYTES >> 20} MB")
    return body
