"""A small made-up market, so that a new home has something to trade. Any day's bar is worked out by itself."""

import math
import random
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache

from alice_uta.brokers.sim.matching import Candle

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


def generate_between(symbol: str, after: datetime, until: datetime) -> Iterator[Candle]:
    days = (after.date() + timedelta(days=count) for count in range((until.date() - after.date()).days + 1))
    return (generate(symbol, day) for day in days if after < close_of(day) <= until)


def _level(symbol: str, day: int) -> float:
    """Waves of several lengths and a day's noise: any day's price without working out the days before it."""
    shape = random.Random(symbol)
    waves = (
        size * math.sin(day / length + shape.uniform(0, math.tau))
        for size, length in ((0.2, 170), (0.07, 29), (0.025, 5))
    )
    return GENERATED[symbol][1] * math.exp(sum(waves) + random.Random(f"{symbol}{day}").gauss(0, 0.006))


@lru_cache(maxsize=64)
def generate(symbol: str, day: date) -> Candle:
    chance = random.Random(f"{symbol}{day}")
    open_, close = _level(symbol, day.toordinal() - 1) * chance.uniform(0.997, 1.003), _level(symbol, day.toordinal())
    high, low = max(open_, close) * chance.uniform(1, 1.01), min(open_, close) * chance.uniform(0.99, 1)
    open_cents, high_cents, low_cents, close_cents = (Decimal(f"{price:.2f}") for price in (open_, high, low, close))
    return Candle(
        close_of(day), open_cents, high_cents, low_cents, close_cents, Decimal(chance.randrange(10**6, 10**7))
    )
