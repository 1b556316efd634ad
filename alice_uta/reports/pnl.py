"""Realized and unrealized P&L, fees and income, added up under one heading."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from alice_uta.core.prices import ZERO, Mode
from alice_uta.ledger import books
from alice_uta.ledger.bookkeeping import EARNED, EARNED_IN_ALL, REVALUED
from alice_uta.ledger.lots import OWN
from alice_uta.ledger.periods import GRAINS, Grain, Span
from alice_uta.reports.marking import Marked, Standing, marked
from alice_uta.reports.snapshots import Snapshots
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
    currency_gain: Decimal = ZERO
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

    def add(self, standing: Standing, converter: Converter, snapshots: Snapshots) -> None:
        account, mode = converter.account, converter.account.mode
        total = self.totals.setdefault(mode, Earnings())
        key = {"symbol": ["symbol"], "workspace": ["author"]}.get(self._by, [])
        source = EARNED if key or any(self._only.values()) else EARNED_IN_ALL
        found = converter.totals(source, self._span, ["currency", *key], self.grain, **self._only)
        for (period, (_, *name), (realized, fees, income)), rate in found:
            if rate:
                for earnings in (total, self.rows[mode, period or (name[0] if name else account.id)]):
                    earnings.realized += realized * rate
                    earnings.fees += fees * rate
                    earnings.income += income * rate
        open_lots = [] if self._span.until else list(marked(standing, converter, Span(), None, **self._only))
        for lots in open_lots:
            total.unrealized.add(lots.gain)
            if not self.grain:
                heading = {"symbol": lots.symbol, "workspace": lots.author}.get(self._by, account.id)
                self.rows[mode, heading].unrealized.add(lots.gain)
        if not any(self._only.values()):
            total.currency_gain += _currency_gain(standing, converter, self._span, open_lots, snapshots)


def _currency_gain(
    standing: Standing, converter: Converter, span: Span, open_lots: list[Marked], snapshots: Snapshots
) -> Decimal:
    """What cash in other currencies has gained and, over the whole history, the account's own against the report's.

    Every sum is counted at the rate of the day on which it came, so this is what makes net P&L the change in equity.
    """
    account, now = converter.account, converter.rate
    revalued = list(converter.totals(REVALUED, span, REVALUED.keys, None))
    gain = sum((each.amounts[0] * (rate or ZERO) for each, rate in revalued), ZERO)
    if converter.own == converter.base or not (span.is_all and standing.holdings):
        return gain
    earned = converter.totals(EARNED_IN_ALL, span, EARNED_IN_ALL.keys, None)
    came = [(realized - fees + income, rate) for (_, (code,), (realized, fees, income)), rate in earned if code == OWN]
    came += [(each.amounts[0], rate) for each, rate in revalued]
    transfers = ((at, amount) for at, amount in books.transfers(account.ledger) if amount.currency == OWN)
    came += [(amount.value, converter.rate_of(OWN, account.day_of(at))) for at, amount in transfers]
    open_gain = sum((lots.gain or ZERO for lots in open_lots), ZERO) / now
    opened = snapshots.first_day(account)
    came.append(
        (standing.holdings.equity - open_gain - sum(amount for amount, _ in came), converter.rate_of(OWN, opened))
    )
    return gain + sum((amount * (now - rate) for amount, rate in came if rate), ZERO)
