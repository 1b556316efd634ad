"""All the accounts, and finding things among them."""

import contextlib
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Generic, TypeVar

from alice_uta.accounts.account import Account
from alice_uta.brokers.catalog import broker_named
from alice_uta.core.commits import HASH_LENGTH, LogEntry
from alice_uta.core.orders import Order
from alice_uta.settings import Accounts, AccountSettings, Grants, Trading
from gateway.api import (
    AliceError,
    BadInput,
    Clock,
    Home,
    NotFound,
    Refused,
    Service,
    Services,
    Unavailable,
    did_you_mean,
)
from gateway.api.replay import REPLAY, Replay
from gateway.storage import files
from gateway.storage.config import Config
from gateway.storage.events import Events
from gateway.storage.vault import Proof

if TYPE_CHECKING:
    from concurrent.futures import Future

PATIENCE, PATIENCE_WHEN_DOWN = 5.0, 1.0  # seconds

T = TypeVar("T")


@dataclass(frozen=True)
class Survey(Generic[T]):
    """An answer from each account that gave one, and why each of the others did not."""

    answers: list[tuple[Account, T]]
    failures: list[str]


class AccountRegistry(Service):
    def __init__(self, services: Services, config: Config, events: Events, home: Home) -> None:
        self.config, self.events, self._services, self._home = config, events, services, home
        self._open: dict[str, Account] = {}
        self._lock = threading.Lock()

    def accounts(self, only: str | None = None) -> list[Account]:
        return [self.account(id) for id in ([only] if only else self._configured())]

    def in_use(self, only: str | None = None) -> list[Account]:
        """Every home has `paper`, which stays out of the way until it is named or something is staged on it."""
        found = self.accounts(only)
        return [one for one in found if one.id != "paper" or not one.ledger.is_blank] or found

    @property
    def clock(self) -> Clock:
        return self._services.get(Clock)

    def today(self) -> date:
        """In real time. A caller that lives in a replay has that one's."""
        replay = REPLAY.get()
        return replay.now.date() if replay else self.clock.now().astimezone(self.config.get(Trading).timezone).date()

    def account(self, id: str) -> Account:
        if (id := id.strip().lower()) not in (visible := self._configured()):
            raise NotFound(f'no account "{id[:60]}"{did_you_mean(id, visible)}', "see: alice-uta account list")
        return self._opened(id)

    def replay(self, id: str) -> Replay:
        account = self.account(id)
        if not account.time.is_replay:
            hint = "make one: alice-uta account add --id replay --broker sim --start 2020-01-02"
            raise Refused(f"{account.id} is no replay", hint, code="no-replay")
        return Replay(account.id, account.now(), account.venue.folder / "bars")

    def _opened(self, id: str) -> Account:
        with self._lock:
            if id not in self._open:
                self._open[id] = Account(id, lambda: self._settings(id), self._services, self._has_hash)
            account = self._open[id]
        account.follow_zone()
        return account

    def sole_account(self, id: str | None) -> Account:
        """The one that is named, which may go unsaid where there is only one in use."""
        found = self.in_use(id)
        if len(found) != 1:
            raise BadInput("--account is required", f"the accounts are: {', '.join(self._configured()) or 'none'}")
        return found[0]

    def split(self, alice_id: str) -> tuple[Account, str]:
        """The account, and the symbol as it was typed."""
        account, _, symbol = alice_id.partition(":")
        if not account.strip() or not symbol.strip():
            example = f"{next(iter(self._configured()), 'sim')}:{account or 'AAPL'}"
            raise BadInput(f'"{alice_id[:60]}" is not ACCOUNT:SYMBOL', f"write it like {example}")
        return self.account(account), symbol.strip()

    def survey(
        self, only: str | None, ask: Callable[[Account], T], *, patient: bool = False, unused_too: bool = False
    ) -> Survey[T]:
        return ask_all(self.accounts(only) if unused_too else self.in_use(only), ask, patient=patient)

    def commit(self, hash: str) -> tuple[Account, LogEntry]:
        """By its 8 characters, or by more of its digest."""
        hash = hash.strip().lower()
        if not re.fullmatch(r"[0-9a-f]{8,64}", hash):
            raise BadInput(f'"{hash[:70]}" is not a hash, which has 8 hex characters', "see: alice-uta git log")
        survey = self.survey(None, lambda account: account.ledger.entry(hash[:HASH_LENGTH]))
        found = [(account, entry) for account, entry in survey.answers if entry and entry.digest.startswith(hash)]
        return self._one(found, f"commit {hash}", survey.failures, "see: alice-uta git log")

    def order(self, order_id: str, only: str | None) -> tuple[Account, Order]:
        survey = self.survey(only, lambda account: account.ledger.order(order_id.strip()))
        found = [(account, order) for account, order in survey.answers if order]
        return self._one(found, f'order "{order_id[:80]}"', survey.failures, "see: alice-uta order list")

    def configure(
        self, id: str, change: Callable[[AccountSettings | None], AccountSettings | None], proof: Proof | None
    ) -> None:
        """Add, change or, by returning None, drop an account's settings."""

        def changed(section: Accounts) -> Accounts:
            accounts = {**section.accounts, id: change(section.accounts.get(id))}
            return section.but(accounts={name: settings for name, settings in accounts.items() if settings})

        self.config.update(Accounts, changed, proof)

    def drop_grants(self, account: Account, proof: Proof | None) -> None:
        def others(section: Grants) -> Grants:
            return section.but(grants=tuple(each for each in section.grants if each.account != account.id))

        self.config.update(Grants, others, proof)

    def archive(self, account: Account, proof: Proof | None) -> str:
        """Remove an account and keep its files. Returns where they are."""
        archived = self._home / f"archive/trading/{account.id}-{account.clock.now():%Y%m%dT%H%M%S%f}"
        with account.exclusive():
            self.configure(account.id, lambda _: None, proof)
            with self._lock:
                self._open.pop(account.id).close()
            files.make_folder(account.folder)
            files.make_folder(archived.parent)
            account.folder.rename(archived)
            shutil.rmtree(account.cache, ignore_errors=True)
        return str(archived)

    def close(self) -> None:
        for account in self._open.values():
            account.close()

    def _configured(self) -> dict[str, AccountSettings]:
        """Those that the caller can see: one that lives in a replay sees that alone."""
        accounts, replay = self.config.get(Accounts).accounts, REPLAY.get()
        return {id: each for id, each in accounts.items() if id == replay.account} if replay else accounts

    def _settings(self, id: str) -> AccountSettings:
        configured = self.config.get(Accounts).accounts
        if id not in configured:
            raise NotFound(f'no account "{id[:60]}"', "see: alice-uta account list")
        return configured[id]

    def _has_hash(self, hash: str) -> bool:
        for account in map(self._opened, self.config.get(Accounts).accounts):
            with contextlib.suppress(AliceError):
                if account.ledger.entry(hash):
                    return True
        return False

    @staticmethod
    def _one(found: list[tuple[Account, T]], what: str, failures: Iterable[str], hint: str) -> tuple[Account, T]:
        if len(found) > 1:
            raise BadInput(f"{what} is in {' and '.join(account.id for account, _ in found)}", "add --account")
        if not found:
            raise NotFound("; ".join([f"no {what}", *(f"could not look in {failure}" for failure in failures)]), hint)
        return found[0]


def ask_all(accounts: Sequence[Account], ask: Callable[[Account], T], *, patient: bool = False) -> Survey[T]:
    """Ask the accounts side by side. One's trouble hides no other, and is an error only where none answered.

    Unless `patient`, an outside account that keeps the others waiting is left out, and its work runs on unheard.
    """
    started = time.monotonic()
    aside = {one: _begin(ask, one) for one in accounts if len(accounts) > 1 and one.time.is_real}
    answers, errors = [], []
    for account in accounts:
        try:
            if account in aside and not patient:
                _wait(account, aside[account], started)
            answers.append((account, aside[account].result() if account in aside else ask(account)))
        except AliceError as error:
            errors.append((account, error))
    if errors and not answers:
        raise errors[0][1]
    return Survey(answers, [f"{account.id}: {error.message}" for account, error in errors])


def _begin(ask: Callable[[Account], T], account: Account) -> "Future[T]":
    from concurrent.futures import Future

    def work() -> None:
        try:
            future.set_result(ask(account))
        except BaseException as error:
            future.set_exception(error)

    future: Future[T] = Future()
    threading.Thread(target=work, name=f"ask {account.id}", daemon=True).start()
    return future


def _wait(account: Account, future: "Future[T]", started: float) -> None:
    patience = PATIENCE_WHEN_DOWN if account.is_down else PATIENCE
    try:
        future.exception(max(started + patience - time.monotonic(), 0))
    except TimeoutError:
        if broker_named(account.settings.broker).is_outside:
            raise Unavailable(f"no answer in {patience:g} s", f"ask it alone, with --account {account.id}") from None
