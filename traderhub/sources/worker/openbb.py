"""One way to call an OpenBB fetcher. Importing it by path skips OpenBB's registry, which takes seconds to load."""

import asyncio
from typing import Any

from gateway.api.errors import NoData
from gateway.worker.jobs import resolve
from gateway.worker.statuses import statuses_heeded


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
    kind = resolve(fetcher)
    if contact and provider == "sec":
        introduce(contact)
    with statuses_heeded(provider, whole=True):
        answer = asyncio.run(kind.fetch_data(params, credentials or {}))
        answer, metadata = getattr(answer, "result", answer), getattr(answer, "metadata", None)
        if not answer:
            raise NoData(f"{provider} has no data for that")
    rows: list[dict[str, Any]] = []
    for row in answer if isinstance(answer, list) else [answer]:
        dumped = row if isinstance(row, dict) else row.model_dump()
        rows += dumped if isinstance(dumped, list) else [dumped]
    return rows, metadata or {}


def introduce(contact: str) -> None:
    """The SEC asks who is calling, and the provider would give a made-up name."""
    for headers in ("definitions:HEADERS", "definitions:SEC_HEADERS", "form4:SEC_HEADERS"):
        resolve(f"openbb_sec.utils.{headers}")["User-Agent"] = contact
