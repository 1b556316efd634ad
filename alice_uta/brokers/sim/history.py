"""The bars that a simulated account can play: those that were loaded, and a small generated universe."""

import math
import random
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from alice_uta.brokers.sim.matching import Candle
from alice_uta.brokers.sim.store import Origin
from alice_uta.ports import Bar
from gateway.api.values import Value
from gateway.storage import files

# No listed company has these symbols, so a made-up price is never mistaken for a real one.
GENERATED = {
    "ACMECO": ("Acme Industrial", 120),
    "BOLTCO": ("Bolt Motors", 45),
    "CLOUDCO": ("Cloud Software", 310),
    "DRILLCO": ("Drill Energy", 68),
    "MARKET": ("Whole Market Fund", 500),
}


def close_of(day: date) -> datetime:
    """A simulated day ends at midnight UTC, which is after the close of every exchange's session of that date."""
    return datetime.combine(day, time(23, 59, 59), UTC)


class _Series(Value):
    version: int = 1
    bars: list[str]  # "time,open,high,low,close,volume", whose order as text is their order in time


class History:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "bars"

    def loaded(self) -> list[str]:
        return sorted(unquote(path.stem) for path in self._folder.glob("*.json"))

    def origin(self, symbol: str) -> Origin | None:
        return "loaded bars" if self._path(symbol).exists() else "generated" if symbol in GENERATED else None

    def load(self, symbol: str, bars: Iterable[Bar]) -> None:
        """These replace any earlier bars over the same stretch of time."""
        lines = [_line(bar) for bar in bars]
        old, first, last = self._lines(symbol), lines[0][:10], f"{lines[-1][:10]}~"
        kept = [*(line for line in old if line < first), *lines, *(line for line in old if line > last)]
        files.save(self._path(symbol), _Series(bars=kept))

    def latest(self, symbol: str, until: datetime) -> Candle | None:
        if self.origin(symbol) == "generated":
            return _generate(symbol, (until + timedelta(seconds=1)).date() - timedelta(days=1))
        lines = self._lines(symbol)
        place = _place(lines, until)
        return _candle(lines[place - 1]) if place else None

    def between(self, symbol: str, after: datetime, until: datetime) -> Iterator[Candle]:
        if self.origin(symbol) == "generated":
            days = (after.date() + timedelta(days=count) for count in range((until.date() - after.date()).days + 1))
            return (_generate(symbol, day) for day in days if after < close_of(day) <= until)
        lines = self._lines(symbol)
        return map(_candle, lines[_place(lines, after) : _place(lines, until)])

    def closes(self, symbol: str, since: date, until: datetime) -> Mapping[date, float]:
        """The last of each day."""
        return _closes(self._folder.parent, symbol, since, until, files.fingerprint(self._path(symbol)))

    def _path(self, symbol: str) -> Path:
        return self._folder / f"{quote(symbol, safe='')}.json"

    def _lines(self, symbol: str) -> list[str]:
        return _read(self._path(symbol), files.fingerprint(self._path(symbol)))


@lru_cache(maxsize=16)
def _read(path: Path, _fingerprint: object) -> list[str]:
    series = files.load(path, _Series)
    return series.bars if series else []


@lru_cache(maxsize=256)
def _closes(folder: Path, symbol: str, since: date, until: datetime, _fingerprint: object) -> Mapping[date, float]:
    candles = History(folder).between(symbol, close_of(since - timedelta(days=1)), until)
    return {candle.at.date(): float(candle.close) for candle in candles}


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds")


def _place(lines: list[str], moment: datetime) -> int:
    return bisect_right(lines, f"{_stamp(moment)}~")


def _line(bar: Bar) -> str:
    at = bar.time if isinstance(bar.time, datetime) else close_of(bar.time)
    return f"{_stamp(at)},{bar.open},{bar.high},{bar.low},{bar.close},{'' if bar.volume is None else bar.volume}"


def _candle(line: str) -> Candle:
    at, open_, high, low, close, volume = line.split(",")
    prices = (Decimal(open_), Decimal(high), Decimal(low), Decimal(close))
    return Candle(datetime.fromisoformat(at), *prices, Decimal(volume) if volume else None)


def _level(symbol: str, day: int) -> float:
    """Waves of several lengths and a day's noise: any day's price without working out the days before it."""
    shape = random.Random(symbol)
    waves = (
        size * math.sin(day / length + shape.uniform(0, math.tau))
        for size, length in ((0.2, 170), (0.07, 29), (0.025, 5))
    )
    return GENERATED[symbol][1] * math.exp(sum(waves) + random.Random(f"{symbol}{day}").gauss(0, 0.006))


@lru_cache(maxsize=64)
def _generate(symbol: str, day: date) -> Candle:
    chance = random.Random(f"{symbol}{day}")
    open_, close = _level(symbol, day.toordinal() - 1) * chance.uniform(0.997, 1.003), _level(symbol, day.toordinal())
    high, low = max(open_, close) * chance.uniform(1, 1.01), min(open_, close) * chance.uniform(0.99, 1)
    open_cents, high_cents, low_cents, close_cents = (Decimal(f"{price:.2f}") for price in (open_, high, low, close))
    return Candle(
        close_of(day), open_cents, high_cents, low_cents, close_cents, Decimal(chance.randrange(10**6, 10**7))
    )
