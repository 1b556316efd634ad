"""Trades from signals: a fast path for the simulated exchange's rules, to which a property test holds it.

It jumps from one trade to the next, so its Python loop runs once a trade and not once a bar.
"""

import math
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gateway.api import BadInput
from traderhub.market.bars.series import Columns, Floats

MAX_TRADES = 200_000
REASONS = ("signal", "stop", "target", "trail", "time", "ruin", "open")
SIGNAL, STOP, TARGET, TRAIL, TIME, RUIN, OPEN = range(len(REASONS))

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Rules:
    """Rates are fractions of the price. Where a limit is 0, there is none."""

    cash: float
    direction: int = 1  # -1 sells short
    stop: float = 0
    target: float = 0
    trail: float = 0
    hold: int | None = None
    fee: float = 0
    fee_rate: float = 0
    slippage: float = 0
    lot: float = 0
    dividends: Sequence[tuple[int, float]] = ()  # for each share, by the first bar that trades without it
    periods: Sequence[int] = ()  # the first bar of each of the longer ones that `hold` counts, if it counts those

    @property
    def has_stops(self) -> bool:
        return bool(self.stop or self.target or self.trail or self.direction < 0)

    def expiry(self, entry: int) -> float:
        """The bar at whose open `hold` closes a position."""
        if not self.hold or not len(self.periods):
            return entry + (self.hold or math.inf)
        later = bisect_right(self.periods, entry) - 1 + self.hold
        return self.periods[later] if later < len(self.periods) else math.inf

    def charge(self, value: float) -> float:
        """For one fill, in whole cents."""
        return math.floor((self.fee + value * self.fee_rate) * 100 + 0.5) / 100


class Trades(NamedTuple):
    """A column each. Bars are places in the series, and a size is negative for a short."""

    entry_bar: Floats
    exit_bar: Floats
    entry_price: Floats
    exit_price: Floats
    size: Floats
    entry_fee: Floats
    exit_fee: Floats
    reason: Floats
    income: Floats

    @property
    def pnl(self) -> Floats:
        return self.size * (self.exit_price - self.entry_price) - self.entry_fee - self.exit_fee + self.income


def play(bars: Columns, entries: Flags, exits: Flags, rules: Rules) -> tuple[Trades, int]:
    """The trades, and how many entries the cash could not pay for. A signal at a close fills at the next open."""
    count, direction, cash, skipped = len(bars.time), rules.direction, rules.cash, 0
    next_entry, next_exit, opens = _next_true(entries), _next_true(exits), bars.open.data
    stops = _Stops(bars, rules) if rules.has_stops else None
    rows, bar = array("d"), 0
    has_fees, ex_bars = rules.fee or rules.fee_rate, [bar for bar, _ in rules.dividends]
    while (first := next_entry[bar] + 1) < count and cash > 0:
        entry_price = opens[first] * (1 + direction * rules.slippage)
        size = (cash - rules.fee) / (entry_price * (1 + rules.fee_rate))
        if rules.lot:
            size = math.floor(size / rules.lot + 1e-9) * rules.lot
        if size <= 0:
            bar, skipped = first, skipped + 1
            continue
        bar, reason = next_exit[first] + 1, SIGNAL
        if rules.hold and (expiry := rules.expiry(first)) < bar:
            bar, reason = int(expiry), TIME
        if stops and (hit := stops.first_hit(first, min(bar, count), entry_price)):
            bar, exit_price, reason = hit
        elif bar < count:
            exit_price = opens[bar]
        else:
            bar, exit_price, reason = count - 1, float(bars.close[-1]), OPEN
        if reason not in (TARGET, OPEN):
            exit_price *= 1 - direction * rules.slippage
        entry_fee = exit_fee = income = 0.0
        if has_fees:
            entry_fee, exit_fee = (
                rules.charge(size * entry_price),
                0 if reason == OPEN else rules.charge(size * exit_price),
            )
        if ex_bars:
            owed = rules.dividends[bisect_right(ex_bars, first) : bisect_right(ex_bars, bar)]
            income = sum(round(direction * size * amount, 2) for _, amount in owed)
        cash += direction * size * (exit_price - entry_price) - entry_fee - exit_fee + income
        rows.extend((first, bar, entry_price, exit_price, direction * size, entry_fee, exit_fee, reason, income))
        if len(rows) > MAX_TRADES * len(Trades._fields):
            raise BadInput(f"the rule makes over {MAX_TRADES:,} trades", "use a later --since, or longer bars")
        if cash > 1e24:
            raise BadInput("the rule's equity grows beyond any real sum", "check the bars for a wrong price")
    return Trades._make(np.array(rows).reshape(-1, len(Trades._fields)).T), skipped


def hold_throughout(bars: Columns, costs: Rules) -> Trades:
    """Bought at the first open that a rule could have used."""
    ends, dividends = bars.rows(np.array([0, 1, -1])), [(2, amount) for bar, amount in costs.dividends if bar > 1]
    trades, _ = play(ends, np.array([True, False, False]), np.zeros(3, bool), replace(costs, dividends=dividends))
    return trades._replace(exit_bar=np.full_like(trades.exit_bar, len(bars.time) - 1))


def _next_true(flags: Flags) -> memoryview:
    """For each bar, the first at or after it that is flagged, or the number of bars if none is."""
    places = np.where(flags, np.arange(len(flags), dtype=np.int32), np.int32(len(flags)))
    return np.minimum.accumulate(places[::-1])[::-1].data


class _Stops:
    """A short's prices are negated, which makes it a long."""

    def __init__(self, bars: Columns, rules: Rules) -> None:
        self._rules = rules
        self._open, self._close = bars.open, bars.close
        self._best, self._worst = (bars.high, bars.low) if rules.direction > 0 else (-bars.low, -bars.high)

    def first_hit(self, start: int, end: int, entry_price: float) -> tuple[int, float, int] | None:
        """The bar, price and reason. Ever longer stretches are searched, so an early hit costs little.

        A bar is taken to go from its open to its bad side, to its good side, and then to its close.
        """
        rules, sign = self._rules, self._rules.direction
        peak, width, behind = -math.inf, 64, 1 - sign * rules.trail
        stop = (sign - (rules.stop or 1)) * entry_price  # with none, a short is closed once it has lost everything
        target = (sign + (rules.target or math.inf)) * entry_price
        while start < end:
            some = slice(start, min(start + width, end))
            best, worst = self._best[some], self._worst[some]
            hits = worst <= stop
            if rules.target:
                hits |= best >= target
            if rules.trail:
                peaks = np.maximum.accumulate(np.append(peak, best))
                peak, trailing = peaks[-1], np.maximum(peaks[:-1], sign * self._open[some]) * behind
                hits |= (worst <= trailing) | (sign * self._close[some] <= peaks[1:] * behind)
            if hits[place := int(hits.argmax())]:
                level, reason, opening = stop, STOP if rules.stop else RUIN, sign * float(self._open[start + place])
                if rules.trail and trailing[place] > stop:
                    level, reason = float(trailing[place]), TRAIL
                if opening >= target:
                    return start + place, sign * max(opening * (1 - sign * rules.slippage), target), TARGET
                if worst[place] <= level:
                    return start + place, sign * min(opening, level), reason
                if best[place] >= target:
                    return start + place, sign * target, TARGET
                return start + place, sign * float(peaks[place + 1]) * behind, TRAIL
            start, width = start + width, width * 4
        return None
