"""The bars of any symbol, as they could be known at a time. All research reads prices through here."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import NamedTuple

import numpy as np

from gateway.api import BadInput, Clock, Service, Unavailable
from gateway.api.errors import NoData
from gateway.api.replay import REPLAY
from traderhub.market.bars import imports, periods
from traderhub.market.bars.adjusting import History, listed_in
from traderhub.market.bars.folder import BarFolder, Imports, merged
from traderhub.market.bars.intervals import DAY, SECONDS, Interval
from traderhub.market.bars.remote import Got, RemoteBars, Want
from traderhub.market.bars.series import Bars, Columns, moment
from traderhub.market.instruments import Instrument, identify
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
        instrument, now = identify(symbol), int(self._clock.now().timestamp())
        until = min(int(as_of.timestamp()), now) if as_of else now
        first = int(start.timestamp()) if start else None
        if first is not None and first > until:
            raise BadInput(f"the start, {moment(first):%Y-%m-%d %H:%M} UTC, is after the end", "give an earlier one")
        folder = (
            None if source not in (None, IMPORTED) or not (imported or source) else self.folder_with(instrument.symbol)
        )
        if folder or source == IMPORTED:
            got, hours = Got(IMPORTED, *imports.series(folder or self._imports, instrument.symbol, interval)), None
        else:
            first = _start_for(instrument, interval, count, until) if first is None else first
            want = Want(instrument, interval, first, until if until < now else None, forming)
            got = self._remote.get(want, self._remote.sources(instrument, source))
            hours = self._remote.hours(instrument)
        label, stored = got.stored
        recorded = (each.actions(instrument.symbol) for each in self._folders()[::-1])
        history = History(
            stored, label.adjusted, merged(listed_in(label), *recorded), is_current=got.source != IMPORTED
        )
        latest = int(stored.end[max(int(stored.end.searchsorted(until, "right")) - 1, 0)]) - 1 if as_of else now
        known = _Known(got, interval, until, partial(history.as_of, at=latest))
        columns, is_forming, short = known.bars(count, forming, hours, weekends=instrument.asset_class == "crypto")
        kept_from = int(columns.time.searchsorted(first)) if first is not None else 0
        columns = columns.rows(slice(max(kept_from, len(columns.time) - count) if count else kept_from, None))
        if not len(columns.time):
            since = f" from {start:%Y-%m-%d %H:%M}" if start else ""
            closed = f"that had closed by {moment(until):%Y-%m-%d %H:%M} UTC"
            message = f"{instrument.symbol} has no {interval} bar{since} {closed}"
            raise (Unavailable if got.stale_reason else NoData)(f"{message} ({got.stale_reason or got.source})")
        actions = history.actions_as_of(latest)
        is_restated = label.adjusted in ("none", "unknown") and any(each.ratio != 1 for each in actions)
        return Bars(
            instrument.symbol,
            interval,
            columns,
            got.source,
            "splits" if is_restated else label.adjusted,
            label.currency,
            got.stale_reason
            or _why_old(instrument, interval, int(columns.end[-1]), until, is_imported=got.source == IMPORTED),
            is_forming,
            _warnings(got, columns, first if start else None, as_of),
            actions,
            label.adjusted in ("none", "unknown"),
            None if got.interval == interval else (got.interval, short),
        )

    def folder_with(self, symbol: str) -> BarFolder | None:
        return next((each for each in self._folders() if each.intervals(symbol)), None)

    def _folders(self) -> list[BarFolder]:
        """The replay that the caller lives in has its own, which comes before the owner's."""
        return [BarFolder(replay.bars), self._imports] if (replay := REPLAY.get()) else [self._imports]


def _why_old(instrument: Instrument, interval: Interval, last: int, until: int, *, is_imported: bool) -> str | None:
    """Where more time has passed since the last bar than the next one and a closure would explain.

    A file goes out of date by itself, so it gets a long weekend. A source is believed through the longest holidays.
    """
    closure = DAY if instrument.market == "crypto" else 4 * DAY if is_imported else 12 * DAY
    if until - last <= SECONDS[interval] + closure:
        return None
    return f"its last bar ended {(until - last) // DAY} days before {moment(until):%Y-%m-%d}"


def _start_for(instrument: Instrument, interval: Interval, count: int | None, until: int) -> int:
    """Far enough back for nights, weekends and holidays, and at the start of a day, so that requests repeat."""
    length = SECONDS[interval]
    span = (count + 1) * length if count else min(USUAL_COUNT * length, 20 * 365 * DAY)
    if instrument.market != "crypto":
        shut = 1.5 if length == DAY else 1 if length > DAY else 1.5 if instrument.exchange is None else 9
        span = int(span * shut) + (12 if length >= DAY else 5) * DAY
    return max((until - span) // DAY * DAY, _EARLIEST)


class _Known(NamedTuple):
    """What a series had shown by a time. `restated` puts stored bars into the shares of that time."""

    got: Got
    interval: Interval
    until: int
    restated: Callable[[Columns], Columns]

    def bars(
        self, count: int | None, forming: bool, hours: Hours | None, *, weekends: bool
    ) -> tuple[Columns, bool, Columns]:
        """Those that had closed, in the wanted interval, whether one that had not is on the end, and what they are made
        of.
        """
        got, interval, until = self.got, self.interval, self.until
        label, columns = got.stored
        if label.is_forming:
            until = min(until, int(columns.end[-1]) - 1)
        elif got.stale_reason:
            until = min(until, label.covers[1])
        closed = int(columns.end.searchsorted(until, "right"))
        last = closed + int(forming and label.is_forming)
        enough = (count + 2) * (SECONDS[interval] // SECONDS[got.interval]) if count else last
        short = self.restated(columns.rows(slice(max(last - enough, 0), last)))
        if got.interval == interval or not last:
            return short, last > closed, short
        is_by_day = SECONDS[got.interval] < DAY <= SECONDS[interval]
        long = periods.added_up(short, got.interval, interval, periods.night(columns.time[-5000:]) * is_by_day)
        has_ended, ends = int(short.end[-1]), int(long.end[-1])
        if last == closed and hours and _is_shut_between(hours, has_ended, ends):
            long.end[-1] = has_ended
        elif got.source == IMPORTED and has_ended < ends:
            is_whole = _ends_its_period(short, got.interval, interval, ends, weekends=weekends)
            if is_whole and SECONDS[got.interval] == DAY:
                long.end[-1] = has_ended
            elif not is_whole and last == len(columns.time):
                until = min(until, has_ended)
        is_open = last > closed or long.end[-1] > until
        return long.rows(slice(-1 if is_open and not forming else None)), bool(is_open and forming), short


def _ends_its_period(short: Columns, theirs: Interval, interval: Interval, ends: int, *, weekends: bool) -> bool:
    """Whether the last of these is the last of its week, month or day, by when the file's other bars trade."""
    last = int(short.end[-1])
    if SECONDS[interval] > DAY:
        weekends = weekends or any(moment(at).weekday() == 5 for at in short.time[-7:] if SECONDS[theirs] == DAY)
        days_left = (moment(at) for at in range(last + DAY - 1, ends + 1, DAY))
        return not any(weekends or day.weekday() < 5 for day in days_left)
    nights = np.diff(short.time) > 4 * max(SECONDS[theirs], 3600)
    from_other_closes = (short.end[:-1][nights] - last) % DAY
    if len(from_other_closes):
        return bool(np.isin(from_other_closes, (0, 3600, DAY - 3600)).any())  # summer time moves them by an hour
    return not weekends and last - short.time[0] < DAY  # one session shows nothing against it


def _is_shut_between(hours: Hours, after: int, until: int) -> bool:
    """A week is over at Friday's bell."""
    days = moment(after).date(), moment(until).date()
    return all(map(hours.covers, days)) and hours.last_traded(moment(until)).timestamp() <= after


def _warnings(got: Got, columns: Columns, start: int | None, as_of: datetime | None) -> tuple[str, ...]:
    label, warnings = got.stored.label, []
    if slips := [at for at in label.slips if columns.time[0] < at < columns.end[-1]]:
        warnings.append(f"the price steps about a hundredfold on {moment(slips[0]).date()}: pence mixed with pounds?")
    if start is not None and got.source != IMPORTED and columns.time[0] > start + 45 * DAY:
        warnings.append(f"{got.source} has nothing before {moment(columns.time[0]).date()}")
    if as_of and label.adjusted == "splits" and got.source != IMPORTED and not label.lists_actions:
        warnings.append(f"{got.source} lists no splits, so its prices are adjusted for any after --as-of too")
    return tuple(warnings)
