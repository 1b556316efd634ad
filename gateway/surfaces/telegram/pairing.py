"""Which chat is the owner's. A pairing holds for one bot at one address, and is signed with the passphrase."""

import hmac
import re
import secrets
import threading
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pydantic import ValidationError

from gateway.api import Clock, Service, Value
from gateway.api.call import OWNER_NAME
from gateway.storage.config import Config
from gateway.storage.events import Events
from gateway.storage.secrets import Secrets
from gateway.storage.vault import Proof, Vault
from gateway.surfaces.telegram.settings import TelegramSettings

NAME = "telegram"
TOKEN = re.compile(r"\d+:[\w-]+", re.ASCII)
CODE_LIFE = timedelta(minutes=10)

_KEPT = "telegram-pairing"  # among the keys, so that no backup brings back a chat that was unpaired


@dataclass(frozen=True)
class Line:
    address: str
    token: str = field(repr=False)

    @property
    def bot(self) -> str:
        """Stays the same when the token is renewed."""
        return f"{self.address} {self.token.partition(':')[0]}"


class Pairing(Value):
    version: int = 1
    bot: str
    chat: int
    name: str
    signature: str = ""

    @property
    def terms(self) -> bytes:
        return f"{_KEPT}\n{self.bot}\n{self.chat}".encode()


@dataclass(frozen=True)
class _Invitation:
    bot: str
    ends: datetime
    code: str = field(repr=False)
    proof: Proof | None = field(repr=False)


class Pairings(Service):
    def __init__(self, clock: Clock, config: Config, keys: Secrets, vault: Vault, events: Events) -> None:
        self._clock, self._config, self._keys, self._vault, self._events = clock, config, keys, vault, events
        self._invitation: _Invitation | None = None
        self._lock = threading.Lock()

    @property
    def settings(self) -> TelegramSettings:
        return self._config.get(TelegramSettings)

    @property
    def line(self) -> Line | None:
        token = self._keys.get(NAME)
        return Line(self.settings.address, token) if token and TOKEN.fullmatch(token) else None

    @property
    def owner(self) -> Pairing | None:
        pairing = self._stored()
        return pairing if pairing and not self._flaw(pairing) else None

    @property
    def lapse(self) -> str | None:
        """Why a pairing that was made no longer holds."""
        pairing = self._stored()
        return self._flaw(pairing) if pairing else None

    @property
    def is_inviting(self) -> bool:
        if self._invitation and self._clock.now() >= self._invitation.ends:
            self._invitation = None
        return self._invitation is not None

    def invite(self, line: Line, proof: Proof | None) -> str:
        code = secrets.token_hex(8)
        self._invitation = _Invitation(line.bot, self._clock.now() + CODE_LIFE, code, proof)
        return code

    def accept(self, line: Line, code: str, chat: int, name: str) -> bool:
        with self._lock:
            invitation = self._invitation if self.is_inviting else None
            if not invitation or invitation.bot != line.bot:
                return False
            if not hmac.compare_digest(invitation.code.encode(), code.lower().encode(errors="replace")):
                return False
            self._invitation, pairing = None, Pairing(bot=line.bot, chat=chat, name=name)
            signature = invitation.proof.sign(pairing.terms) if invitation.proof else ""
            self._keys.set(_KEPT, pairing.but(signature=signature).model_dump_json())
        self._events.announce("telegram.paired", by=OWNER_NAME)
        return True

    def end(self) -> None:
        with self._lock:
            self._invitation = None
            self._keys.set(_KEPT, None)
        self._events.announce("telegram.unpaired", by=OWNER_NAME)

    def _stored(self) -> Pairing | None:
        try:
            return Pairing.model_validate_json(kept) if (kept := self._keys.get(_KEPT)) else None
        except ValidationError:
            return None

    def _flaw(self, pairing: Pairing) -> str | None:
        if not (line := self.line):
            return "the bot's token is missing"
        if line.bot != pairing.bot:
            return "the chat was paired with another bot, or at another address"
        if self._vault.has_passphrase and not self._vault.is_signed(pairing.terms, pairing.signature):
            return "the chat was not paired with the passphrase"
        if pairing.signature and not self._vault.has_passphrase:
            return "the passphrase was reset"
        return None
