"""How much each data provider is asked in a day, and how it has been answering."""

import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Annotated

from gateway.api import form
from gateway.api.errors import AliceError, Damaged, RateLimited
from gateway.api.services import Clock, Home, Service
from gateway.api.values import Moment, Value, about
from gateway.storage import files
from gateway.storage.config import Config, Section
from gateway.storage.config_checks import Among, Within

COOL_OFF = timedelta(minutes=1)
ALLOWED_A_DAY = {"bls": 500}  # by the provider itself


@dataclass(frozen=True)
class ProviderNames(Service):
    """Of every provider that a domain may ask. `gateway/app.py` gathers them."""

    all: Callable[[], Collection[str]]


class ProviderSettings(Section):
    name = "providers"

    daily_calls: Annotated[int, Within(0, 10**7), about("The most fetches from one provider in a UTC day.", ge=0)] = (
        5000
    )
    budgets: Annotated[
        dict[str, int],
        Within(0, 10**7),
        Among("provider", lambda services: services.get(ProviderNames).all()),
        about("The same, for providers by name."),
    ] = {}
    contact: Annotated[
        str | None,
        about(
            "Your name and email address, which the SEC asks callers for.",
            pattern=form(r"^[ -~]{1,100}@[ -~]{3,100}$", "a name and an email address, in ASCII"),
        ),
    ] = None


class Health(Value):
    day: date | None = None
    calls: int = 0
    last_success: Moment | None = None
    last_failure: Moment | None = None
    problem: str | None = None  # until the next success
    rests_until: datetime | None = None


class _Stored(Value):
    version: int = 1
    providers: dict[str, Health] = {}


class Providers(Service):
    def __init__(self, home: Home, clock: Clock, config: Config) -> None:
        self._path, self._clock, self._config = home / "cache/providers.json", clock, config
        self._lock = threading.Lock()
        try:
            self._known = dict((files.load(self._path, _Stored) or _Stored()).providers)
        except Damaged:
            self._known = {}

    def health(self, provider: str) -> Health:
        """`calls` are today's."""
        health, today = self._known.get(provider, Health()), self._clock.now().date()
        return health if health.day == today else health.but(day=today, calls=0)

    def asked(self) -> list[str]:
        return sorted(self._known)

    def budget(self, provider: str) -> int:
        settings = self._config.get(ProviderSettings)
        usual = min(settings.daily_calls, ALLOWED_A_DAY.get(provider, settings.daily_calls))
        return settings.budgets.get(provider, usual)

    def spend(self, provider: str) -> None:
        """Count one call, or refuse it."""
        budget = self.budget(provider)
        with self._lock:
            health = self.health(provider)
            if health.rests_until and health.rests_until > self._clock.now():
                raise RateLimited(f"{provider} is limiting the rate of requests", "try again in a minute")
            if health.calls >= budget:
                hint = f"wait for midnight UTC, or raise providers.budgets.{provider} with: alice config set"
                raise RateLimited(f"today's budget of {budget} calls to {provider} is spent", hint, code="budget-spent")
            self._known[provider] = health.but(calls=health.calls + 1)

    def succeeded(self, provider: str) -> None:
        self._change(provider, lambda health: health.but(last_success=self._clock.now(), problem=None))

    def failed(self, provider: str, error: AliceError) -> None:
        now = self._clock.now()
        rest = now + COOL_OFF if isinstance(error, RateLimited) else None
        self._change(provider, lambda health: health.but(last_failure=now, problem=error.message, rests_until=rest))

    def _change(self, provider: str, change: Callable[[Health], Health]) -> None:
        with self._lock:
            self._known[provider] = change(self.health(provider))
            files.save(self._path, _Stored(providers=self._known))
