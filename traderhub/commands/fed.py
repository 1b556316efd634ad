from typing import Annotated, Literal

from gateway.api import READ, Group, Page, about
from traderhub.arguments import Since, Until
from traderhub.hub import Hub
from traderhub.views import Document, Found, Series

fed = Group("The Federal Reserve: its papers, its holdings and its dealers.")

Kind = Literal["statement", "minutes", "projections", "press-conference", "beige-book", "transcript"]
Asset = Literal["treasuries", "mbs", "corporate", "municipal", "abs"]


class Documents(Found):
    documents: list[Document]


@fed.command(effect=READ, example="--kind minutes")
def documents(
    hub: Hub,
    page: Page,
    kind: Annotated[Kind | None, about("Only papers of this kind.")] = None,
    year: Annotated[int | None, about("Only this year's.", ge=1959, le=2100)] = None,
) -> Documents:
    """List the FOMC's papers, newest first, with the address of each."""
    table = hub.get("fed documents", year=year)
    if kind:
        table = table.but(rows=[row for row in table.rows if row["kind"] == kind])
    return table.shown(Documents, page, f"papers of the kind {kind}")


@fed.command(effect=READ, example="--since 2020-01-01")
def balance_sheet(hub: Hub, page: Page, since: Since = None, until: Until = None) -> Series:
    """Read the securities that the Fed holds, by week."""
    return hub.get("fed holdings", start_date=since, end_date=until).shown(Series, page)


@fed.command(effect=READ, example="--asset mbs")
def dealers(
    hub: Hub,
    page: Page,
    asset: Annotated[Asset, about("Which securities.")] = "treasuries",
    since: Since = None,
    until: Until = None,
) -> Series:
    """Read primary dealers' net positions, by week."""
    return hub.get("dealers", category=asset, start_date=since, end_date=until).shown(Series, page)
