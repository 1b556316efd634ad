"""Which issue and run a call belongs to.

The socket names only the workspace, in which several runs and a person may be at work together. So each run carries
a ticket that cannot be guessed, and that means something only in its own workspace and only while it lasts.
"""

import contextlib
import secrets
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass

from gateway.api import Call, Service, Workspace

VARIABLE = "ALICE_RUN"

_ticket_in_process: ContextVar[str] = ContextVar("ticket", default="")


@dataclass(frozen=True)
class Stamp:
    issue: str | None = None
    run: str | None = None


class RunTickets(Service):
    def __init__(self) -> None:
        self._open: dict[str, dict[str, Stamp]] = {}

    @contextlib.contextmanager
    def during(self, workspace: Workspace, issue: str | None, run: str | None) -> Iterator[str]:
        """Stamp the calls of this thread, and of any program that has the ticket in ALICE_RUN."""
        ticket, tickets = secrets.token_hex(8), self._open.setdefault(workspace.id, {})
        tickets[ticket] = Stamp(issue, run)
        outer = _ticket_in_process.set(ticket)
        try:
            yield ticket
        finally:
            _ticket_in_process.reset(outer)
            del tickets[ticket]

    def is_running(self, workspace: Workspace) -> bool:
        return bool(self._open.get(workspace.id))

    def of(self, call: Call) -> Stamp:
        if not (tickets := self._open.get(call.workspace.id)):
            return Stamp()
        ticket = _ticket_in_process.get() or (call.channel.environment() or {}).get(VARIABLE, "")
        return tickets.get(ticket, Stamp())
