"""Serves the page from a thread of the gateway, once the owner asks for it."""

import threading
from dataclasses import dataclass

import uvicorn

from gateway.api import Refused, Service, Services
from gateway.surfaces.loopback import listen
from gateway.surfaces.web.gate import SIGN_IN, Gate
from gateway.surfaces.web.routes import Routes
from gateway.surfaces.web.sessions import Sessions


@dataclass(frozen=True)
class _Running:
    port: int
    server: uvicorn.Server
    thread: threading.Thread


class WebServer(Service):
    def __init__(self, services: Services, sessions: Sessions) -> None:
        self._services, self._sessions = services, sessions
        self._running: _Running | None = None
        self._lock = threading.Lock()

    def link(self, port: int = 0) -> str:
        with self._lock:
            running = self._running = self._running or self._start(port)
        if port not in (0, running.port):
            raise Refused(f"the page is on port {running.port} already", "to move it, first: alice web stop")
        return f"http://127.0.0.1:{running.port}/{SIGN_IN}/{self._sessions.invite()}"

    def close(self) -> None:
        with self._lock:
            running, self._running = self._running, None
        self._sessions.end_all()
        if running:
            running.server.should_exit = True
            running.thread.join(5)

    def _start(self, port: int) -> _Running:
        listener = listen(port)
        port = listener.getsockname()[1]
        config = uvicorn.Config(
            Gate(self._services.get(Routes).app(), self._sessions, port),
            loop="asyncio",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
        thread.start()
        return _Running(port, server, thread)
