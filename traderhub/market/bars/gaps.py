"""Jumps in the prices that no recorded split explains. Nothing in the prices tells a split from a crash."""

from datetime import date
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from traderhub.market.bars.series import Bars, moment

_USUAL = (Fraction(3, 2), *map(Fraction, (2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50)))
_NEAR = 0.06  # a share moves overnight too


class Gap(NamedTuple):
    on: date
    before: float
    after: float

    @property
    def split(self) -> Fraction | None:
        """The usual ratio that it is near, if any."""
        ratios = (*_USUAL, *(1 / each for each in _USUAL[1:]))
        nearest = min(ratios, key=lambda each: abs(self.before / self.after / each - 1))
        return nearest if abs(self.before / self.after / nearest - 1) <= _NEAR else None

    def __str__(self) -> str:
        return f"the price gaps from {self.before:g} to {self.after:g} on {self.on}"


def unexplained(bars: Bars) -> list[Gap]:
    """Oldest first, in the finest bars that there are."""
    if not bars.may_hide_splits:
        return []
    columns, known = bars.finest().columns, {each.on for each in bars.actions if each.kind == "split"}
    opens, before = columns.open[1:], columns.close[:-1]
    places = np.flatnonzero((opens < before * 0.7) | (opens > before * 1.85))[-1000:]
    gaps = (Gap(moment(columns.time[at + 1]).date(), float(before[at]), float(opens[at])) for at in places)
    priced = (each for each in gaps if each.on not in known and min(each.before, each.after) > 0)
    return [each for each in priced if each.split or not 0.55 <= each.after / each.before <= 1.9]
