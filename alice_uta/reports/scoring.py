"""How decisions turned out. Each counts in the period in which it was made, whenever its lots close."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from alice_uta.core.prices import ONE, ZERO, Mode, Quote
from alice_uta.ledger import books
from alice_uta.ledger.bookkeeping import DECIDED
from alice_uta.ledger.books import Rejection
from alice_uta.ledger.periods import Grain, Span, label
from alice_uta.reports.marking import Standing, marked
from alice_uta.reports.pnl import OpenGain
from alice_uta.reports.valuing import Converter
from gateway.api import AliceError

SPLIT_SIZED = 1.3  # where splits cannot be looked up, a price that has moved by less than this factor had none

Splits = list[tuple[date, Decimal]]


@dataclass(slots=True)
class Score:
    pushed: int = 0
    rejected: int = 0
    closed: int = 0
    won: int = 0
    realized: Decimal = ZERO
    fees: Decimal = ZERO
    income: Decimal = ZERO
    unrealized: OpenGain = field(default_factory=OpenGain)
    hypothetical: OpenGain = field(default_factory=OpenGain)


class Scores:
    def __init__(self, span: Span, grain: Grain | None, author: str | None) -> None:
        self._span, self._grain, self._author = span, grain, author
        self.rows: dict[tuple[Mode, str, str], Score] = defaultdict(Score)  # by mode, period and author
        self.forgone: dict[tuple[str, str], OpenGain] = defaultdict(OpenGain)  # by account and hash

    def add(self, standing: Standing, converter: Converter) -> None:
        account, mode = converter.account, converter.account.mode
        totals = converter.totals(DECIDED, self._span, DECIDED.keys, self._grain, author=self._author)
        for (period, (_, author), (realized, fees, income, pushed, rejected, closed, won)), rate in totals:
            score = self.rows[mode, period, author]
            score.pushed += int(pushed)
            score.rejected += int(rejected)
            if rate:
                score.closed += int(closed)
                score.won += int(won)
                score.realized += realized * rate
                score.fees += fees * rate
                score.income += income * rate
        for lots in marked(standing, converter, self._span, self._grain, author=self._author):
            self.rows[mode, lots.period, lots.author].unrealized.add(lots.gain)
        rejections = list(books.rejections(account.ledger, self._span, self._author))
        first_days = {each.symbol: each.day for each in sorted(rejections, key=lambda each: each.day, reverse=True)}
        quotes = account.quotes(first_days) if standing.holdings else {}
        splits = {symbol: _unrecorded_splits(converter, symbol, first_days[symbol]) for symbol in quotes}
        for each in rejections:
            gain = _would_have_made(each, quotes.get(each.symbol), splits.get(each.symbol), converter)
            period = label(each.day, self._grain) if self._grain else ""
            self.rows[mode, period, each.author].hypothetical.add(gain)
            self.forgone[account.id, each.hash].add(gain)


def _would_have_made(
    rejection: Rejection, quote: Quote | None, splits: Splits | None, converter: Converter
) -> Decimal | None:
    """Filled in full at the price when it was committed, with no fee, stop or target, and never closed."""
    symbol = rejection.symbol
    if not quote or not rejection.cost:
        converter.leave_out(f"rejected orders in {symbol} are left out, for want of a price then or now")
        return None
    shares = math.prod((ratio for day, ratio in splits if day > rejection.day), start=ONE) if splits else ONE
    worth = rejection.qty * shares * quote.price
    if splits is None and not 1 / SPLIT_SIZED < worth / rejection.cost < SPLIT_SIZED:
        converter.leave_out(f"rejected orders in {symbol} are left out: it may have been split since")
        return None
    return (worth - rejection.cost) * quote.multiplier * quote.fx * converter.rate


def _unrecorded_splits(converter: Converter, symbol: str, after: date) -> Splits | None:
    """A broker reports no split of what is not held. None if they cannot be looked up."""
    account = converter.account
    if account.simulator or "/" in symbol or after >= account.today():
        return []
    try:
        public = converter.valuer.public_splits(symbol, after)
    except AliceError:
        return None
    recorded = [account.day_of(at) for at, _ in books.splits(account.ledger, symbol)]
    return [(day, ratio) for day, ratio in public if all(abs((day - other).days) > 7 for other in recorded)]
