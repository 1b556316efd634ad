"""An account's equity over a span of days, with the deposits between its points."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal

from alice_uta.accounts.account import Account
from alice_uta.core.holdings import Holdings
from alice_uta.core.instruments import ZERO
from alice_uta.ledger import books
from alice_uta.ledger.periods import Span, day_of
from alice_uta.reconcile.differences import refresh
from alice_uta.reports.returns import Point
from alice_uta.reports.snapshots import SnapshotLog, doubt_about
from alice_uta.reports.valuing import Valuer
from gateway.api import AliceError, NotFound, plain

_Row = tuple[float, str, str]  # time, day and equity
_COLUMNS = "SELECT at, day, equity FROM"


@dataclass(frozen=True)
class Curve:
    """The first point is where the span starts from. `behind` says why the last is not the account as it is now."""

    currency: str
    points: list[Point]
    behind: str | None

    @property
    def deposits(self) -> Decimal:
        return sum((point.deposits for point in self.points), ZERO)

    @property
    def gain(self) -> Decimal:
        return self.points[-1].equity - self.points[0].equity - self.deposits

    @property
    def as_of(self) -> datetime:
        return datetime.fromtimestamp(self.points[-1].at, UTC)


def daily(account: Account, log: SnapshotLog, valuer: Valuer, span: Span) -> Curve:
    """The last snapshot of each day, from the last before the span or else the first within it."""
    start, end = span.seconds
    with log.reading():
        rows = log.execute(f"{_COLUMNS} closes WHERE day >= ? AND day < ? ORDER BY day", *map(str, span.days))
        first = _starting_point(log, start, end)
    rows = [row for row in rows if row[0] <= account.clock.now().timestamp() or account.mode == "sim"]  # a fast clock's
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
    return Curve(currency, _with_deposits(account, valuer, currency, rows), behind)


def _row(at: datetime, holdings: Holdings) -> _Row:
    return at.timestamp(), day_of(at).isoformat(), plain(holdings.equity)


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
    return _row(at, holdings), holdings.currency, None


def _with_deposits(account: Account, valuer: Valuer, currency: str, rows: list[_Row]) -> list[Point]:
    times, deposits = [at for at, _, _ in rows], [ZERO] * len(rows)
    for at, amount in books.transfers(account.ledger):
        if 0 < (place := bisect_left(times, at.timestamp())) < len(rows):
            deposits[place] += amount.value * valuer.rate(amount.currency or currency, currency)
    return [
        Point(at, date.fromisoformat(day), Decimal(equity), deposit)
        for (at, day, equity), deposit in zip(rows, deposits, strict=True)
    ]
