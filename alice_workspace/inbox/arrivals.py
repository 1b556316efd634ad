"""Approval requests, fills and failures reach the inbox from the event log, once each, across restarts."""

import logging
import re
import threading
from datetime import timedelta

from alice_workspace.inbox.store import Inbox, Kind
from gateway.api import AliceError, Service
from gateway.api.values import harmless
from gateway.api.workspaces import Workspaces
from gateway.runtime.lifecycle import Lifecycle
from gateway.storage.events import Event, Events

SETTLE_SECONDS = 0.25  # the call that caused an event is answered first
RETRY_SECONDS = 30
MAX_UNNOTED_EVENTS = 500
SAME_FAILURE = timedelta(hours=24)

_RECURRING = {"cron.error": "job", "account.offline": "account", "exit.orphaned": "order_id"}
_DECIDED = {f"commit.{how}" for how in ("pushed", "failed", "unknown", "rejected", "withdrawn", "expired")}

log = logging.getLogger(__name__)


class Arrivals(Service):
    def __init__(self, inbox: Inbox, events: Events, workspaces: Workspaces) -> None:
        self._inbox, self._events, self._workspaces = inbox, events, workspaces
        self._lock = threading.Lock()
        if inbox.last_event > events.last_id:  # the event log was begun anew
            inbox.pass_events(0)
        self._seen = inbox.last_event

    def catch_up(self) -> None:
        """Whoever reads the inbox calls this first."""
        with self._lock:
            while arrived := self._events.after(self._seen):
                for event in arrived:
                    self._take(event)
                    self._seen = event.id
            if self._seen - self._inbox.last_event > MAX_UNNOTED_EVENTS:
                self._inbox.pass_events(self._seen)

    def follow(self, lifecycle: Lifecycle) -> None:
        while not lifecycle.stopping.wait(SETTLE_SECONDS):
            try:
                with lifecycle.busy():
                    self.catch_up()
            except AliceError as error:
                log.warning("the inbox could not take in events: %s", error.message)
                lifecycle.stopping.wait(RETRY_SECONDS)
            else:
                self._events.after(self._seen, wait=3600)

    def _take(self, event: Event) -> None:
        subject = event.data.get("hash")
        if subject and event.type in _DECIDED:
            self._inbox.mark(self._inbox.approvals_of(subject))
        if not (told := _tell(event)):
            return
        if event.type in _RECURRING:
            subject = f"{event.type} {event.data.get(_RECURRING[event.type])}"
            if self._inbox.has_told(subject, since=event.at - SAME_FAILURE):
                return
        kind, comments = told
        asker = self._workspaces.named(event.by) if kind == "approval" else None
        self._inbox.post(comments, kind=kind, workspace=asker, subject=subject, event=event.id)


def _tell(event: Event) -> tuple[Kind, str] | None:
    said = {name: _inert(str(value)) for name, value in event.data.items() if value is not None}
    where = f"{said.get('account')} ({said.get('mode')})"
    show = f"`alice-uta git show --hash {said.get('hash')}`"
    match event.type, said:
        case "commit.requested", {"hash": hash, "message": message}:
            decide = f"To see it and decide: `alice-uta git push --hash {hash}`"
            return "approval", f"{event.by} asks you to approve {hash} in {where}: {message}\n\n{decide}"
        case "order.filled" | "order.cancelled" | "order.expired", {"avg_price": price, "filled_qty": qty} if (
            qty != "0"
        ):
            rest = "" if event.type == "order.filled" else f"; the rest was {event.type.removeprefix('order.')}"
            verb = "Bought" if said["side"] == "buy" else "Sold"
            return "fill", f"{verb} {qty} {said['symbol']} at {price} in {where}{rest}"
        case "order.rejected", {"side": side, "symbol": symbol, "order_id": order}:
            return "failure", f"The broker rejected order {order}, to {side} {symbol} in {where}"
        case "commit.failed", {"hash": hash}:
            return "failure", f"Not all of {hash} went through in {where}\n\nSee {show}"
        case "commit.unknown", {"hash": hash}:
            return "failure", f"The outcome of {hash} in {where} is unknown; do not place it again\n\nSee {show}"
        case "cover.lost", {"loss": loss, "cause": cause}:
            protect = f"`alice-uta position protect --account {said['account']} --percent 8`"
            return "failure", f"Cover is lost in {where}: {loss}\n\nThe cause: {cause}. To stage new stops: {protect}"
        case "target.lost", {"symbol": symbol, "qty": qty, "cause": cause}:
            return "failure", f"{qty} {symbol} in {where} are left without a target\n\nThe cause: {cause}."
        case "exit.orphaned", {"order_id": order, "symbol": symbol, "held": held}:
            what = (
                f"Order {order} ({said['order']}) in {where} has outlived its position: {held} {symbol} are left for it"
            )
            return "failure", f"{what}\n\n{said['cause']}. To cancel it: `alice-uta order cancel --order-id {order}`"
        case "account.locked", _:
            what = f"{where} is locked since the gateway started, so its fills and stops are not being watched"
            return "failure", f"{what}\n\nRun: `alice unlock`"
        case "account.halted", _ if event.by != "owner":
            return "failure", f"{event.by} halted {where}: {said.get('reason', 'no reason was given')}"
        case "account.offline", {"error": error}:
            return "failure", f"{where} is not being kept up to date: {error}"
        case "position.adjusted", {"symbol": symbol, "qty": qty}:
            return "notice", f"{symbol} changed by {qty} in {where}, with no fill to explain it"
        case "cron.error", {"job": job, "error": error} if "issue" not in said:  # an issue's runner speaks for itself
            return "failure", f"The {job.strip('_')} job failed: {error}"
    return None


def _inert(text: str) -> str:
    """Agents and brokers write these words, which must not turn into a link, code or a line of their own."""
    return re.sub(r"([\\`*\[\]<])", r"\\\1", harmless(text, one_line=True))
