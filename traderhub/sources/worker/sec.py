"""The SEC's list of companies, through OpenBB."""

from traderhub.sources.worker import openbb


def directory(contact: str) -> list[list[str]]:
    """Symbol, name and kind, the largest first."""
    fetcher = "openbb_sec.models.equity_search:SecEquitySearchFetcher"
    rows = openbb.fetch(fetcher, {"query": "", "use_cache": False}, contact=contact)
    return [[row["symbol"], row["name"], "stock"] for row in rows]
