"""Reading what `bookkeeping` keeps."""

import math
from collections.abc import Iterator
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import NamedTuple

from alice_uta.core.holdings import Fill
from alice_uta.core.prices import ONE
from alice_uta.ledger.ledger import Ledger
from alice_uta.ledger.lots import Closed, Lot
from alice_uta.ledger.periods import Span
from traderhub.market.money import Amount


class Trade(NamedTuple):
    """`realized` is None for a fill that closed nothing, or whose gain is not known in the account's currency."""

    fill: Fill
    opened: Decimal
    realized: Decimal | None


class Rejection(NamedTuple):
    """One order of a rejected commit. `qty` is restated for splits, and `cost` is 0 if it had no price then."""

    hash: str
    day: date
    author: str
    symbol: str
    qty: Decimal
    cost: Decimal


_TRADES = "SELECT activities.body, opened, realized FROM trades JOIN activities USING (number)"
_REJECTIONS = """
    SELECT hash, day, author, symbol, qty, cost, (SELECT group_concat(ratio) FROM splits
        WHERE splits.symbol = rejections.symbol AND (splits.at, last_entry) >= (rejections.at, entry))
    FROM rejections WHERE day >= ? AND day < ? AND (?3 IS NULL OR author = ?3 COLLATE NOCASE)
"""


def open_lots(ledger: Ledger, symbol: str, count: int | None, offset: int) -> tuple[list[Lot], int]:
    """Oldest first, and how many there are."""
    with ledger.reading():
        sql = "SELECT body FROM lots WHERE symbol = ? ORDER BY number LIMIT ? OFFSET ?"
        total = ledger.execute("SELECT count(*) FROM lots WHERE symbol = ?", symbol)[0][0]
        return ledger.select(Lot, sql, symbol, count or -1, offset), total


def trades(ledger: Ledger, span: Span, symbol: str | None, count: int | None) -> tuple[list[Trade], int]:
    """The newest, and how many there are. `closed_lots` works the same way."""
    rows, total = _newest(ledger, "trades", _TRADES, span, symbol, count)
    return [_trade(*row) for row in rows], total


def closed_lots(
    ledger: Ledger, span: Span, symbol: str | None, count: int | None
) -> tuple[list[tuple[Fill, Closed]], int]:
    query = "SELECT activities.body, closed.body FROM closed JOIN activities ON activities.number = trade"
    rows, total = _newest(ledger, "closed", query, span, symbol, count)
    return [(Fill.model_validate_json(fill), Closed.model_validate_json(lot)) for fill, lot in rows], total


def trades_of(ledger: Ledger, hash: str) -> list[Trade]:
    return [_trade(*row) for row in ledger.execute(f"{_TRADES} WHERE hash = ? ORDER BY number", hash)]


def trades_after(ledger: Ledger, number: int | None, otherwise: datetime, count: int) -> tuple[list[Trade], int, int]:
    """The newest recorded after a number or, with none, a time; how many there are; and the number for next time."""
    with ledger.reading():
        last = ledger.execute("SELECT max(number) FROM trades")[0][0] or 0
        is_ours = number is not None and number <= last  # it may be that of an earlier account of the same name
        column, after = ("number", number) if is_ours else ("at", otherwise.timestamp())
        where = f"WHERE trades.{column} > ?"
        rows = ledger.execute(f"{_TRADES} {where} ORDER BY trades.{column} DESC LIMIT ?", after, count)
        ((total,),) = ledger.execute(f"SELECT count(*) FROM trades {where}", after)
    return [_trade(*row) for row in rows], total, last


def transfers(ledger: Ledger) -> list[tuple[datetime, Amount]]:
    rows = ledger.execute("SELECT at, amount, currency FROM transfers ORDER BY at")
    return [(datetime.fromtimestamp(at, UTC), Amount(Decimal(amount), currency)) for at, amount, currency in rows]


def splits(ledger: Ledger, symbol: str) -> list[tuple[datetime, Decimal]]:
    rows = ledger.execute("SELECT at, ratio FROM splits WHERE symbol = ?", symbol)
    return [(datetime.fromtimestamp(at, UTC), Decimal(ratio)) for at, ratio in rows]


def split_since(ledger: Ledger, fill: Fill) -> Decimal:
    """How many shares one has become."""
    later = "(at, activity) > (SELECT at, number FROM activities WHERE id = ?)"
    rows = ledger.execute(f"SELECT ratio FROM splits WHERE symbol = ? AND {later}", fill.symbol, fill.id)
    return math.prod((Decimal(ratio) for (ratio,) in rows), start=ONE)


def rejections(ledger: Ledger, span: Span, author: str | None) -> Iterator[Rejection]:
    for hash, day, by, symbol, qty, cost, ratios in ledger.execute(_REJECTIONS, *map(str, span.days), author):
        shares = math.prod(map(Decimal, ratios.split(",")), start=Decimal(qty)) if ratios else Decimal(qty)
        yield Rejection(hash, date.fromisoformat(day), by, symbol, shares, Decimal(cost))


def reverts_of(ledger: Ledger, hash: str) -> list[str]:
    return [by for (by,) in ledger.execute("SELECT by FROM reverts WHERE hash = ?", hash)]


def _trade(body: str, opened: str, realized: str | None) -> Trade:
    return Trade(Fill.model_validate_json(body), Decimal(opened), None if realized is None else Decimal(realized))


def _newest(
    ledger: Ledger, table: str, query: str, span: Span, symbol: str | None, count: int | None
) -> tuple[list[tuple[str, ...]], int]:
    tests: dict[str, object] = {"symbol = ?": symbol} if symbol else {}
    with ledger.reading():
        if not span.is_all:
            tests |= zip((f"{table}.at >= ?", f"{table}.at < ?"), span.seconds(ledger.days.zone), strict=True)
        where, order = f"WHERE {' AND '.join(tests)}" if tests else "", f"{table}.at DESC, {table}.number DESC"
        rows = ledger.execute(f"{query} {where} ORDER BY {order} LIMIT ?", *tests.values(), count or -1)
        return rows, ledger.execute(f"SELECT count(*) FROM {table} {where}", *tests.values())[0][0]
