"""The day so far in each account: what `account today` and the brief show."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.core.holdings import Holdings
from alice_uta.core.orders import Side
from alice_uta.core.prices import HUNDRED, ZERO, Mode
from alice_uta.ledger import books
from alice_uta.orders.pending import waiting
from alice_uta.reports.limits import nearly_reached
from alice_uta.reports.marking import Standing
from alice_uta.reports.snapshots import Snapshots, doubt_about
from alice_uta.reports.valuing import Converter, Valuer
from alice_uta.views.base import AccountsResult, riskiest
from gateway.api import DETAIL, AliceError, Moment, Money, Number, Percent, Row, about, plain
from gateway.api.replay import REPLAY
from gateway.api.values import rounded

MOST_ROWS = 20


class DayLine(Row):
    account: str
    mode: Mode
    currency: str
    equity: Money
    day_pnl: Annotated[Money | None, about("Without deposits. Null where there is nothing to measure from.")]
    day_percent: Percent | None
    since: Annotated[Moment | None, about("When equity was last seen before today, or else first seen today.")]


class FillLine(Row):
    at: Moment
    alice_id: str
    side: Side
    qty: Number
    price: Number
    realized: Money | None


class WaitingLine(Row):
    hash: str
    account: str
    author: str
    expires: Moment
    message: str


class Held(Row):
    symbol: str
    asset_class: str


class Today(AccountsResult):
    accounts: list[DayLine]
    fills: list[FillLine]
    waiting: list[WaitingLine]
    limits: Annotated[list[str], about("Halts, unknown outcomes, and guards that are 80% used or more.")]
    fills_total: Annotated[int, DETAIL]
    waiting_total: Annotated[int, DETAIL]
    held: Annotated[list[Held], DETAIL, about("Real money first, and then by size. None of a past replay.")]
    cursor: Annotated[str, DETAIL]


@dataclass
class _Gathered:
    cursors: dict[str, int]
    since: datetime | None
    accounts: list[DayLine] = field(default_factory=list)
    fills: list[FillLine] = field(default_factory=list)
    waiting: list[WaitingLine] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)
    held: list[tuple[bool, Decimal, Held]] = field(default_factory=list)
    fills_total: int = 0
    waiting_total: int = 0

    def add_history(self, account: Account, start: datetime) -> None:
        ledger, expiry = account.ledger, account.trading.approval_expiry
        if self.since:
            start = datetime.fromtimestamp(0, UTC) if _is_in_the_past(account) else self.since
        trades, total, self.cursors[account.id] = books.trades_after(
            ledger, self.cursors.get(account.id), start, MOST_ROWS
        )
        self.fills_total += total
        self.fills += [
            FillLine.model_validate({**dict(fill), "alice_id": account.alice_id(fill.symbol), "realized": realized})
            for fill, _, realized in trades
        ]
        pending = waiting(account)
        self.waiting_total += len(pending)
        self.waiting += [
            WaitingLine.model_validate({**dict(each.commit), "hash": each.hash, "expires": each.commit.at + expiry})
            for each in pending[:MOST_ROWS]
        ]
        with ledger.reading() as recorded:
            self.limits += [f"{account.id} is halted, by {recorded.halt.by}"] if recorded.halt else []
            self.limits += [
                f"{account.id}: the outcome of {each.hash} is unknown" for each in recorded.having("unknown")
            ]

    def add_holdings(self, account: Account, holdings: Holdings, converter: Converter, *, is_sound: bool) -> None:
        """The day's P&L is the very figure that `max-daily-loss` goes by."""
        today = account.today()
        with account.ledger.reading() as recorded:
            tally = recorded.tally.on(today)
            near = nearly_reached(account.settings.guards, holdings, tally)
            opening = tally.opening if is_sound else None
        gain = holdings.equity - opening.equity if opening else None
        self.accounts.append(
            DayLine(
                account=account.id,
                mode=account.mode,
                currency=converter.base,
                equity=holdings.equity * converter.rate,
                day_pnl=gain and gain * converter.rate,
                day_percent=gain / opening.equity * HUNDRED
                if opening and gain is not None and opening.equity > 0
                else None,
                since=opening.at if opening else None,
            )
        )
        for guard, symbol, used, limit in near:
            name = account.alice_id(symbol) if symbol else account.id
            self.limits.append(f"{name} is at {plain(rounded(used, 1))} of {guard} {plain(rounded(limit, 2))}")
        for each in () if _is_in_the_past(account) and not REPLAY.get() else holdings.positions:
            size = abs(each.value or ZERO)
            self.held.append((account.mode == "live", size, Held(symbol=each.symbol, asset_class=each.asset_class)))


def summarise(
    accounts: list[Account],
    snapshots: Snapshots,
    cursor: str,
    fills_since: datetime | None,
    currency: str | None = None,
) -> Today:
    found = _Gathered({id: int(number) for id, number in re.findall(r"([\w-]+)=(\d{1,18})", cursor)}, fills_since)
    for one in accounts:
        try:
            _gather(found, one, snapshots, currency)
        except AliceError as error:
            found.incomplete.append(f"{one.id}: {error.message}")
    return Today(
        mode=riskiest(one.mode for one in accounts),
        incomplete=tuple(dict.fromkeys(found.incomplete)),
        accounts=found.accounts,
        fills=sorted(found.fills, key=lambda fill: fill.at, reverse=True)[:MOST_ROWS],
        waiting=sorted(found.waiting, key=lambda commit: commit.expires)[:MOST_ROWS],
        limits=found.limits,
        fills_total=found.fills_total,
        waiting_total=found.waiting_total,
        held=list(dict.fromkeys(held for *_, held in sorted(found.held, key=lambda row: row[:2], reverse=True))),
        cursor=",".join(f"{id}={number}" for id, number in found.cursors.items()),
    )


def _gather(found: _Gathered, account: Account, snapshots: Snapshots, currency: str | None) -> None:
    """What the ledger knows is added even where the broker is out of reach."""
    start = datetime.combine(account.today(), time(), account.zone()).astimezone(UTC)
    snapshots.take_owed(account, retry=False)
    try:
        standing = Standing.of(account, snapshots)
    finally:
        found.add_history(account, start)
    holdings = standing.holdings
    if doubt := standing.trouble or (holdings and doubt_about(holdings)):
        found.incomplete.append(f"{account.id}: {doubt}")
    if holdings:
        converter = account.venue.services.get(Valuer).converter(account, holdings.currency, currency)
        found.add_holdings(account, holdings, converter, is_sound=not doubt)


def _is_in_the_past(account: Account) -> bool:
    """A replay whose clock is behind the real one, so that real times and today's news say nothing of it."""
    return account.clock.now() > account.now() + timedelta(minutes=1)
