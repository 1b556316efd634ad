"""The bars of any symbol, as they could be known at a time. All research reads prices through here."""

import math
from datetime import datetime

from gateway.api import BadInput, Clock, Service, Unavailable
from gateway.api.errors import NoData
from traderhub.market.bars import periods
from traderhub.market.bars.imports import Imports
from traderhub.market.bars.intervals import DAY, SECONDS, Interval
from traderhub.market.bars.remote import Got, RemoteBars, Want
from traderhub.market.bars.series import Bars, Columns, moment
from traderhub.market.instruments import Asset, identify
from traderhub.market.sessions import Hours
from traderhub.market.sources import IMPORTED

USUAL_COUNT = 1300  # five years of days
_EARLIEST = -70 * 365 * DAY


class BarStore(Service):
    def __init__(self, clock: Clock, imports: Imports, remote: RemoteBars) -> None:
        self._clock, self._imports, self._remote = clock, imports, remote

    def bars(
        self,
        symbol: str,
        interval: Interval = "1d",
        *,
        start: datetime | None = None,
        as_of: datetime | None = None,
        count: int | None = None,
        forming: bool = False,
        source: str | None = None,
        imported: bool = True,
    ) -> Bars:
        """Those from `start` that had closed by `as_of`, or the newest `count` of them, which may be fewer.

        With neither `start` nor `count`, an imported symbol gives all that it has, and a remote one a usual span.
        """
        if forming and as_of:
            raise BadInput("a bar that was still open at a past time cannot be had", "leave out --forming or --as-of")
        asset, now = identify(symbol), int(self._clock.now().timestamp())
        until = min(int(as_of.timestamp()), now) if as_of else now
        first = int(start.timestamp()) if start else None
        if first is not None and first > until:
            raise BadInput(f"the start, {moment(first):%Y-%m-%d %H:%M} UTC, is after the end", "give an earlier one")
        if source == IMPORTED or (imported and not source and self._imports.intervals(asset.symbol)):
            got, hours = Got(IMPORTED, *self._imports.series(asset.symbol, interval)), None
        else:
            first = _start_for(asset, interval, count, until) if first is None else first
            want = Want(asset, interval, first, until if until < now else None, forming)
            got = self._remote.get(want, self._remote.sources(asset, source))
            hours = self._remote.hours(asset)
        columns, is_forming = _known(got, interval, until, count, forming, hours)
        kept_from = int(columns.time.searchsorted(first)) if first is not None else 0
        columns = columns.rows(slice(max(kept_from, len(columns.time) - count) if count else kept_from, None))
        if not len(columns.time):
            since = f" from {start:%Y-%m-%d %H:%M}" if start else ""
            message = (
                f"{asset.symbol} has no {interval} bar{since} that had closed by {moment(until):%Y-%m-%d %H:%M} UTC"
            )
            raise (Unavailable if got.stale_reason else NoData)(f"{message} ({got.stale_reason or got.source})")
        label = got.stored.label
        return Bars(
            asset.symbol,
            interval,
            _before_later_splits(columns, label.splits) if as_of else columns,
            got.source,
            label.adjusted,
            label.currency,
            got.stale_reason
            or _why_old(asset, interval, int(columns.end[-1]), until, is_imported=got.source == IMPORTED),
            is_forming,
            _warnings(got, columns, first if start else None, as_of),
        )


def _why_old(asset: Asset, interval: Interval, last: int, until: int, *, is_imported: bool) -> str | None:
    """Where more time has passed since the last bar than the next one and a closure would explain.

    A file goes out of date by itself, so it gets a long weekend. A source is believed through the longest holidays.
    """
    closure = DAY if asset.asset_class == "crypto" else 4 * DAY if is_imported else 12 * DAY
    if until - last <= SECONDS[interval] + closure:
        return None
    return f"its last bar ended {(until - last) // DAY} days before {moment(until):%Y-%m-%d}"


def _start_for(asset: Asset, interval: Interval, count: int | None, until: int) -> int:
    """Far enough back for nights, weekends and holidays, and at the start of a day, so that requests repeat."""
    length = SECONDS[interval]
    span = (count + 1) * length if count else min(USUAL_COUNT * length, 20 * 365 * DAY)
    if asset.asset_class != "crypto":
        shut = 1.5 if length == DAY else 1 if length > DAY else 1.5 if asset.calendar is None else 9
        span = int(span * shut) + (12 if length >= DAY else 5) * DAY
    return max((until - span) // DAY * DAY, _EARLIEST)


def _known(
    got: Got, interval: Interval, until: int, count: int | None, forming: bool, hours: Hours | None
) -> tuple[Columns, bool]:
    """What had closed, in the wanted interval, and whether a bar that had not is on the end."""
    label, columns = got.stored
    if label.is_forming:
        until = min(until, int(columns.end[-1]) - 1)
    elif got.stale_reason:
        until = min(until, label.covers[1])
    closed = int(columns.end.searchsorted(until, "right"))
    last = closed + int(forming and label.is_forming)
    if got.interval == interval:
        return columns.rows(slice(last)), last > closed
    enough = (count + 2) * (SECONDS[interval] // SECONDS[got.interval]) if count else last
    short = columns.rows(slice(max(last - enough, 0), last))
    long = periods.added_up(short, got.interval, interval)
    if len(long.time) and last == closed and hours and _is_shut_between(hours, int(short.end[-1]), int(long.end[-1])):
        long.end[-1] = short.end[-1]
    is_open = bool(len(long.time)) and (last > closed or long.end[-1] > until)
    return long.rows(slice(-1 if is_open and not forming else None)), is_open and forming


def _is_shut_between(hours: Hours, after: int, until: int) -> bool:
    """A week is over at Friday's bell."""
    days = moment(after).date(), moment(until).date()
    return all(map(hours.covers, days)) and hours.last_traded(moment(until)).timestamp() <= after


def _before_later_splits(columns: Columns, splits: dict[int, float]) -> Columns:
    """A source restates the past for each split, which would give a later one away."""
    ratio = math.prod(ratio for at, ratio in splits.items() if at >= columns.end[-1])
    return columns if ratio == 1 else columns.repriced(ratio)._replace(volume=(columns.volume / ratio).round(4))


def _warnings(got: Got, columns: Columns, start: int | None, as_of: datetime | None) -> tuple[str, ...]:
    label, warnings = got.stored.label, []
    if slips := [at for at in label.slips if columns.time[0] < at < columns.end[-1]]:
        warnings.append(f"the price steps about a hundredfold on {moment(slips[0]).date()}: pence mixed with pounds?")
    if start is not None and got.source != IMPORTED and columns.time[0] > start + 45 * DAY:
        warnings.append(f"{got.source} has nothing before {moment(columns.time[0]).date()}")
    if as_of and label.adjusted == "splits" and got.source != IMPORTED and not label.lists_actions:
        warnings.append(f"{got.source} lists no splits, so its prices are adjusted for any after --as-of too")
    return tuple(warnings)
