"""Currency rates and past closes. A simulated account has only its own bars, up to its own clock."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple, TypeVar

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import Survey
from alice_uta.brokers.sim.bar_source import Range
from alice_uta.core.holdings import Holdings
from alice_uta.core.prices import ONE
from alice_uta.ledger import books
from alice_uta.ledger.lots import OWN, UNKNOWN
from alice_uta.ledger.periods import DAY, Grain, Span, label
from alice_uta.ledger.rollup import Rollup, Total
from alice_uta.settings import Portfolio
from gateway.api import AliceError, NotFound, Service, Services, Unavailable
from gateway.storage.config import Config
from traderhub.market.feed import Feed
from traderhub.market.rates import DailyRates, Rates

T = TypeVar("T")

MOST_SERIES_KEPT = 256
LONGEST_CLOSURE = timedelta(days=7)


class Closes(NamedTuple):
    source: str
    prices: Mapping[date, float]  # oldest first
    currency: str | None = None


@dataclass
class Converter:
    """Turns one account's amounts into a base currency, and notes what it had to leave out."""

    account: Account
    own: str
    base: str
    valuer: "Valuer"

    def __post_init__(self) -> None:
        self.gaps: list[str] = []
        self._today = self._first = self.account.today()
        self._now: dict[str, Decimal] = {}
        self._past: dict[str, tuple[date, DailyRates]] = {}
        self.rate = self.on(self._today)

    def reach_back_to(self, day: date) -> None:
        """So that the rates of many days are read at once."""
        self._first = min(self._first, day)

    def on(self, day: date, currency: str = OWN) -> Decimal:
        """The rate of that day. One that cannot be had is an error, and never 1."""
        if (currency := currency or self.own) == self.base:
            return ONE
        if currency == UNKNOWN:
            raise Unavailable("the broker does not know what a holding cost", code="no-cost")
        if day >= self._today and not self.account.time.is_replay:
            if currency not in self._now:
                self._now[currency] = self.valuer.rates.now(currency, self.base)
            return self._now[currency]
        if currency not in self._past or day < self._past[currency][0]:
            self.reach_back_to(day)
            last = self._today if self.account.time.is_replay else self._today - DAY
            self._past[currency] = self._first, self.valuer.rates.daily(currency, self.base, self._first, last)
        return self._past[currency][1].on(day)

    def rate_of(self, currency: str, day: date | None = None) -> Decimal | None:
        """Today's by default. None, with a note, where there is none."""
        try:
            return self.on(day or self._today, currency)
        except AliceError as error:
            self.leave_out(f"some amounts are left out: {error.message}")
            return None

    def totals(
        self, rollup: Rollup, span: Span, keys: Sequence[str], grain: Grain | None, **equal: str | None
    ) -> Iterator[tuple[Total, Decimal | None]]:
        """Each with its rate. What has to be converted is read day by day. The first key is the currency."""
        ledger = self.account.ledger
        with ledger.reading():
            found = list(rollup.totals(ledger.execute, span, keys, grain, **equal))
            if is_dated := any((each.keys[0] or self.own) != self.base for each in found):
                found = list(rollup.totals(ledger.execute, span, keys, "day", **equal))
        if not is_dated:
            return ((each, ONE) for each in found)
        days = [date.fromisoformat(each.period) for each in found]
        self.reach_back_to(min(days))
        periods = (
            each._replace(period=label(day, grain) if grain else "") for each, day in zip(found, days, strict=True)
        )
        return ((each, self.rate_of(each.keys[0], day)) for each, day in zip(periods, days, strict=True))

    def holdings(self, held: Holdings) -> Holdings:
        """At today's rate."""
        sums = {name: getattr(held, name) * self.rate for name in ("cash", "equity", "buying_power")}
        positions = tuple(each.but(fx=each.fx and each.fx * self.rate) for each in held.positions)
        return held.but(currency=self.base, positions=positions, **sums)

    def leave_out(self, what: str) -> None:
        if (gap := f"{self.account.id}: {what}") not in self.gaps:
            self.gaps.append(gap)


class Valuer(Service):
    def __init__(self, services: Services, config: Config) -> None:
        self._services, self._config = services, config
        self._read: dict[object, Closes] = {}

    @property
    def _market(self) -> Feed:
        """Not loaded until an account needs it."""
        return self._services.get(Feed)

    @property
    def rates(self) -> Rates:
        return self._services.get(Rates)

    def base_for(self, own: Collection[str], wanted: str | None) -> str:
        return wanted or self._config.get(Portfolio).currency or (next(iter(own)) if len(own) == 1 else "USD")

    def converter(self, account: Account, own: str, wanted: str | None) -> Converter:
        """For a report on one account, whose currency is `own`."""
        return Converter(account, own, self.base_for({own}, wanted), self)

    def is_chosen(self, wanted: str | None) -> bool:
        return bool(wanted or self._config.get(Portfolio).currency)

    def in_one_currency(
        self, survey: Survey[T], currency_of: Callable[[T], str], wanted: str | None
    ) -> tuple[str, Survey[tuple[T, Converter]]]:
        """The base currency, and a converter for each account. One with no rate to it fails."""
        base = self.base_for({currency_of(answer) for _, answer in survey.answers}, wanted)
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
        """A simulated account with no bars to play lives in the generated market."""
        simulator = account.simulator
        return "MARKET" if simulator and not simulator.has_bars else self._config.get(Portfolio).benchmark

    def closes(self, account: Account, symbol: str, since: date) -> Closes:
        """Daily, and restated for splits."""
        if not account.simulator:
            return self._public_closes(symbol.partition(":")[0], since, account.today())  # a perpetual follows its pair
        source, days = _played(account, symbol, since)
        return Closes(source, {day: close for day, (_, _, close) in days.items()})

    def ranges(self, account: Account, symbol: str, since: date) -> list[Range]:
        """Each day's, oldest first, and restated for splits."""
        if account.simulator:
            return list(_played(account, symbol, since)[1].values())
        series = self._market.daily(symbol.partition(":")[0], since, account.today() + DAY)
        if series.stale:
            raise Unavailable(f"the daily bars of {symbol} are stale", "use --percent", code="stale")
        return [(float(bar.high), float(bar.low), float(bar.close)) for bar in series]

    def closes_on(self, account: Account, symbol: str, days: Sequence[date], currency: str) -> tuple[str, list[float]]:
        """The source, and a symbol's close on each of the days, in that currency if its own is known."""
        source, closes, own = self.closes(account, symbol, days[0] - LONGEST_CLOSURE)
        prices = prices_on(days, closes)
        if None in prices:
            raise NotFound(f"{symbol} has no close on or just before {days[prices.index(None)]}", code="no-data")
        own = own or (account.simulator.currency if account.simulator else currency)
        (converter := Converter(account, own, currency, self)).reach_back_to(days[0])
        return source, [(price or 0) * float(converter.on(day)) for day, price in zip(days, prices, strict=True)]

    def public_splits(self, symbol: str, after: date) -> list[tuple[date, Decimal]]:
        return [
            (each.on, each.amount / each.per)
            for each in self._market.actions_since(symbol, after)
            if each.kind == "split"
        ]

    def _public_closes(self, symbol: str, since: date, today: date) -> Closes:
        series = self._market.daily(symbol, since, today + DAY)
        first = next(iter(series))
        key = (symbol, first, series.source, series.as_of, series.stale)
        if not (closes := self._read.get(key)):
            if len(self._read) >= MOST_SERIES_KEPT:
                self._read.clear()
            prices = {bar.time: float(bar.close) for bar in series if bar.close > 0}
            closes = self._read[key] = Closes(series.source + " (stale)" * series.stale, prices, series.currency)
        return closes


def prices_on(days: Sequence[date], closes: Mapping[date, float]) -> list[float | None]:
    """The last close on or shortly before each day. `closes` are oldest first."""
    known = list(closes)

    def before(day: date) -> float | None:
        place = bisect_right(known, day)
        return closes[known[place - 1]] if place and day - known[place - 1] <= LONGEST_CLOSURE else None

    return [closes.get(day) or before(day) for day in days]


def _played(account: Account, symbol: str, since: date) -> tuple[str, dict[date, Range]]:
    """A simulated account's days, in the shares that it has now."""
    assert account.simulator
    source, ranges, recorded = account.simulator.days(symbol, since)
    splits = {each.on: float(each.ratio) for each in recorded if each.kind == "split"}
    splits |= {at.date(): float(ratio) for at, ratio in books.splits(account.ledger, symbol)}
    for on, ratio in (each for each in splits.items() if each[0] > since):
        ranges = {
            day: (high / ratio, low / ratio, close / ratio) if day < on else (high, low, close)
            for day, (high, low, close) in ranges.items()
        }
    return source, ranges
