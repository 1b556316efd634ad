"""Realized and unrealized P&L, fees and income, added up under one heading."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from alice_uta.core.instruments import ZERO, Mode
from alice_uta.ledger.bookkeeping import EARNED, EARNED_IN_ALL
from alice_uta.ledger.periods import GRAINS, Grain, Span
from alice_uta.reports.marking import Standing, marked
from alice_uta.reports.valuing import Converter

By = Literal["symbol", "workspace", "account", "day", "week", "month", "year"]


@dataclass(slots=True)
class OpenGain:
    """A sum of which some parts may not be known. It is None only where none is."""

    known: Decimal | None = None
    any_unknown: bool = False

    def add(self, gain: Decimal | None) -> None:
        if gain is None:
            self.any_unknown = True
        else:
            self.known = (self.known or ZERO) + gain

    @property
    def value(self) -> Decimal | None:
        return ZERO if self.known is None and not self.any_unknown else self.known


@dataclass(slots=True)
class Earnings:
    realized: Decimal = ZERO
    fees: Decimal = ZERO
    income: Decimal = ZERO
    unrealized: OpenGain = field(default_factory=OpenGain)

    @property
    def booked(self) -> Decimal:
        return self.realized + self.income - self.fees


class Statement:
    """Each mode has rows and a total of its own."""

    def __init__(self, span: Span, by: By, symbol: str | None, author: str | None) -> None:
        self._span, self._by, self._only = span, by, {"symbol": symbol, "author": author}
        self.grain: Grain | None = next((grain for grain in GRAINS if grain == by), None)
        self.rows: dict[tuple[Mode, str], Earnings] = defaultdict(Earnings)
        self.totals: dict[Mode, Earnings] = {}

    def add(self, standing: Standing, converter: Converter) -> None:
        account, mode = converter.account, converter.account.mode
        total = self.totals.setdefault(mode, Earnings())
        key = {"symbol": ["symbol"], "workspace": ["author"]}.get(self._by, [])
        source = EARNED if key or any(self._only.values()) else EARNED_IN_ALL
        with account.ledger.reading():
            found = list(
                source.totals(account.ledger.execute, self._span, ["currency", *key], self.grain, **self._only)
            )
        for period, (currency, *name), (realized, fees, income) in found:
            if rate := converter.rate_of(currency):
                for earnings in (total, self.rows[mode, period or (name[0] if name else account.id)]):
                    earnings.realized += realized * rate
                    earnings.fees += fees * rate
                    earnings.income += income * rate
        for lots in () if self._span.until else marked(standing, converter, Span(), None, **self._only):
            total.unrealized.add(lots.gain)
            if not self.grain:
                heading = {"symbol": lots.symbol, "workspace": lots.author}.get(self._by, account.id)
                self.rows[mode, heading].unrealized.add(lots.gain)
