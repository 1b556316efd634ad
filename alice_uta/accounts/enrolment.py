"""Adding an account and changing one. Keys are tried before they are sealed, and sealed before the account exists."""

import contextlib
import tempfile
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.brokers.catalog import broker_named
from alice_uta.brokers.interface import BrokerContext
from alice_uta.core.holdings import Holdings
from alice_uta.ledger.ledger import Ledger
from alice_uta.settings import AccountSettings
from gateway.api import AliceError, BadInput, Call, Refused, Service, Services
from gateway.api.values import rounded
from gateway.storage.vault import Vault


class Enrolment(Service):
    def __init__(self, registry: AccountRegistry, vault: Vault, services: Services) -> None:
        self._registry, self._vault, self._services = registry, vault, services
        self._storing = threading.Lock()

    def add(self, call: Call, id: str, settings: AccountSettings) -> tuple[Account, list[str]]:
        """Returns the account, and what the owner should know about it."""
        kind, notes = broker_named(settings.broker), []
        self._require_free(id)
        prompts = kind.needs(settings)
        with self._trial(id, settings, {}) as venue:
            if not settings.read_only and (reason := kind.barred(venue)):
                settings = settings.but(read_only=True)
                notes.append(f"It is read-only: {reason}.")
        if settings.mode == "live" and not settings.read_only:
            call.confirm(f"Add {id} with LIVE money? Orders that you approve on it are real.")
        proof, keys = self._vault.prove(call), _ask(call, prompts)
        if kind.is_outside:
            held = self._try(call, id, settings, keys)
            worth = f"{rounded(held.equity, 2)} {held.currency}"
            notes.insert(0, f"{held.source} answers: equity {worth}, positions {len(held.positions)}.")
        with self._storing:
            self._require_free(id)
            if proof and keys:
                self._vault.seal(id, keys, proof, bound_to=settings.route)
            self._registry.configure(id, lambda _: settings, proof)
        account = self._registry.account(id)
        account.announce("account.added", call.caller.name, broker=settings.broker)
        if account.is_locked:
            notes.append("Its keys are sealed. To use them: alice unlock")
        return account, notes

    def change(self, call: Call, account: Account, changes: Mapping[str, object], *, new_keys: bool) -> None:
        settings, kind = account.settings.but(**changes), broker_named(account.settings.broker)
        if new_keys and not kind.is_outside:
            raise BadInput(f'the broker "{settings.broker}" has neither keys nor an address')
        prompts = kind.needs(settings) if new_keys else {}
        with self._trial(account.id, settings, {}) as venue:
            if not settings.read_only and (reason := kind.barred(venue)):
                raise Refused(
                    f"nothing was changed: {account.id} has to be read-only, since {reason}", code="read-only"
                )
        loosens = new_keys or not settings.read_only
        proof = self._vault.prove(call) if loosens else self._vault.prove_to_tighten(call)
        keys = _ask(call, prompts)
        with account.exclusive():
            if new_keys:
                account.disconnect()  # TWS takes one connection for each client id
                self._try(call, account.id, settings, keys)
            if proof and keys:
                self._vault.seal(account.id, keys, proof, bound_to=settings.route)
            self._registry.configure(account.id, lambda now: now and now.but(**changes), proof)
            if new_keys:
                account.disconnect()
        account.announce("account.changed", call.caller.name, read_only=settings.read_only, new_keys=new_keys)

    def _try(self, call: Call, id: str, settings: AccountSettings, keys: dict[str, str]) -> Holdings:
        call.channel.progress(f"contacting {settings.broker}")
        with self._trial(id, settings, keys) as venue, contextlib.closing(broker_named(settings.broker)(venue)) as it:
            try:
                return it.holdings()
            except AliceError as error:
                hint = f"check that they are for a {settings.mode} account" if error.code == "bad-keys" else error.hint
                raise type(error)(f"nothing was stored: {error.message}", hint, code=error.code) from None

    @contextlib.contextmanager
    def _trial(self, id: str, settings: AccountSettings, keys: dict[str, str]) -> Iterator[BrokerContext]:
        with tempfile.TemporaryDirectory() as name, contextlib.closing(Ledger(Path(name), Path(name))) as ledger:
            yield BrokerContext(id, lambda: settings, Path(name), Path(name), self._services, ledger, lambda: keys)

    def _require_free(self, id: str) -> None:
        if any(account.id == id for account in self._registry.accounts()):
            raise BadInput(f'there is an account "{id}" already', "choose another --id")


def _ask(call: Call, prompts: Mapping[str, str]) -> dict[str, str]:
    keys = {name: call.secret(name, prompt).strip() for name, prompt in prompts.items()}
    if odd := [name for name, key in keys.items() if not (key and key.isascii())]:
        message = f"nothing was stored: the {odd[0]} is blank, or has a character that no key has"
        raise BadInput(message, "copy it again; pasting can bring an invisible one along")
    return keys
