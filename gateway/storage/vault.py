"""The owner's passphrase, and what rests on it: sealed broker keys and signed settings.

The passphrase is never stored. Through scrypt it opens a random master key, from which come a key that seals
and a key that signs. The public half of the second is kept in the clear, so settings are checked while locked.
"""

import hmac
import json
import os
import threading
import unicodedata
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from gateway.api.call import Call
from gateway.api.errors import BadInput, Refused, Unavailable
from gateway.api.services import Clock, Home, Service
from gateway.api.values import Value, spell_duration
from gateway.storage import files
from gateway.storage.events import Events

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

MIN_LENGTH = 8
SCRYPT_COST = 1 << 17
FREE_GUESSES = 3
LONGEST_DELAY = timedelta(minutes=15)

_RESET = "if the passphrase is lost, see: alice passphrase reset --help"


class Proof:
    """Evidence that the owner gave the passphrase. Whatever loosens a defence takes one."""

    def __init__(self, master: bytes) -> None:
        self.master = master

    def sign(self, message: bytes) -> str:
        return self._signer().sign(message).hex()

    def public_key(self) -> str:
        return self._signer().public_key().public_bytes_raw().hex()

    def key_for(self, purpose: str) -> bytes:
        return hmac.digest(self.master, purpose.encode(), "sha256")

    def _signer(self) -> "Ed25519PrivateKey":
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        return Ed25519PrivateKey.from_private_bytes(self.key_for("sign"))


class _Lockbox(Value):
    version: int = 1
    cost: int
    salt: str
    master: str
    public_key: str


class _Guesses(Value):
    version: int = 1
    wrong: int = 0
    last: datetime | None = None


class _Sealed(Value):
    version: int = 1
    sealed: str


class Vault(Service):
    def __init__(self, home: Home, clock: Clock, events: Events) -> None:
        self._folder, self._clock, self._events = home / "secrets", clock, events
        self._path = self._folder / "passphrase.json"
        self._guessing = threading.Lock()
        self._unlocked: Proof | None = None
        # Read once, so that deleting or replacing the file does not disarm a running gateway.
        self._lockbox = files.load(self._path, _Lockbox)

    @property
    def has_passphrase(self) -> bool:
        return self._lockbox is not None

    @property
    def is_locked(self) -> bool:
        return self.has_passphrase and self._unlocked is None

    @property
    def unlocked(self) -> Proof | None:
        """For a surface that has itself made sure of the owner, by something that they signed with the passphrase."""
        return self._unlocked

    def prove(self, call: Call) -> Proof | None:
        """Have the owner show the passphrase, if the home has one. Being unlocked is no substitute."""
        if not call.caller.is_owner:
            raise Refused("only the owner can do this", code="owner-only")
        if not self._lockbox:
            return None
        if not isinstance(call.proof, Proof) or call.proof.public_key() != self._lockbox.public_key:
            try:
                call.proof = self.open(call.secret("passphrase"))
            except Refused as refusal:
                call.secrets.pop("passphrase", None)  # or a call that carries on would spend more guesses on it
                self._events.announce("authority.refused", by=call.caller.name, reason=refusal.code)
                raise
        return call.proof

    def prove_to_tighten(self, call: Call) -> Proof | None:
        """For a change that only takes authority away, being unlocked is enough to sign it."""
        return self._unlocked if call.caller.is_owner and self._unlocked else self.prove(call)

    def open(self, passphrase: str) -> Proof:
        """One guess at a time. After three wrong ones each waits twice as long, across restarts too."""
        assert self._lockbox
        path = self._folder / "guesses.json"
        with self._guessing:
            guesses, now = files.load(path, _Guesses) or _Guesses(), self._clock.now()
            if guesses.last and guesses.wrong >= FREE_GUESSES:
                delay = min(timedelta(seconds=2 ** min(guesses.wrong - FREE_GUESSES + 1, 20)), LONGEST_DELAY)
                if guesses.last <= now < guesses.last + delay:
                    wait = spell_duration(timedelta(seconds=(guesses.last + delay - now).seconds + 1))
                    raise Refused(f"too many wrong passphrases; try again in {wait}", _RESET, code="slow-down")
            key = _stretch(passphrase, self._lockbox.salt, self._lockbox.cost)
            master = _decrypt(key, self._lockbox.master, self._lockbox.public_key)
            if master is None:
                files.save(path, _Guesses(wrong=guesses.wrong + 1, last=now))
                raise Refused("wrong passphrase, so nothing was done", _RESET, code="wrong-passphrase")
            path.unlink(missing_ok=True)
            return Proof(master)

    def set_passphrase(self, passphrase: str, proof: Proof) -> None:
        """Put a master key under a passphrase. Changing the passphrase keeps the key, so nothing is sealed again."""
        if len(passphrase) < MIN_LENGTH:
            raise BadInput(f"a passphrase has at least {MIN_LENGTH} characters", "a few unrelated words work well")
        salt, public_key = os.urandom(16).hex(), proof.public_key()
        master = _encrypt(_stretch(passphrase, salt, SCRYPT_COST), proof.master, public_key)
        lockbox = _Lockbox(cost=SCRYPT_COST, salt=salt, master=master, public_key=public_key)
        files.save(self._path, lockbox)
        self._lockbox, self._unlocked = lockbox, proof

    def forget_passphrase(self) -> None:
        """Drop the passphrase and everything that is sealed under it."""
        for path in (*self._folder.glob("sealed/*"), self._folder / "guesses.json", self._path):
            path.unlink(missing_ok=True)
        self._lockbox = self._unlocked = None

    def unlock(self, proof: Proof) -> None:
        self._unlocked = proof

    def lock(self) -> None:
        self._unlocked = None

    def is_signed(self, message: bytes, signature: str) -> bool:
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        assert self._lockbox
        try:
            public_key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(self._lockbox.public_key))
            public_key.verify(bytes.fromhex(signature), message)
        except (InvalidSignature, ValueError):
            return False
        return True

    def seal(self, name: str, keys: dict[str, str], proof: Proof, *, bound_to: str) -> None:
        """`bound_to` says what the keys are for, such as a broker's address. They open for nothing else."""
        sealed = _encrypt(proof.key_for("seal"), json.dumps(keys).encode(), f"{name}\n{bound_to}")
        files.save(self._sealed_path(name), _Sealed(sealed=sealed))

    def unseal(self, name: str, *, bound_to: str) -> dict[str, str]:
        stored, proof = files.load(self._sealed_path(name), _Sealed), self._unlocked
        if stored and not proof:
            raise Unavailable(f'the keys of "{name}" are locked', "the owner can run: alice unlock", code="locked")
        keys = _decrypt(proof.key_for("seal"), stored.sealed, f"{name}\n{bound_to}") if stored and proof else None
        if keys is None:
            raise Refused(f'no keys are stored for "{name}" as it is set up now', "add it again", code="no-keys")
        return dict(json.loads(keys))

    def has_sealed(self, name: str) -> bool:
        return self._sealed_path(name).exists()

    def discard(self, name: str) -> None:
        self._sealed_path(name).unlink(missing_ok=True)

    def _sealed_path(self, name: str) -> Path:
        return self._folder / "sealed" / f"{name}.json"


def _stretch(passphrase: str, salt: str, cost: int) -> bytes:
    from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

    return Scrypt(bytes.fromhex(salt), 32, cost, 8, 1).derive(unicodedata.normalize("NFKC", passphrase).encode())


def _encrypt(key: bytes, content: bytes, context: str) -> str:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    nonce = os.urandom(12)
    return (nonce + AESGCM(key).encrypt(nonce, content, context.encode())).hex()


def _decrypt(key: bytes, sealed: str, context: str) -> bytes | None:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    try:
        raw = bytes.fromhex(sealed)
        return AESGCM(key).decrypt(raw[:12], raw[12:], context.encode())
    except (InvalidTag, ValueError):
        return None
