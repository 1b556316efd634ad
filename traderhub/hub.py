"""Tables by the name of their route, through the shared worker and cache."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import urlsplit

from gateway.api import AliceError, Clock, Page, Service
from gateway.api.errors import NoData, NoKey
from gateway.api.results import main_list
from gateway.api.since import counted_back
from gateway.api.sourced import Sourced
from gateway.fetching.fetcher import Fetched, Fetcher, Request
from gateway.fetching.hosts import is_loopback
from gateway.fetching.providers import ProviderSettings
from gateway.storage.config import Config
from gateway.storage.secrets import Secrets
from traderhub.settings import HubSettings
from traderhub.sources import catalog
from traderhub.sources.route import Record
from traderhub.sources.routes import ROUTES

EDITION = 1  # raise it when a shape's output changes, so that tables kept in the old form are not read
SERVER_LOGIN = "openbb"
_FOLLOW = "traderhub.sources.worker.job:follow"

S = TypeVar("S", bound=Sourced)


class Query(NamedTuple):
    """`as_of` is for routes whose source dates its filings. `then` sees each new table, even one nobody waited for."""

    route: str
    params: Mapping[str, Any] = {}
    as_of: datetime | None = None
    then: Callable[[Record], object] | None = None


class Table(NamedTuple):
    """`fields` is shared with other callers, and must not be changed."""

    fields: Record
    source: str
    as_of: datetime | str
    stale_reason: str | None

    @property
    def rows(self) -> list[Record]:
        rows: list[Record] = self.fields["rows"]
        return rows

    def but(self, **fields: Any) -> Self:
        return self._replace(fields={**self.fields, **fields})

    def noting(self, note: str) -> Self:
        return self.but(note=f"{self.fields.get('note') or ''} {note}".strip())

    def part(self, name: str) -> Self:
        return self.but(**self.fields["parts"][name])

    def shown(self, result: type[S], page: Page | None = None, lacking: str = "that") -> S:
        """As a command's result, whose main table takes the rows."""
        if not self.rows:
            raise NoData(f"{self.source} has no data for {lacking}")
        stamp = {"source": self.source, "as_of": self.as_of, "stale_reason": self.stale_reason}
        rows = {str(main_list(result)): page.of(self.rows) if page else self.rows, "total": len(self.rows)}
        return result.model_validate({**self.fields, **stamp, "stale": self.stale_reason is not None, **rows})


class Hub(Service):
    def __init__(self, clock: Clock, config: Config, secrets: Secrets, fetcher: Fetcher) -> None:
        self._clock, self._config, self._secrets, self._fetcher = clock, config, secrets, fetcher

    @property
    def reaches_sec(self) -> bool:
        return bool(self._config.get(ProviderSettings).contact or self._config.get(HubSettings).server)

    def get(self, route: str, as_of: datetime | None = None, **params: Any) -> Table:
        return self.ask(Query(route, params, as_of))

    def ask(self, query: Query) -> Table:
        request = self._request(query)
        return _table(request, self._fetcher.get(request))

    def gather(self, queries: Sequence[Query], patience: float | None = None) -> list[Table | AliceError]:
        """Side by side, for routes that need no key."""
        requests = [self._request(query) for query in queries]
        outcomes = zip(requests, self._fetcher.gather(requests, patience=patience), strict=True)
        return [got if isinstance(got, AliceError) else _table(request, got) for request, got in outcomes]

    def _request(self, query: Query) -> Request:
        """Today's date is no part of its identity, or the last good copy would be lost at midnight."""
        route = ROUTES[query.route]
        # A server would ignore --as-of in silence, so those requests stay here.
        server = self._config.get(HubSettings).server if route.path and not query.as_of else None
        today = self._clock.now().date()
        end = query.params.get("end_date") or (query.as_of.date() if query.as_of else today)
        params = {name: counted_back(value, end) for name, value in query.params.items() if value is not None}
        arguments: Record = {"name": query.route, "params": params, "server": server, "edition": EDITION}
        private: Record = {"today": today}
        if query.as_of:
            arguments["known_by"] = min(known_by(query.as_of), today)
        if server:
            private["login"] = self._secrets.get(SERVER_LOGIN)
        elif route.needs_key:
            private["key"] = self._secrets.get(route.provider)
            if not private["key"]:
                raise NoKey(f"{route.provider} needs a key, and none is stored", catalog.store_key(route.provider))
        elif route.provider == "sec":
            private["contact"] = self._config.get(ProviderSettings).contact
            if not private["contact"]:
                raise NoKey("the SEC asks who is calling, and no contact is set", f"set it: {catalog.SET_CONTACT}")

        def digest(table: Record) -> Record:
            if query.then:
                query.then(table)
            return table

        is_local = is_loopback(urlsplit(server).hostname) if server else route.is_bundled
        return Request(route.provider, _FOLLOW, arguments, route.lifetime, private, digest, is_local=is_local)


def known_by(as_of: datetime) -> date:
    """The last day whose filings were all out. They carry a date and no time, so part of a day counts as none of it."""
    return as_of.date() if as_of.time() >= time(23, 59) else as_of.date() - timedelta(days=1)


def _table(request: Request, fetched: Fetched) -> Table:
    source = (
        f"{request.provider} via {request.arguments['server']}" if request.arguments["server"] else request.provider
    )
    return Table(fetched.value, source, fetched.value.get("as_of") or fetched.at, fetched.stale_reason)
