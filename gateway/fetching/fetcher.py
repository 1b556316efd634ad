"""Outside data: fetched in the worker, once however many ask, kept for a lifetime, and served stale with the reason."""

import hashlib
import json
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from gateway.api.errors import AliceError, BadInput, NotFound, Unavailable, not_asked
from gateway.api.services import Clock, Home, Service
from gateway.fetching.providers import Providers
from gateway.fetching.response_cache import ResponseCache
from gateway.fetching.workers import DEADLINE_SECONDS, Worker

PATIENCE_SECONDS = 8
AT_ONCE = 6  # for each provider


@dataclass(frozen=True)
class Request:
    """`function` is "module:function", and runs in the provider's lane of the worker.

    `private` holds further arguments, such as a key, that are no part of the request's identity and are never stored.
    `digest` runs in the gateway on each new answer, even one that nobody waited for, and what it returns is what is
    kept. With no `lifetime` nothing is kept. One that `is_local` stays on this machine, and so is made offline too.
    """

    provider: str
    function: str
    arguments: Mapping[str, Any]
    lifetime: timedelta | None
    private: Mapping[str, Any] = field(default_factory=dict, repr=False)
    digest: Callable[[Any], Any] | None = None
    deadline: float = DEADLINE_SECONDS
    is_local: bool = False

    @cached_property
    def key(self) -> str:
        identity = json.dumps([self.provider, self.function, self.arguments], sort_keys=True, default=str)
        return hashlib.sha256(identity.encode()).hexdigest()[:32]


def openbb(
    provider: str,
    fetcher: str,
    params: Mapping[str, Any],
    lifetime: timedelta | None,
    *,
    credentials: Mapping[str, str] | None = None,
    contact: str | None = None,
    digest: Callable[[Any], Any] | None = None,
) -> Request:
    """The rows of an OpenBB fetcher, such as "openbb_cboe.models.equity_quote:CboeEquityQuoteFetcher"."""
    arguments, private = {"fetcher": fetcher, "params": params}, {"credentials": credentials, "contact": contact}
    return Request(provider, "traderhub.sources.worker.openbb:fetch", arguments, lifetime, private, digest)


class Fetched(NamedTuple):
    """`value` is shared with other callers, and must not be changed."""

    value: Any
    at: datetime
    stale_reason: str | None = None

    @property
    def stale(self) -> bool:
        return self.stale_reason is not None


class Fetcher(Service):
    patience: float = PATIENCE_SECONDS

    def __init__(self, home: Home, clock: Clock, worker: Worker, providers: Providers) -> None:
        self._clock, self._worker, self._providers = clock, worker, providers
        self._answers = ResponseCache(home / "cache/answers")
        self._under_way: dict[str, Future[Fetched]] = {}
        self._turns: dict[str, threading.Semaphore] = {}
        self._lock = threading.Lock()

    def get(self, request: Request, *, patience: float | None = None) -> Fetched:
        (outcome,) = self.gather([request], patience=patience)
        if isinstance(outcome, AliceError):
            raise outcome
        return outcome

    def gather(self, requests: Iterable[Request], *, patience: float | None = None) -> list[Fetched | AliceError]:
        """Side by side. A fetch that outlasts the caller's patience carries on into the cache."""
        started = [(request, self._fresh(request) or self._start(request)) for request in requests]
        until = time.monotonic() + (self.patience if patience is None else patience)
        return [got if isinstance(got, Fetched) else self._await(request, got, until) for request, got in started]

    def kept(self, request: Request) -> Fetched | None:
        """The last good answer, of any age. Nothing is fetched."""
        answer = self._answers.get(request.key) if request.lifetime else None
        return Fetched(answer.value, answer.at) if answer else None

    def _fresh(self, request: Request) -> Fetched | None:
        kept = self.kept(request)
        return kept if kept and request.lifetime and abs(self._clock.now() - kept.at) < request.lifetime else None

    def _start(self, request: Request) -> Fetched | Future[Fetched]:
        with self._lock:
            if request.key not in self._under_way:
                if just_arrived := self._fresh(request):
                    return just_arrived
                self._under_way[request.key] = Future()
                self._turns.setdefault(request.provider, threading.Semaphore(AT_ONCE))
                threading.Thread(target=self._finish, args=(request,), name=request.provider, daemon=True).start()
            return self._under_way[request.key]

    def _finish(self, request: Request) -> None:
        outcome: Fetched | Exception
        try:
            with self._turns[request.provider]:
                outcome = self._fetch(request)
        except Exception as error:
            outcome = error
        with self._lock:
            future = self._under_way.pop(request.key)
        if isinstance(outcome, Exception):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)

    def _fetch(self, request: Request) -> Fetched:
        provider, asked = request.provider, self._clock.now()
        if self._worker.is_offline and not request.is_local:
            raise not_asked(provider)
        self._providers.spend(provider)
        try:
            value = self._worker.run(
                provider, request.function, {**request.arguments, **request.private}, request.deadline
            )
        except (NotFound, BadInput):
            self._providers.succeeded(provider)
            raise
        except AliceError as error:
            self._providers.failed(provider, error)
            raise
        self._providers.succeeded(provider)
        value = request.digest(value) if request.digest else value
        if request.lifetime:
            self._answers.put(request.key, value, asked)
        return Fetched(value, asked)

    def _await(self, request: Request, future: Future[Fetched], until: float) -> Fetched | AliceError:
        failure: AliceError
        try:
            return future.result(max(0, until - time.monotonic()))
        except TimeoutError:
            message = f"{request.provider} is slow to answer; the fetch carries on into the cache"
            failure = Unavailable(message, "run the command again in a moment", code="still-fetching")
        except AliceError as error:
            failure = error
        kept = self.kept(request) if isinstance(failure, Unavailable) else None
        return kept._replace(stale_reason=failure.message) if kept else failure
