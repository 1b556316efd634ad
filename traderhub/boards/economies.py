"""Boards about economies."""

from traderhub.boards.parts import Parts
from traderhub.boards.views import Board, Chokepoint, Economy
from traderhub.countries import LARGE
from traderhub.hub import Hub, Query
from traderhub.sources.mapping.economy import DOLLAR, FUTURES
from traderhub.sources.route import Record
from traderhub.views import Document

_US = {"countries": ["USA"]}
_MEASURES = {  # each one's route, and its columns
    "inflation": ("inflation_percent", "inflation_period"),
    "3m rate": ("rate_3m_percent", "rate_3m_period"),
    "10y rate": ("rate_10y_percent", "rate_10y_period"),
    "leading": ("leading_index", "leading_period"),
}
_PAPERS = ("statement", "minutes", "projections", "press-conference", "beige-book")


def macro(hub: Hub, _: bool) -> Board:
    """The US policy rate, yields, inflation, jobs, oil and the dollar."""
    queries = {
        "policy rate": Query("policy rate"),
        "yields": Query("yields"),
        "inflation": Query("inflation", _US),
        "jobs": Query("unemployment", _US),
        "oil": Query("closes", {"symbol": FUTURES["wti"][0]}),
        "dollar": Query("closes", {"symbol": DOLLAR}),
    }
    names = {"inflation": {LARGE["USA"]: "CPI inflation"}, "jobs": {LARGE["USA"]: "unemployment"}}
    parts = Parts.fetch(hub, queries)
    rows = [row for name in queries for row in parts.readings(name, names.get(name))]
    parts.note("Inflation is on a year before." if "inflation" in parts.tables else None)
    return parts.board(
        "macro", rows=[row.but(unit="percent") if row.series == "CPI inflation" else row for row in rows]
    )


def global_macro(hub: Hub, _: bool) -> Board:
    """Inflation, rates and leading indicators of the ten largest economies."""
    parts = Parts.fetch(hub, {route: Query(route, {"countries": list(LARGE)}) for route in _MEASURES})
    countries: dict[str, Record] = {}
    for route, table in parts.tables.items():
        value, period = _MEASURES[route]
        for reading in table.fields["latest"]:
            row = countries.setdefault(reading["series"], {})
            row |= {value: reading["value"], period: reading["period"]}
            row |= {"trend": reading["trend"]} if route == "leading" else {}
    rows = []
    for country, row in countries.items():
        oldest = min(row[period] for _, period in _MEASURES.values() if period in row)
        rows.append(Economy(country=country, oldest=oldest, **row))
    parts.note("Inflation is on a year before. A leading index above 100 points to growth above trend.")
    parts.note("Each figure is its latest, and oldest is the period of a row's oldest. A gap is one the OECD lacks.")
    return parts.board("global-macro", rows=sorted(rows, key=lambda row: row.country))


def shipping(hub: Hub, _: bool) -> Board:
    """The main chokepoints against their usual traffic."""
    parts = Parts.fetch(hub, {"traffic": Query("traffic")})
    for table in parts.tables.values():
        parts.note(table.fields["note"])
    return parts.board("shipping", rows=[Chokepoint(**row) for row in parts.rows("traffic")])


def fed(hub: Hub, full: bool) -> Board:
    """The Fed's holdings, dealers' positions and the latest FOMC papers."""
    queries = {
        "balance sheet": Query("fed holdings"),
        "dealers' Treasuries": Query("dealers", {"category": "treasuries"}),
        "dealers' MBS": Query("dealers", {"category": "mbs"}),
        "papers": Query("fed documents"),
    }
    parts = Parts.fetch(hub, queries)
    held = {"total": "Fed, total", "bills": "Fed, bills", "notes and bonds": "Fed, coupons", "MBS": "Fed, MBS"}
    rows = parts.readings("balance sheet", held)
    rows += parts.readings("dealers' Treasuries", {"total": "dealers, UST"})
    rows += parts.readings("dealers' MBS", {"total": "dealers, MBS"})
    kinds = _PAPERS if full else _PAPERS[:2]
    papers = (next((row for row in parts.rows("papers") if row["kind"] == kind), None) for kind in kinds)
    parts.note("The Fed's figures are securities held, not total assets. Dealers' are net positions.")
    parts.note(None if full else "--full adds the other kinds of paper.")
    return parts.board("fed", rows=rows, documents=[Document(**row) for row in papers if row])
