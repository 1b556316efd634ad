"""Each inbox entry goes on, in order, to the channel that the owner last used. Fills, which come in bursts, go last."""

import contextlib
from datetime import timedelta

from alice_workspace.inbox import Inbox, InboxEntry
from gateway.api import AliceError, Call, Caller, Home, Service, Services, Value
from gateway.api.workspaces import Workspaces
from gateway.runtime.connectors import Connectors, LastChannel, Notification, Place
from gateway.runtime.jobs import Scheduler
from gateway.runtime.lifecycle import Lifecycle
from gateway.storage import files
from gateway.storage.events import Events

JOB = "__delivery__"
LONGEST_NOTICE = 2000


class _Progress(Value):
    """Saved after an entry has gone, so a crash can repeat one and cannot lose one."""

    version: int = 1
    entry: int
    ahead: tuple[int, ...] = ()  # later entries that have gone already


class Delivery(Service):
    def __init__(
        self,
        services: Services,
        home: Home,
        inbox: Inbox,
        events: Events,
        lifecycle: Lifecycle,
        workspaces: Workspaces,
        last_channel: LastChannel,
    ) -> None:
        self._services, self._inbox, self._events, self._lifecycle = services, inbox, events, lifecycle
        self._workspaces, self._last_channel = workspaces, last_channel
        self._path = home / "chat/delivered.json"
        progress = files.load(self._path, _Progress)
        self._done, self._ahead = (progress.entry, set(progress.ahead)) if progress else (-1, set())
        self._looked = self._done  # up to here, only fills are waiting
        if not 0 <= self._done <= inbox.last_id:
            self._pass(inbox.last_id)

    def schedule(self, scheduler: Scheduler) -> None:
        def afresh() -> None:  # which ends any back-off
            scheduler.every(JOB, lambda: timedelta(0) if self._done < self._inbox.last_id else None, self._catch_up)

        afresh()
        self._last_channel.watch(afresh)

    def _catch_up(self) -> None:
        while self._done < (last := self._inbox.last_id) and not self._lifecycle.stopping.is_set():
            if not (place := self._last_channel.last_used):
                return self._pass(last)
            entry = self._next_but_fills(last) or self._inbox.get(self._done + 1)
            if entry.id not in self._ahead:
                self._carry(entry, place)
                self._note(entry, place)
                self._ahead.add(entry.id)
            self._pass(self._done + (self._done + 1 in self._ahead))
        return None

    def _next_but_fills(self, last: int) -> InboxEntry | None:
        for id in range(max(self._looked, self._done) + 1, last + 1):
            if id not in self._ahead and (entry := self._inbox.get(id)).kind != "fill":
                return entry
            self._looked = id
        return None

    def _carry(self, entry: InboxEntry, place: Place) -> None:
        for name, connector in self._services.get(Connectors).all.items():
            try:
                if connector.carries(place.surface):
                    connector.deliver(self._notification(entry))
            except AliceError as error:
                if error.retryable:
                    raise
                self._events.announce("delivery.failed", connector=name, entry=str(entry.id), error=error.message)

    def _notification(self, entry: InboxEntry) -> Notification:
        return Notification(
            id=entry.id,
            author=entry.author,
            workspace=self._workspaces.named(entry.workspace) if entry.workspace else None,
            text=entry.comments,
            documents={document.name: self._inbox.content(document) for document in entry.documents},
            asks_for=entry.hash if entry.kind == "approval" else None,
        )

    def _note(self, entry: InboxEntry, place: Place) -> None:
        """The model sees it too, and so can answer "why?"."""
        from alice_workspace.chat.service import Chat

        text = entry.comments[:LONGEST_NOTICE]
        if entry.documents or text != entry.comments:
            text = f"{text}\n\nAll of it: `alice-workspace inbox show --id {entry.id}`".strip()
        with contextlib.suppress(AliceError):  # a channel that is gone or damaged must not hold up a connector
            workspace = self._workspaces.find(place.workspace) if place.workspace else None
            call = Call(Caller(), on_behalf_of=workspace, main_workspace=self._workspaces.main)
            self._services.get(Chat).conversation(call, place.channel).add("notice", entry.author, text)

    def _pass(self, entry: int) -> None:
        self._ahead = {id for id in self._ahead if entry < id <= self._inbox.last_id}
        files.save(self._path, _Progress(entry=entry, ahead=tuple(sorted(self._ahead))))
        self._done, self._looked = entry, min(self._looked, self._inbox.last_id)
