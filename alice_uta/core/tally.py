"""What an account has done today, for the guards and grants that count by the day, and for the day's P&L."""

from collections import Counter
from datetime import date, datetime, timedelta
from decimal import Decimal

from pydantic import BaseModel

from gateway.api.values import Number, Value

LONG_WEEKEND = timedelta(days=4)
DAY = timedelta(days=1)
CLOCKS_AGREE = timedelta(minutes=1)  # a broker's and ours


class Mark(Value):
    """Equity at one time, plus the deposits since then, less withdrawals."""

    equity: Number
    at: datetime | None = None

    def after_transfer(self, amount: Decimal, at: datetime) -> "Mark":
        """A transfer that the broker lists late was in the equity already."""
        return self if self.at and at < self.at - CLOCKS_AGREE else self.but(equity=self.equity + amount)


class Tally(BaseModel, defer_build=True):
    """A day opens at the last equity seen before it, so that a gap at the open counts as that day's loss."""

    day: date | None = None
    orders: dict[str, int] = {}  # by symbol
    granted: dict[str, Number] = {}  # by grant
    opening: Mark | None = None
    last: Mark | None = None
    last_order: dict[str, datetime] = {}  # by symbol; kept across days
    before: "Tally | None" = None  # of the day that came before, in case the clock was wrong to leave it
    left: date | None = None  # the day from which the clock was set back

    def on(self, day: date) -> "Tally":
        """This tally, or a fresh one if `day` is later. A clock that is set back starts no new day."""
        if self.day and self.day - DAY <= day <= self.day:
            return self
        if self.day and (day < self.day or day == self.left):
            return self._corrected(day)
        carried = self.last if self.day and day - self.day <= LONG_WEEKEND else None
        before = self.model_copy(update={"before": None})
        return Tally(day=day, opening=carried, last_order=self.last_order, before=before)

    def loss(self, equity: Decimal) -> Decimal:
        """Today's, net of transfers. It is negative for a gain."""
        return self.opening.equity - equity if self.opening else Decimal(0)

    def see_equity(self, mark: Mark) -> None:
        self.opening, self.last = self.opening or mark, mark

    def see_transfer(self, amount: Decimal, at: datetime) -> None:
        """A deposit is no gain, and a withdrawal no loss."""
        self.opening, self.last = (mark and mark.after_transfer(amount, at) for mark in (self.opening, self.last))
        if self.before:
            self.before = self.before.model_copy()
            self.before.see_transfer(amount, at)

    def _corrected(self, day: date) -> "Tally":
        """What was done under a wrong date counts for the last day that came before it, or else for this one."""
        before = self.before
        if not (before and before.day and before.day <= day and day != self.left):
            return self.model_copy(update={"day": day, "left": self.day}, deep=True)
        orders, granted = Counter(before.orders), Counter(before.granted)
        orders.update(self.orders)
        granted.update(self.granted)
        merged = {
            "orders": dict(orders),
            "granted": dict(granted),
            "last_order": dict(self.last_order),
            "left": self.day,
        }
        return before.model_copy(update=merged).on(day)
