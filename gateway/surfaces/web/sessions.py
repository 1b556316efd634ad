"""Who is signed in. Nothing here is stored, so a restart signs everyone out."""

import hmac
import secrets
import threading
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from gateway.api import Call, Caller, Clock, Refused, Service
from gateway.storage.events import Events
from gateway.storage.vault import Proof, Vault

LINK_LIFE = timedelta(minutes=10)
SESSION_LIFE = timedelta(hours=24)


@dataclass(frozen=True)
class Session:
    """A browser sends a host's cookies to every port, an agent's own server included. So each session has a path of
    its own, which nobody else can guess, and its cookie is sent there alone."""

    ends: datetime
    proof: Proof | None = field(repr=False)
    path: str = field(default_factory=lambda: secrets.token_urlsafe(16), repr=False)
    cookie: str = field(default_factory=secrets.token_urlsafe, repr=False)
    csrf: str = field(default_factory=secrets.token_urlsafe, repr=False)


class Sessions(Service):
    def __init__(self, clock: Clock, vault: Vault, events: Events) -> None:
        self._clock, self._vault, self._events = clock, vault, events
        self._codes: dict[str, datetime] = {}
        self._sessions: dict[str, Session] = {}
        self._lock = threading.Lock()
        for change in ("passphrase", "vault.locked"):
            events.subscribe(change, lambda _: self.end_all())

    @property
    def needs_passphrase(self) -> bool:
        return self._vault.has_passphrase

    def invite(self) -> str:
        code = secrets.token_urlsafe()
        self._codes[code] = self._clock.now() + LINK_LIFE
        return code

    def is_invited(self, code: str) -> bool:
        ends = self._codes.get(code)
        return ends is not None and self._clock.now() < ends

    def sign_in(self, code: str, passphrase: str = "") -> Session:
        """A wrong passphrase leaves the link usable; the vault slows guessing."""
        with self._lock:
            if not self.is_invited(code):
                raise Refused("this link has been used, or is too old", "run: alice web")
            proof = self._vault.prove(Call(Caller(), secrets={"passphrase": passphrase}))
            self._codes.pop(code, None)
            session = Session(self._clock.now() + SESSION_LIFE, proof)
            self._sessions[session.path] = session
        self._events.announce("web.signed-in", by=Caller().name)
        return session

    def find(self, path: str, cookie: str) -> Session | None:
        session = self._sessions.get(path)
        if session and self._clock.now() >= session.ends:
            self.end(session)
            return None
        return session if session and hmac.compare_digest(session.cookie.encode(), cookie.encode()) else None

    def end(self, session: Session) -> None:
        self._sessions.pop(session.path, None)

    def end_all(self) -> None:
        self._codes.clear()
        self._sessions.clear()
