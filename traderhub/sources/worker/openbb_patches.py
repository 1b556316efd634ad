"""Changes to OpenBB's providers, where no parameter gives what we need. The tests run each through its fetcher."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache
from typing import Any

from gateway.worker.jobs import resolve

_known_by = ContextVar[str | None]("known_by", default=None)


@contextlib.contextmanager
def applied(provider: str, known_by: str | None) -> Iterator[None]:
    _mend(provider)
    token = _known_by.set(known_by)
    try:
        yield
    finally:
        _known_by.reset(token)


def _without_later_facts(original: Any) -> Any:
    """Statements as they stood on a day: each of the SEC's facts has its filing date, which the provider drops."""

    def resolve_facts(company: dict[str, Any], **options: Any) -> Any:
        if day := _known_by.get():
            for concept in (concept for taxonomy in company["facts"].values() for concept in taxonomy.values()):
                units = concept["units"].items()
                concept["units"] = {unit: [fact for fact in facts if fact["filed"] <= day] for unit, facts in units}
        return original(company, **options)

    return resolve_facts


def _raising_refusals(original: Any) -> Any:
    """The provider reads a refused key and an unknown series as an empty answer."""

    def check(payload: Any) -> None:
        original(payload)
        if isinstance(payload, dict) and "error_code" in payload:
            raise ValueError(payload.get("error_message"))

    return check


def _described_as_of(original: Any) -> Any:
    """A series is rebased and rescaled over the years, so an old vintage needs the unit that it had then."""

    def build_url(path: str, key: str, **params: Any) -> Any:
        if path == "series" and (day := _known_by.get()):
            params |= {"realtime_start": day, "realtime_end": day}
        return original(path, key, **params)

    return build_url


def _never_empty(original: Any) -> Any:
    """The provider reads an error page as no new papers, and passes off the list that it ships with as the latest."""

    def papers(url: str | None = None) -> Any:
        found = _uncached(original)(url)
        if not url and all(paper["doc_type"] == "beige_book" for paper in found):  # those have a page of their own
            raise ValueError("its page of FOMC papers lists none")
        return found

    return papers


def _uncached(original: Any) -> Any:
    """Alice's cache knows each answer's age and is capped. These hide the first and lack the second."""
    return getattr(original, "__wrapped__", original)


def _live(original: Any) -> Any:
    """Turn off the cache of a function whose last default is `use_cache=True`."""
    original.__defaults__ = (*original.__defaults__[:-1], False)
    return original


_MENDS: dict[str, dict[str, Callable[[Any], Any]]] = {
    "sec": {"company_facts:resolve_company_facts": _without_later_facts},
    "fred": {"rate_limiter:_check_payload_rate_limit": _raising_refusals, "api:build_url": _described_as_of},
    "nasdaq": {"helpers:get_nasdaq_data": _live},
    "deribit": {"client:request": _live},
    "federal_reserve": {
        "fomc_documents:get_current_fomc_documents": _never_empty,
        "fomc_documents:get_fomc_documents_by_year": _uncached,
    },
    "imf": {
        "port_watch_helpers:get_daily_chokepoint_data": _uncached,
        "port_watch_helpers:get_daily_port_activity_data": _uncached,
    },
}


@cache
def _mend(provider: str) -> None:
    for place, change in _MENDS.get(provider, {}).items():
        path, name = place.split(":")
        module = resolve(f"openbb_{provider}.utils.{path}")
        setattr(module, name, change(getattr(module, name)))
