from typing import Annotated, Literal

from alice_cli.commands.market import market
from gateway.api import PRESENT, READ, Listing, NotFound, Page, Row, Text, about
from gateway.api.sourced import AsOf, Sourced
from traderhub.market.catalog import Catalog, Strength
from traderhub.market.sources import all_failed

Kind = Literal["stock", "etf", "fund", "index", "crypto", "currency", "commodity"]


class Candidate(Row):
    symbol: str
    name: str | None
    kind: str
    match: Strength
    source: str


class Matches(Sourced, Listing):
    symbol: Annotated[str | None, about("Set only where exactly one symbol is called that.")]
    results: list[Candidate]


@market.command(effect=READ, example='--query "berkshire b"', time=PRESENT)
def search(
    catalog: Catalog,
    page: Page,
    query: Annotated[Text, about("A symbol, a name or a nickname.", max_length=100)],
    kind: Annotated[Kind | None, about("Only this kind.")] = None,
    as_of: AsOf = None,
) -> Matches:
    """Find a stock, fund, index, coin, currency or commodity. A weak match gives candidates, and picks none."""
    found = catalog.search(query, kind)
    if not found.candidates:
        hint = "try another spelling, or the symbol with its exchange's suffix, such as 0700.HK"
        raise (
            all_failed(f'match for "{query}"', found.failures)
            if found.failures
            else NotFound(f'nothing is called "{query}"', hint)
        )
    notes = [
        None if found.certain else "No one symbol is called exactly that: choose from these.",
        "These are today's listings, not those of --as-of." if as_of else None,
    ]
    return Matches(
        source=", ".join(dict.fromkeys(entry.source for entry, _ in found.candidates)),
        as_of=found.as_of,
        stale=bool(found.failures),
        stale_reason="; ".join(failure.message for failure in found.failures) or None,
        symbol=found.certain,
        results=[
            Candidate(symbol=entry.symbol, name=entry.name or None, kind=entry.kind, match=match, source=entry.source)
            for entry, match in page.of(found.candidates)
        ],
        total=len(found.candidates),
        note=" ".join(filter(None, notes)) or None,
    )
