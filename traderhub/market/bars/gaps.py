"""Jumps in the prices that no recorded split explains. Nothing in the prices tells a split from a crash."""

from datetime import date
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from gateway.api import BadInput
from traderhub.market.bars.adjusting import start_of
from traderhub.market.bars.intervals import DAY, SECONDS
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

    def refusal(self, symbol: str, what: str) -> BadInput:
        assert self.split
        ratio = f"{self.split.numerator}:{self.split.denominator}"
        record = f"alice market split --symbol {symbol} --on {self.on} --ratio {ratio}"
        message = f"{what}: {self}, which looks like a split of {symbol} that is not recorded"
        return BadInput(
            message, f"the owner can say what it is: {record} (or --ratio 1 for a real move)", code="unrecorded-split"
        )

    def __str__(self) -> str:
        return f"the price gaps from {self.before:g} to {self.after:g} on {self.on}"


def unexplained(bars: Bars) -> list[Gap]:
    """Oldest first, in the finest bars that there are."""
    if not bars.may_hide_splits:
        return []
    fine = bars.finest()
    columns, is_long = fine.columns, SECONDS[fine.interval] > DAY
    known = columns.end.searchsorted([start_of(each) for each in bars.actions if each.kind == "split"], "right")
    before, after = (
        columns.close[:-1],
        (columns.close if is_long else columns.open)[1:],
    )  # a split may fall within a week
    with np.errstate(all="ignore"):
        moves = after / before
    places = np.flatnonzero((moves < (0.55 if is_long else 0.7)) | (moves > 1.85))[-1000:]
    days = {each.on for each in bars.actions if each.kind == "split"}
    gaps = (
        Gap(moment(columns.time[at + 1]).date(), float(before[at]), float(after[at]))
        for at in places
        if at + 1 not in known
    )
    priced = (each for each in gaps if each.on not in days and min(each.before, each.after) > 0)
    return [each for each in priced if each.split or not 0.55 <= each.after / each.before <= 1.9]
