"""One way to call an OpenBB fetcher. Importing it by path skips OpenBB's registry, which takes seconds to load."""

import asyncio
import time
from functools import cache
from typing import Any

from gateway.api.errors import NoData
from gateway.worker.failures import for_status
from gateway.worker.jobs import resolve

_trouble = (0.0, 0)  # when this lane's provider last answered 429 or 5xx, and with which


def fetch(
    fetcher: str, params: dict[str, Any], credentials: dict[str, str] | None = None, contact: str | None = None
) -> list[dict[str, Any]]:
    """The rows of "openbb_cboe.models.equity_quote:CboeEquityQuoteFetcher" or the like, and never none."""
    return annotated(fetcher, params, credentials, contact)[0]


def annotated(
    fetcher: str, params: dict[str, Any], credentials: dict[str, str] | None = None, contact: str | None = None
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The rows, and what the fetcher says about them, such as their units."""
    provider = fetcher.partition(".")[0].removeprefix("openbb_")
    kind, started = resolve(fetcher), time.monotonic()
    _watch_statuses()
    if contact and provider == "sec":
        introduce(contact)
    try:
        answer = asyncio.run(kind.fetch_data(params, credentials or {}))
        answer, metadata = getattr(answer, "result", answer), getattr(answer, "metadata", None)
        if not answer:
            raise NoData(f"{provider} has no data for that")
    except Exception:
        if _trouble[0] >= started:  # many fetchers read an error page as an empty answer
            raise for_status(provider, _trouble[1]) from None
        raise
    rows: list[dict[str, Any]] = []
    for row in answer if isinstance(answer, list) else [answer]:
        dumped = row if isinstance(row, dict) else row.model_dump()
        rows += dumped if isinstance(dumped, list) else [dumped]
    return rows, metadata or {}


def introduce(contact: str) -> None:
    """The SEC asks who is calling, and the provider would give a made-up name."""
    for headers in ("definitions:HEADERS", "definitions:SEC_HEADERS", "form4:SEC_HEADERS"):
        resolve(f"openbb_sec.utils.{headers}")["User-Agent"] = contact


@cache
def _watch_statuses() -> None:
    response, adapter = resolve("aiohttp:ClientResponse"), resolve("requests.adapters:HTTPAdapter")
    start, build = response.start, adapter.build_response

    def note(status: int) -> None:
        global _trouble
        if status == 429 or status >= 500:
            _trouble = (time.monotonic(), status)

    async def started(self: Any, connection: Any) -> Any:
        answer = await start(self, connection)
        note(self.status)
        return answer

    def built(self: Any, request: Any, raw: Any) -> Any:
        note(raw.status)
        return build(self, request, raw)

    response.start, adapter.build_response = started, built
