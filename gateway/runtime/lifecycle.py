"""The running gateway, as commands and domains see it."""

import contextlib
import os
import threading
from collections.abc import Iterator
from datetime import datetime

from gateway import wire
from gateway.api.errors import Unavailable
from gateway.api.services import Service


class Lifecycle(Service):
    """Counts the work that a stop or a restart must wait for."""

    def __init__(self) -> None:
        self.pid, self.build, self.offline = os.getpid(), wire.build_id(), wire.is_offline()
        self.started: datetime | None = None  # stays None where the client answers for itself
        # The variables of the shell that started the gateway, where agents' logins may be. Kept out of `os.environ`,
        # so that no other child inherits them.
        self.first_shell: dict[str, str] = {}
        self.stopping = threading.Event()
        self._working = 0
        self._change = threading.Condition()

    @contextlib.contextmanager
    def busy(self) -> Iterator[None]:
        """Long work inside this block should watch `stopping`."""
        with self._change:
            if self.stopping.is_set():
                raise Unavailable("the gateway is stopping", "run the command again", code="stopping")
            self._working += 1
        try:
            yield
        finally:
            with self._change:
                self._working -= 1
                self._change.notify_all()

    def stop_if_idle(self) -> bool:
        with self._change:
            if not self._working:
                self.stopping.set()
            return self.stopping.is_set()

    def wait_until_idle(self, seconds: float) -> bool:
        with self._change:
            return self._change.wait_for(lambda: not self._working, seconds)
