"""An account's equity over a span of days, with the deposits between its points."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import NamedTuple

from alice_uta.accounts.account import Account
from alice_uta.core.holdings import Holdings
from alice_uta.core.prices import ZERO
from alice_uta.ledger import books
from alice_uta.ledger.periods import Span
from alice_uta.reconcile.differences import refresh
from alice_uta.reports.snapshots import SnapshotLog, doubt_about
from alice_uta.reports.valuing import Converter, Valuer
from gateway.api import AliceError, NotFound, plain

_Row = tuple[float, str, str]  # time, day and equity
_COLUMNS = "SELECT at, day, equity FROM"


class Point(NamedTuple):
    """`deposits` are those since the point before, less withdrawals."""

    at: float  # seconds since 1970
    day: date
    equity: Decimal
    deposits: Decimal


@dataclass(frozen=True)
class Curve:
    """The first point is where the span starts from. `behind` says why the last is not the account as it is now."""

    converter: Converter
    points: list[Point]
    behind: str | None

    @property
    def currency(self) -> str:
        return self.converter.base

    @property
    def deposits(self) -> Decimal:
        return sum((point.deposits for point in self.points), ZERO)

    @property
    def gain(self) -> Decimal:
        return self.points[-1].equity - self.points[0].equity - self.deposits

    @property
    def as_of(self) -> datetime:
        return datetime.fromtimestamp(self.points[-1].at, UTC)


def daily(account: Account, log: SnapshotLog, valuer: Valuer, span: Span, wanted: str | None = None) -> Curve:
    """The last snapshot of each day, from the last before the span or else the first within it."""
    start, end = span.seconds(account.zone())
    with log.reading():
        rows = log.execute(f"{_COLUMNS} closes WHERE day >= ? AND day < ? ORDER BY day", *map(str, span.days))
        first = _starting_point(log, start, end)
    latest = math.inf if account.time.is_replay else account.clock.now().timestamp()
    rows = [row for row in rows if row[0] <= latest]  # any later is from a clock that ran fast
    now, currency, behind = _now(account, log, end)
    if now and rows and rows[-1][1] == now[1]:
        rows.pop()
    rows += [now] if now and now[0] >= start else []
    if not rows:
        message = f"{account.id} has no snapshot{'' if span.is_all else ' in those days'}"
        hint = "take one: alice-uta account snapshot" if span.is_all else "widen --since and --until, or leave them out"
        raise NotFound(f"{message}, and {behind}" if behind else message, hint)
    if first and first[1:] != rows[0][1:]:
        rows.insert(0, first)
    converter = valuer.converter(account, currency, wanted)
    return Curve(converter, _points(converter, rows, begins_before_the_span=rows[0][0] < start), behind)


def _row(account: Account, at: datetime, holdings: Holdings) -> _Row:
    return at.timestamp(), account.day_of(at).isoformat(), plain(holdings.equity)


def _starting_point(log: SnapshotLog, start: float, end: float) -> _Row | None:
    found = log.execute(f"{_COLUMNS} snapshots WHERE at < ? ORDER BY at DESC, rowid DESC LIMIT 1", start)
    found = found or log.execute(f"{_COLUMNS} snapshots WHERE at < ? ORDER BY at, rowid LIMIT 1", end)
    return found[0] if found else None


def _now(account: Account, log: SnapshotLog, end: float) -> tuple[_Row | None, str, str | None]:
    """The account as it is, if that is sound and before `end`; its currency; and what kept it from being sound."""
    latest = log.latest
    currency = latest.currency if latest else ""
    if latest and latest.at.timestamp() >= end:
        return None, currency, None
    try:
        trouble, holdings, at = refresh(account), account.holdings(), account.now()
    except AliceError as error:
        return None, currency, error.message
    if (doubt := trouble or doubt_about(holdings)) or at.timestamp() >= end:
        return None, holdings.currency, doubt
    return _row(account, at, holdings), holdings.currency, None


def _points(converter: Converter, rows: list[_Row], *, begins_before_the_span: bool) -> list[Point]:
    """Each amount counts at the rate of its own day.

    A clock that stands still gives a transfer the time of the snapshot before it. That of an earlier day has it
    already.
    """
    account, times, deposits = converter.account, [at for at, _, _ in rows], [ZERO] * len(rows)
    days = [date.fromisoformat(day) for _, day, _ in rows]
    converter.reach_back_to(days[0])
    for at, amount in books.transfers(account.ledger):
        is_first = at.timestamp() == times[0] and not (begins_before_the_span or account.time.is_real)
        if 0 < (place := max(bisect_left(times, at.timestamp()), is_first)) < len(rows):
            deposits[place] += amount.value * converter.on(account.day_of(at), amount.currency)
    equities = [Decimal(equity) for _, _, equity in rows]
    if converter.own != converter.base:
        equities = [equity * converter.on(day) for equity, day in zip(equities, days, strict=True)]
    return list(map(Point._make, zip(times, days, equities, deposits, strict=True)))
