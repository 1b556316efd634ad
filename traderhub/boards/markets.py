"""Boards about markets."""

from decimal import Decimal

from gateway.api.errors import NoData
from gateway.api.values import rounded
from traderhub.boards.parts import Parts
from traderhub.boards.rotation import BENCHMARK, SECTORS
from traderhub.boards.views import Board, Dividend, Earnings, Multiples, Offering
from traderhub.hub import Hub, Query
from traderhub.sources.mapping.companies import SCREENS
from traderhub.views import Future, Share

SHORTEST_DAYS = 7  # nearer than this, annualising a basis mostly magnifies noise


def movers(hub: Hub, full: bool) -> Board:
    """The day's gainers, losers and most traded US shares."""
    parts = Parts.fetch(
        hub, {name: Query("screen", {"name": SCREENS[name]}) for name in ("gainers", "losers", "active")}
    )
    rows = [
        Share(list=name, **row) for name, table in parts.tables.items() for row in table.rows[: None if full else 6]
    ]
    if any(table.fields["market"] == "closed" for table in parts.tables.values()):
        parts.note("The market is closed, so these are the last session's.")
    parts.note("The top of each list, of companies worth over 2 billion USD; see also: traderhub equity discover")
    return parts.board("movers", rows=rows)


def calendar(hub: Hub, full: bool) -> Board:
    """Earnings, dividends and IPOs in the US over the next seven days."""
    routes = {"earnings": "earnings calendar", "dividends": "dividend calendar", "IPOs": "ipo calendar"}
    parts = Parts.fetch(hub, {name: Query(route) for name, route in routes.items()})
    parts.note(None if full else "Earnings are those of the largest companies.")
    for name, table in parts.tables.items():
        parts.note(None if table.rows else f"Nasdaq lists no {name} for these days.")
    earnings = [Earnings(**row) for row in parts.rows("earnings", None if full else 8)]
    return parts.board(
        "calendar",
        rows=sorted(earnings, key=lambda row: row.date),
        dividends=[Dividend(**row) for row in parts.rows("dividends", None if full else 3)],
        ipos=[Offering(**row) for row in parts.rows("IPOs", None if full else 3)],
    )


def valuation(hub: Hub, _: bool) -> Board:
    """Multiples of the S&P 500 and its sectors."""
    funds = {BENCHMARK: "S&P 500", **SECTORS}
    parts = Parts.fetch(hub, {symbol: Query("fund", {"symbol": symbol}) for symbol in funds})
    found = {symbol: table.part("multiples").rows for symbol, table in parts.tables.items()}
    market = Decimal(found[BENCHMARK][0]["price_to_earnings"]) if found.get(BENCHMARK) else None
    rows = []
    for symbol, multiples in found.items():
        if not multiples:
            parts.fail(symbol, NoData(f"yahoo has no multiples for {symbol}"))
            continue
        premium = rounded(Decimal(multiples[0]["price_to_earnings"]) / market * 100 - 100, 1) if market else None
        rows.append(Multiples(symbol=symbol, sector=funds[symbol], premium_percent=premium, **multiples[0]))
    parts.note("Multiples of each fund's holdings, which Yahoo does not date. The premium is of P/E over SPY's.")
    return parts.board(
        "valuation", rows=sorted(rows, key=lambda row: (row.symbol != BENCHMARK, -row.price_to_earnings))
    )


def term_structure(hub: Hub, full: bool) -> Board:
    """The basis of BTC and ETH futures, annualised."""
    parts = Parts.fetch(hub, {coin: Query("crypto futures", {"currency": coin}) for coin in ("BTC", "ETH")})
    rows = [Future(**row) for table in parts.tables.values() for row in table.rows]
    for coin, table in parts.tables.items():
        parts.note(f"{coin}'s index is {table.rows[0]['index_usd']} USD.")
    parts.note("Annualised is the basis × 365 / days.")
    if not full:
        rows = [row for row in rows if row.days is None or row.days >= SHORTEST_DAYS]
        parts.note(f"Futures in their last {SHORTEST_DAYS} days are left out; --full has them.")
    return parts.board("term-structure", rows=rows)
