"""Currency rates and past closes. A simulated account has only its own bars, up to its own clock."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple, TypeVar

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import Survey
from alice_uta.brokers.sim.broker import Simulator
from alice_uta.core.instruments import ONE
from alice_uta.ledger import books
from alice_uta.ledger.lots import UNKNOWN
from alice_uta.ledger.periods import DAY, day_of
from alice_uta.ports import MarketData
from alice_uta.reports import returns
from alice_uta.settings import Portfolio
from gateway.api import AliceError, NotFound, Service, Services, Unavailable
from gateway.storage.config import Config

T = TypeVar("T")

MOST_SERIES_KEPT = 256


class Closes(NamedTuple):
    source: str
    prices: Mapping[date, float]  # oldest first


@dataclass
class Converter:
    """Turns one account's amounts into a base currency, and notes what it had to leave out."""

    account: Account
    own: str
    base: str
    valuer: "Valuer"

    def __post_init__(self) -> None:
        self.rate = self.valuer.rate(self.own, self.base)
        self.gaps: list[str] = []
        self._rates: dict[str, Decimal | None] = {"": self.rate, self.own: self.rate}

    def rate_of(self, currency: str) -> Decimal | None:
        if currency not in self._rates:
            try:
                self._rates[currency] = self.valuer.rate(currency, self.base)
            except AliceError as error:
                self._rates[currency] = None
                self.leave_out(f"some amounts are left out: {error.message}")
        return self._rates[currency]

    def leave_out(self, what: str) -> None:
        if (gap := f"{self.account.id}: {what}") not in self.gaps:
            self.gaps.append(gap)


class Valuer(Service):
    def __init__(self, services: Services, config: Config) -> None:
        self._services, self._config = services, config
        self._read: dict[object, Closes] = {}

    @property
    def _market(self) -> MarketData:
        """Not loaded until an account needs it."""
        return self._services.get(MarketData)

    def rate(self, currency: str, base: str) -> Decimal:
        """Today's. One that cannot be had is an error, and never 1."""
        if currency == base:
            return ONE
        if currency == UNKNOWN:
            raise Unavailable("the broker does not know what a holding cost", code="no-cost")
        try:
            return self._market.rate(currency, base).price
        except AliceError as error:
            raise Unavailable(f"there is no rate from {currency} to {base} ({error.message})", code="no-rate") from None

    def in_one_currency(
        self, survey: Survey[T], currency_of: Callable[[T], str], wanted: str | None
    ) -> tuple[str, Survey[tuple[T, Converter]]]:
        """The base, which unless it is named is the one that the accounts share. One with no rate to it fails."""
        own = {currency_of(answer) for _, answer in survey.answers}
        base = wanted.upper() if wanted else own.pop() if len(own) == 1 else self._config.get(Portfolio).currency
        answers, failures = [], list(survey.failures)
        for account, answer in survey.answers:
            try:
                answers.append((account, (answer, Converter(account, currency_of(answer), base, self))))
            except AliceError as error:
                failures.append(f"{account.id}: {error.message}")
        if failures and not answers:
            raise Unavailable("; ".join(failures), "leave out --currency, and ask for one account", code="no-rate")
        return base, Survey(answers, failures)

    def benchmark(self, account: Account) -> str:
        """A simulated account with no bars of its own lives in the generated market."""
        simulator = _simulator(account)
        return "MARKET" if simulator and not simulator.has_loaded_bars else self._config.get(Portfolio).benchmark

    def closes(self, account: Account, symbol: str, since: date) -> Closes:
        """Daily, and restated for splits."""
        if not (simulator := _simulator(account)):
            return self._public_closes(symbol.partition(":")[0], since, account.today())  # a perpetual follows its pair
        source, prices = simulator.closes(symbol, since)
        for at, ratio in books.splits(account.ledger, symbol):
            if (effective := day_of(at)) > since:
                prices = {day: close / float(ratio) if day < effective else close for day, close in prices.items()}
        return Closes(source, prices)

    def ranges(self, account: Account, symbol: str, since: date) -> list[tuple[float, float, float]]:
        """Each day's high, low and close, oldest first, and restated for splits."""
        if not (simulator := _simulator(account)):
            series = self._market.daily(symbol.partition(":")[0], since, account.today() + DAY)
            if series.stale:
                raise Unavailable(f"the daily bars of {symbol} are stale", "use --percent", code="stale")
            return [(float(bar.high), float(bar.low), float(bar.close)) for bar in series]
        found, splits = [], books.splits(account.ledger, symbol)
        for day, group in groupby(simulator.candles(symbol, since), lambda candle: candle.at.date()):
            candles, shares = list(group), float(math.prod(ratio for at, ratio in splits if day < day_of(at)))
            high, low = max(each.high for each in candles), min(each.low for each in candles)
            found.append((float(high) / shares, float(low) / shares, float(candles[-1].close) / shares))
        return found

    def returns_on(self, account: Account, symbol: str, days: Sequence[date]) -> tuple[str, list[float]]:
        """A symbol's change from each of the days to the next, and the source."""
        source, closes = self.closes(account, symbol, days[0] - returns.LONGEST_CLOSURE)
        prices = returns.prices_on(days, closes)
        if None in prices:
            raise NotFound(f"{symbol} has no close on or just before {days[prices.index(None)]}", code="no-data")
        return source, returns.changes(list(filter(None, prices)))

    def public_splits(self, symbol: str, after: date) -> list[tuple[date, Decimal]]:
        return [(each.on, each.amount) for each in self._market.actions_since(symbol, after) if each.kind == "split"]

    def _public_closes(self, symbol: str, since: date, today: date) -> Closes:
        series = self._market.daily(symbol, since, today + DAY)
        first = next(iter(series))
        key = (symbol, first, series.source, series.as_of, series.stale)
        if not (closes := self._read.get(key)):
            if len(self._read) >= MOST_SERIES_KEPT:
                self._read.clear()
            prices = {bar.time: float(bar.close) for bar in series if bar.close > 0}
            closes = self._read[key] = Closes(series.source + " (stale)" * series.stale, prices)
        return closes


def _simulator(account: Account) -> Simulator | None:
    return broker if account.mode == "sim" and isinstance(broker := account.broker, Simulator) else None
