"""What an account has done today, for the guards and grants that count by the day."""

from datetime import date, datetime, timedelta
from decimal import Decimal

from pydantic import BaseModel

from gateway.api.values import Number

LONG_WEEKEND = timedelta(days=4)


class Tally(BaseModel, defer_build=True):
    """A day opens at the last equity seen before it, so that a gap at the open counts as that day's loss."""

    day: date | None = None
    orders: dict[str, int] = {}  # by symbol
    granted: dict[str, Number] = {}  # by grant
    opening_equity: Number | None = None
    last_equity: Number | None = None
    last_order: dict[str, datetime] = {}  # by symbol; kept across days

    def on(self, day: date) -> "Tally":
        """This tally, or a fresh one if `day` is later. A clock that is set back starts no new day."""
        if self.day and day <= self.day:
            return self
        carried = self.last_equity if self.day and day - self.day <= LONG_WEEKEND else None
        return Tally(day=day, opening_equity=carried, last_order=self.last_order)

    def see_equity(self, equity: Decimal) -> None:
        self.last_equity = equity
        if self.opening_equity is None:
            self.opening_equity = equity

    def see_transfer(self, amount: Decimal) -> None:
        """A deposit is no gain, and a withdrawal no loss."""
        if self.opening_equity is not None:
            self.opening_equity += amount
        if self.last_equity is not None:
            self.last_equity += amount
