"""Bars from a remote source, kept under `cache/bars/`. Only the range that is missing is fetched."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

from gateway.api import AliceError, Clock, Damaged, Home, Service, Unavailable
from gateway.api.errors import NoData
from gateway.fetching.fetcher import Fetcher, Request
from gateway.storage.config import Config
from traderhub.market.actions import Action
from traderhub.market.bars import adjusting, bar_file, periods
from traderhub.market.bars.bar_file import Label, StoredBars
from traderhub.market.bars.intervals import DAY, SECONDS, Interval
from traderhub.market.bars.series import Columns, Times, moment
from traderhub.market.instruments import Instrument
from traderhub.market.money import whole_unit
from traderhub.market.ports import Brokers
from traderhub.market.sessions import Calendar, Calendars, Hours
from traderhub.market.settings import MarketSettings
from traderhub.market.sources import Source, no_prices, source_named

FORMING_SECONDS = 15  # how long a bar that is still open is served from the cache
LISTED_WITHIN = 6  # sessions: a source may list a split or a dividend some days late
RESTATED = 0.001  # a kept close that is further than this from the source's means that the source changed its past

Gap = tuple[int, int | None]  # from a time to a time, or to now


class Want(NamedTuple):
    """The bars that began at `start` or later, and had closed by `until`, or by now."""

    instrument: Instrument
    interval: Interval
    start: int
    until: int | None = None
    forming: bool = False


class Got(NamedTuple):
    """`interval` is the source's own, which adds up to the one that was wanted."""

    source: str
    interval: Interval
    stored: StoredBars
    stale_reason: str | None = None


class RemoteBars(Service):
    def __init__(
        self, home: Home, clock: Clock, config: Config, fetcher: Fetcher, calendars: Calendars, brokers: Brokers
    ) -> None:
        self._folder, self._clock, self._config = home / "cache/bars", clock, config
        self._fetcher, self._calendars, self._brokers = fetcher, calendars, brokers
        self._writing = threading.Lock()

    def sources(self, instrument: Instrument, named: str | None = None) -> list[Source]:
        names = [named] if named else self._config.get(MarketSettings).bars.of(instrument.market)
        return [source_named(name) for name in names]

    def hours(self, instrument: Instrument) -> Hours | None:
        return instrument.hours(self._calendars, self._clock.now())

    def get(self, want: Want, sources: Sequence[Source]) -> Got:
        """From a fresh copy, or else the first source that answers, or else a stale copy."""
        failures: list[AliceError] = []
        able = []
        for source in sources:
            try:
                if source is not sources[0]:
                    _require_point_in_time(source, want)
                able.append((source, self._within_reach(source, want)))
            except NoData as error:
                failures.append(error)
        for source, own in able:
            if (kept := self._kept(source, own)) and not self._gap(source, own, kept):
                return Got(source.name, own.interval, kept)
        stale = None
        for source, own in able:
            try:
                return Got(source.name, own.interval, self._fill(source, own))
            except AliceError as error:
                failures.append(error)
                if isinstance(error, Unavailable) and not stale and (kept := self._kept(source, own)):
                    stale = Got(source.name, own.interval, kept, error.message)
        if not stale:
            raise no_prices("bars of", want.instrument.symbol, failures)
        return stale

    def actions_since(self, instrument: Instrument, day: date) -> list[Action]:
        """Splits and dividends after that day, up to the session that is under way. Dividends are as they were paid."""
        sources = [source for source in self.sources(instrument) if source.lists_actions] or [source_named("yahoo")]
        after = (day - date(1970, 1, 1)).days * DAY
        got = self.get(Want(instrument, "1d", after - 7 * DAY, forming=True), sources)
        if got.stale_reason:
            raise Unavailable(f"the splits of {instrument.symbol} are not known: {got.stale_reason}")
        return [action for action in adjusting.listed_in(got.stored.label) if action.on > day]

    def _within_reach(self, source: Source, want: Want) -> Want:
        interval = source.making(want.interval)
        days, now = source.reach[interval], self._now()
        earliest = now - now % 3600 - days * DAY if days else want.start
        if want.until and want.until < earliest:
            raise NoData(f"{source.name} keeps {interval} bars for only {days} days", "import a file of older ones")
        return want._replace(interval=interval, start=max(want.start, earliest))

    def _fill(self, source: Source, want: Want) -> StoredBars:
        """Three turns cover the longest case: a new head, a new tail, and all again once the past has changed."""
        kept = self._kept(source, want)
        for _ in range(3):
            if not (gap := self._gap(source, want, kept)):
                break
            store = partial(self._store, source, want, gap, self._now())
            if source.module:
                self._fetcher.get(self._request(source, want, gap, store))
            else:
                store(self._from_account(source, want, gap))
            kept = self._kept(source, want)
        assert kept
        return kept

    def _request(self, source: Source, want: Want, gap: Gap, store: Callable[[Any], None]) -> Request:
        end = gap[1] or (self._now() // 3600 + 1) * 3600  # round, so that callers at one time ask the same
        arguments = {"symbol": want.instrument.symbol, "interval": want.interval, "start": gap[0], "end": end}
        return Request(source.provider, source.function("bars"), {**source.options, **arguments}, None, digest=store)

    def _from_account(self, source: Source, want: Want, gap: Gap) -> dict[str, Any]:
        """Bars outside regular hours are left out, as other sources leave them."""
        length, hours = timedelta(seconds=SECONDS[want.interval]), self.hours(want.instrument)
        found = self._brokers.bars(
            source.provider, want.instrument.symbol, length, moment(gap[0]), moment(gap[1] or self._now())
        )
        rows = [row for row in found.rows if length.days or not hours or hours.is_open(moment(row[0] or 0))]
        return {"currency": found.currency, "rows": rows}

    def _gap(self, source: Source, want: Want, kept: StoredBars | None) -> Gap | None:
        """The next range to fetch. It takes in a bar that is kept, to show whether the source has restated it."""
        # A source that adjusts its past is read up to now, since that is how later splits are learnt of.
        everything = want.start, want.until if source.adjusted == "none" else None
        if not kept:
            return everything
        (first, last), times = kept.label.covers, kept.columns.time
        until = want.until or self._now()
        days, span = source.reach[want.interval], until - want.start
        is_far = source.adjusted == "none" and max(first - until, want.start - last) > span
        if is_far or (days and until > last and times[-2:][0] < self._now() - days * DAY):
            return everything
        if want.start < first:
            return want.start, int(times[0]) + SECONDS[want.interval]
        stops_short = source.adjusted != "none" and last < kept.label.fetched - _delay(source, want)
        overlap = LISTED_WITHIN if source.lists_actions and want.interval == "1d" else 2
        return (
            (int(times[-overlap:][0]), everything[1])
            if stops_short or self._is_behind(source, want, kept.label)
            else None
        )

    def _is_behind(self, source: Source, want: Want, label: Label) -> bool:
        now, hours, known = self._now(), self.hours(want.instrument), label.covers[1]
        traded = _last_traded(hours, now)
        if want.forming and traded > known:
            return abs(now - label.fetched) > FORMING_SECONDS
        until = min(want.until or now, now - _delay(source, want))
        if until <= known:
            return False
        if want.interval != "1d":
            step = min(SECONDS[want.interval], 900)  # sessions open and close on a quarter of an hour
            return traded > known and until // step > known // step
        close = hours.next_close(moment(known)) if hours and hours.covers(moment(known).date()) else None
        return until >= (close.timestamp() if close else known - known % DAY + DAY - 1)

    def _store(self, source: Source, want: Want, gap: Gap, asked: int, answer: Any) -> None:
        currency, subunits = whole_unit(answer.get("currency"))
        new = self._columns(want, answer["rows"])
        new = new.repriced(1 / subunits) if subunits > 1 else new
        if not len(new.time):
            raise NoData(f"{source.name} has none from {moment(gap[0]):%Y-%m-%d %H:%M} UTC")
        known = min(gap[1] or asked, asked - _delay(source, want))
        label = Label(
            adjusted=source.adjusted,
            currency=currency,
            covers=(min(gap[0], int(new.time[0])), known),
            fetched=asked,
            is_forming=bool(new.end[-1] > known),
            lists_actions=source.lists_actions,
            splits=answer.get("splits", {}),
            dividends={at: round(amount / subunits, 10) for at, amount in answer.get("dividends", {}).items()},
        )
        with self._writing:
            kept = self._kept(source, want)
            bar_file.save(self._path(source, want), *(_joined(kept, StoredBars(label, new)) if kept else (label, new)))

    def _columns(self, want: Want, rows: list[list[float | None]]) -> Columns:
        """A row with no price is a minute or a day without a trade."""
        table = np.array(rows, np.float64).reshape(-1, 6)[::-1]
        table = table[~np.isnan(table[:, :5]).any(axis=1)]
        table = table[np.unique(table[:, 0], return_index=True)[1]]  # the last word on each time
        times = table[:, 0].astype(np.int64)
        return Columns(times, _ends(times, want.interval, self.hours(want.instrument)), *table[:, 1:].T)

    def _kept(self, source: Source, want: Want) -> StoredBars | None:
        with suppress(Damaged):
            return bar_file.load(self._path(source, want))
        return None

    def _path(self, source: Source, want: Want) -> Path:
        return (
            self._folder
            / source.name.replace(":", "-")
            / f"{quote(want.instrument.symbol, safe='')}.{want.interval}.bars"
        )

    def _now(self) -> int:
        return int(self._clock.now().timestamp())


def _require_point_in_time(source: Source, want: Want) -> None:
    """Only a source that the user put first may give a later split away."""
    if want.until and source.hides_splits and want.instrument.kind == "stock":
        message = f"{source.name} was not asked, since its prices are adjusted for splits after --as-of"
        raise NoData(message, "to use it all the same, put it first in the setting market.bars")


def _delay(source: Source, want: Want) -> int:
    """How long after its close the newest bar may still change, in seconds."""
    if want.instrument.market == "crypto":
        return 5
    is_prompt = source.module and want.instrument.market in ("us", "currency")  # a broker's free data is delayed
    return 120 if is_prompt and want.interval != "1d" else 1200


def _last_traded(hours: Hours | None, at: int) -> float:
    return hours.last_traded(moment(at)).timestamp() if hours else at


def _ends(times: Times, interval: Interval, hours: Hours | None) -> Times:
    """A day ends at its bell, and so does a last hour that is cut short."""
    ends = periods.ends(times, interval)
    for day in np.unique(times // DAY).tolist():
        on = moment(day * DAY).date()
        if isinstance(hours, Calendar) and hours.covers(on) and (session := hours.hours(on)):
            bell = int(session[1].timestamp())
            before = slice(times.searchsorted(day * DAY), times.searchsorted(bell))
            ends[before] = np.minimum(ends[before], bell)
    return ends


def _joined(kept: StoredBars, new: StoredBars) -> StoredBars:
    """The new bars stand alone if they do not meet the kept ones, or disagree with them."""
    old, label = kept.label, new.label
    closed = kept.columns.rows(slice(-1 if old.is_forming else None))
    _, ours, theirs = np.intersect1d(closed.time, new.columns.time, assume_unique=True, return_indices=True)
    is_restated = not np.allclose(new.columns.close[theirs[:1]], closed.close[ours[:1]], rtol=RESTATED, atol=0)
    is_head = label.covers[1] < old.covers[1]
    if is_restated or label.covers[0] > old.covers[1] or label.covers[1] < old.covers[0]:
        return new
    latest = old if is_head else label
    whole = latest.but(
        covers=(min(old.covers[0], label.covers[0]), latest.covers[1]),
        splits={**old.splits, **label.splits},
        dividends={**old.dividends, **label.dividends},
    )
    return StoredBars(whole, kept.columns.replacing(new.columns) if is_head else new.columns.replacing(closed))
