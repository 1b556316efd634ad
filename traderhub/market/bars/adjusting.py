"""One series serves raw, adjusted and as of a date, by the splits that sit beside it."""

import math
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from fractions import Fraction

import numpy as np

from traderhub.market.actions import Action, as_ratio, times
from traderhub.market.bars import periods
from traderhub.market.bars.bar_file import Label
from traderhub.market.bars.intervals import DAY, Adjustment
from traderhub.market.bars.series import Columns, exact, moment

_EPOCH = date(1970, 1, 1)


class History:
    """Stored bars with their actions, whose dividends are for each share that was held on the day.

    Where a file does not say what it is adjusted for, a split is in its prices already if they do not jump by it.
    """

    def __init__(
        self, stored: Columns, adjusted: Adjustment, actions: Iterable[Action], *, is_current: bool = False
    ) -> None:
        """A series that `is_current` is adjusted even for splits after its last bar, as a source's is."""
        actions = list(actions)
        self.night = periods.night(stored.time[-5000:]) if actions else 0
        known = [each for each in actions if is_current or start_of(each) <= stored.end[-1]]
        self.splits = [each for each in known if each.kind == "split"]
        self.dividends = [each for each in known if each.kind == "dividend" and adjusted != "splits-and-dividends"]
        self._in_the_prices = [each for each in self.splits if _is_in(stored, adjusted, each.ratio, self.start(each))]

    def start(self, action: Action) -> int:
        """When its ex-date begins in this market."""
        return start_of(action) + self.night

    def ahead(self, at: float) -> Fraction:
        """By how much the stored prices of that time are lower than those that traded."""
        return math.prod((each.ratio for each in self._in_the_prices if self.start(each) > at), start=Fraction(1))

    def as_traded(self, bars: Columns) -> Columns:
        return _restated(self._mended(bars), [(self.start(each), each.ratio) for each in self._in_the_prices])

    def as_of(self, bars: Columns, at: int) -> Columns:
        """In the shares of that time, so that neither an earlier split shows as a jump nor a later one at all."""
        missing = (each for each in self.splits if each not in self._in_the_prices and self.start(each) <= at)
        later = (each for each in self._in_the_prices if self.start(each) > at)
        return _restated(
            self._mended(bars),
            [*((self.start(each), 1 / each.ratio) for each in missing), *((math.inf, each.ratio) for each in later)],
        )

    def _mended(self, bars: Columns) -> Columns:
        """A raw week or month with a split in it opens in old shares and closes in new. It is put all in new."""
        for split in (each for each in self.splits if each not in self._in_the_prices):
            at, ratio = int(bars.end.searchsorted(self.start(split), "right")), float(split.ratio)
            if (
                at < len(bars.time)
                and bars.time[at] < self.start(split)
                and _jumps_by(bars.open[at], bars.close[at], ratio)
            ):
                open_, high, low = (column.copy() for column in bars[2:5])
                open_[at] /= ratio
                (high if ratio > 1 else low)[at] /= ratio
                prices = (open_[at], high[at], low[at], bars.close[at])
                high[at], low[at] = max(prices), min(prices)
                bars = bars._replace(open=open_, high=high, low=low)
        return bars

    def actions_as_of(self, at: int) -> tuple[Action, ...]:
        """Those that had happened, with dividends in the shares of that time."""
        splits = [each for each in self.splits if start_of(each) <= at]
        paid = (each for each in self.dividends if start_of(each) <= at)
        return (*splits, *(each.but(amount=times(each.amount, 1 / _since(each, splits))) for each in paid))

    def as_paid(self, action: Action, subunits: int = 1) -> Action:
        """A dividend that was listed in the same shares and unit as the stored prices."""
        if action.kind == "split":
            return action
        return action.but(amount=times(action.amount, _since(action, self._in_the_prices)) / Decimal(subunits))


def listed_in(label: Label) -> list[Action]:
    """What a source listed with its bars. Its dividends are for each of today's shares."""
    splits = [Action.split(moment(at).date(), as_ratio(ratio)) for at, ratio in label.splits.items()]
    paid = (Action(kind="dividend", on=moment(at).date(), amount=exact(each)) for at, each in label.dividends.items())
    return [*splits, *(each.but(amount=times(each.amount, _since(each, splits))) for each in paid)]


def start_of(action: Action) -> int:
    return (action.on - _EPOCH).days * DAY


def _since(action: Action, splits: Iterable[Action]) -> Fraction:
    return math.prod((each.ratio for each in splits if each.on > action.on), start=Fraction(1))


def _is_in(stored: Columns, adjusted: Adjustment, ratio: Fraction, start: int) -> bool:
    if adjusted != "unknown":
        return adjusted != "none"
    place = int(stored.end.searchsorted(start, "right"))
    return 0 < place < len(stored.time) and not _jumps_by(stored.close[place - 1], stored.close[place], float(ratio))


def _jumps_by(before: float, after: float, ratio: float) -> bool:
    return min(before, after) > 0 and abs(math.log(before / after / ratio)) < abs(math.log(before / after))


def _restated(bars: Columns, steps: Iterable[tuple[float, Fraction]]) -> Columns:
    """Each step multiplies the prices of the bars that had ended by its time."""
    factors = None
    for until, ratio in steps:
        if ratio != 1 and (count := int(bars.end.searchsorted(until, "right"))):
            factors = np.ones(len(bars.time)) if factors is None else factors
            factors[:count] *= float(ratio)
    return bars if factors is None else bars.repriced(factors)._replace(volume=(bars.volume / factors).round(4))
