"""Every workspace's issues, as their files say now. A file is parsed again only once it has changed."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import get_args

from alice_workspace.issues import files
from alice_workspace.issues.document import Document
from alice_workspace.issues.files import Fingerprint
from alice_workspace.issues.issue import Issue, Priority, has_words
from alice_workspace.issues.vetting import Vetting
from alice_workspace.workspaces.folder import ISSUES
from alice_workspace.workspaces.older_issues import OlderIssues
from gateway.api import AliceError, BadInput, Call, Clock, NotFound, Refused, Service, Workspace, did_you_mean
from gateway.api.values import harmless
from gateway.api.workspaces import Workspaces
from gateway.storage.events import Events

RETRY_AFTER = timedelta(minutes=1)
SETTLED_NS = 50_000_000  # a file's times are coarse, so a second edit within this may leave the same fingerprint

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Card:
    """One file. It has an `issue` or an `error`."""

    workspace: Workspace
    id: str
    issue: Issue | None = None
    error: str | None = None
    has_prompt: bool = False

    @cached_property
    def rank(self) -> int:
        """Invalid files come first, then open issues by priority, then closed ones."""
        if not self.issue:
            return -1
        return get_args(Priority).index(self.issue.priority) + 10 * (not self.issue.is_open)

    @cached_property
    def key(self) -> str:
        """For records: a later workspace of the same name has another."""
        return f"{self.workspace.id}/{self.id}"

    @property
    def name(self) -> str:
        return f"{self.workspace.name}/{self.id}"

    @property
    def path(self) -> Path:
        return self.workspace.path / ISSUES / f"{self.id}.md"

    def document(self) -> Document:
        return files.read(self.workspace, f"{self.id}.md")

    def valid(self) -> Issue:
        if not self.issue:
            raise BadInput(f"the issue {self.id} is not valid: {self.error}", f"mend {self.path}")
        return self.issue


@dataclass
class _Shelf:
    cards: dict[str, Card] = field(default_factory=dict)  # by file name
    trusted: dict[str, Fingerprint | None] = field(default_factory=dict)


class Board(Service):
    def __init__(self, workspaces: Workspaces, vetting: Vetting, clock: Clock, events: Events, _: OlderIssues) -> None:
        self._workspaces, self._vetting, self._clock = workspaces, vetting, clock
        self._shelves: dict[str, _Shelf] = {}
        self._cards: tuple[Card, ...] = ()
        self._retry_at: datetime | None = None
        self._lock = threading.RLock()
        events.subscribe("config.changed", lambda _: setattr(self, "_retry_at", clock.now()))

    def cards(self, only: Workspace | None = None) -> tuple[Card, ...]:
        """Look at every workspace's files, or at one's. It is the same tuple for as long as nothing has changed."""
        with self._lock:
            if self._retry_at and self._retry_at <= self._clock.now():
                self._retry_at = None
                for shelf in self._shelves.values():
                    shelf.trusted |= {name: None for name, card in shelf.cards.items() if card.error}
            if only:
                shelves = {**self._shelves, only.id: self._refreshed(only)}
            else:
                shelves = {workspace.id: self._refreshed(workspace) for workspace in self._workspaces.all()}
            if shelves != self._shelves:
                self._cards = tuple(card for shelf in shelves.values() for card in shelf.cards.values())
            self._shelves = shelves
            return self._cards

    def card(self, workspace: Workspace, id: str) -> Card | None:
        with self._lock:
            self.cards(workspace)
            return self._shelves[workspace.id].cards.get(f"{id}.md")

    def find(self, call: Call, name: str) -> Card:
        """`name` is an id, or `workspace/id`. A bare id is the caller's own first, then any one workspace's."""
        where, _, id = name.removesuffix(".md").rpartition("/")
        first = self._workspaces.named(where) if where else call.workspace
        if first and (card := self.card(first, id)):
            return card
        cards = self.cards()
        found = [] if where or call.on_behalf_of else [card for card in cards if card.id == id]
        if len(found) > 1:
            raise BadInput(f'{len(found)} workspaces have an issue "{id}"', f"name one, such as --id {found[0].name}")
        if not found:
            near = did_you_mean(name, {card.name if where or call.on_behalf_of else card.id for card in cards})
            raise NotFound(f'no issue "{name}"{near}', "see: alice-workspace issue list")
        return found[0]

    def find_own(self, call: Call, name: str) -> Card:
        card = self.find(call, name)
        if call.caller.workspace not in (None, card.workspace):
            message = f'the issue {card.id} belongs to the workspace "{card.workspace.name}", so nothing was done'
            raise Refused(message, "a workspace changes and runs only its own issues", code="not-yours")
        return card

    def add(self, workspace: Workspace, id: str, document: Document) -> None:
        with self._lock:
            files.write(workspace, f"{id}.md", document, new=True)

    def edit(self, card: Card, change: Callable[[Document], Document]) -> None:
        with self._lock:
            try:
                files.write(card.workspace, f"{card.id}.md", change(card.document()))
            except BadInput as error:
                raise BadInput(
                    f"{card.id} was not changed: {error.message}", error.hint or f"see {card.path}"
                ) from None

    def vet(self, document: Document) -> Issue:
        return self._vetting.issue_in(document)

    def _refreshed(self, workspace: Workspace) -> _Shelf:
        old = self._shelves.get(workspace.id) or _Shelf()
        try:
            found = files.survey(workspace)
            if found and workspace.replay:
                raise BadInput(f"{workspace.name} lives in a replay, and issues run by the real clock on real data")
        except BadInput as error:
            known = old.cards.get(ISSUES)
            is_same = known and known.error == error.message
            return old if is_same else _Shelf({ISSUES: Card(workspace, ".alice", error=error.message)}, {ISSUES: None})
        if found == old.trusted:
            return old
        by_claim = sorted(found, key=lambda name: (not (name in old.cards and old.cards[name].issue), found[name][3]))
        excess = set(by_claim[files.MAX_FILES :])  # those that work already keep their place, and then the oldest
        new, settled = _Shelf(), time.time_ns() - SETTLED_NS
        for name, fingerprint in sorted(found.items()):
            if name in excess:
                new.cards[name], new.trusted[name] = (
                    Card(workspace, harmless(name[:-3], one_line=True), error=files.TOO_MANY),
                    fingerprint,
                )
                continue
            is_known = old.trusted.get(name) == fingerprint and old.cards[name].error != files.TOO_MANY
            new.cards[name] = old.cards[name] if is_known else self._read(workspace, name)
            new.trusted[name] = None if settled < fingerprint[2] < settled + 2 * SETTLED_NS else fingerprint
        return new

    def _read(self, workspace: Workspace, name: str) -> Card:
        id = harmless(name.removesuffix(".md"), one_line=True)
        try:
            if f"{id}.md" != name or id.startswith("__"):
                raise BadInput("rename it: a name ends in .md, has no control character, and does not start with __")
            document = files.read(workspace, name)
            return Card(workspace, id, self._vetting.issue_in(document), has_prompt=has_words(document.body))
        except AliceError as error:
            if error.retryable:
                self._retry_at = self._retry_at or self._clock.now() + RETRY_AFTER
            return Card(workspace, id, error=harmless(error.message))
        except Exception as error:  # one file must not stop the others, whatever it trips
            log.exception("could not read the issue %s/%s", workspace.name, id)
            return Card(workspace, id, error=f"reading it failed with {type(error).__name__}")
