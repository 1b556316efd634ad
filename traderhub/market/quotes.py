"""Live quotes, from the first source that has a fresh one. Nothing here reads an imported file."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from gateway.api import AliceError, Clock, Home, Service, Unavailable, Value
from gateway.api.values import spell_duration
from gateway.fetching.fetcher import Fetcher, Request
from gateway.fetching.response_cache import ResponseCache
from gateway.storage.config import Config
from traderhub.market.instruments import CURRENCIES, Instrument, identify
from traderhub.market.money import whole_unit
from traderhub.market.ports import Brokers
from traderhub.market.sessions import Calendars
from traderhub.market.settings import MarketSettings
from traderhub.market.sources import Source, no_prices, source_named, unknown_to

KEPT_FOR = timedelta(seconds=15)
DELAY = timedelta(minutes=20)  # the most by which a free quote trails its market
WITH_HOURS_UNKNOWN = timedelta(days=4)
WIDEST_SPREAD = Decimal("0.05")  # of the price; a bid or ask further from it is a leftover, not a market


class Quote(Value):
    symbol: str
    name: str | None = None
    kind: str
    price: Decimal
    bid: Decimal | None = None
    ask: Decimal | None = None
    previous_close: Decimal | None = None
    volume: Decimal | None = None
    currency: str | None
    source: str
    as_of: datetime
    market_open: bool | None = None
    stale_reason: str | None = None

    @property
    def stale(self) -> bool:
        return self.stale_reason is not None


class Quotes(Service):
    def __init__(
        self, home: Home, clock: Clock, config: Config, fetcher: Fetcher, calendars: Calendars, brokers: Brokers
    ) -> None:
        self._clock, self._config, self._fetcher = clock, config, fetcher
        self._calendars, self._brokers = calendars, brokers
        self._answers = ResponseCache(home / "cache/quotes")

    def many(self, symbols: Iterable[str], source: str | None = None) -> dict[str, Quote | AliceError]:
        """By each symbol as it was given. Where no source has a fresh quote, the newest is given, marked stale."""
        wanted = {typed: identify(typed) for typed in symbols}
        asked = {instrument: _as_the_market_names(instrument) for instrument in wanted.values()}
        found = self._best(asked.values(), source)
        return {
            typed: _turned(quote)
            if isinstance(quote := found[asked[instrument]], Quote) and asked[instrument] != instrument
            else quote
            for typed, instrument in wanted.items()
        }

    def one(self, symbol: str) -> Quote:
        quote = self.many([symbol])[symbol]
        if isinstance(quote, AliceError):
            raise quote
        return quote

    def rate(self, base: str, into: str) -> Quote:
        """One of them may be a coin."""
        if base == into:
            return Quote(
                symbol=f"{base}/{into}", kind="currency", price=1, currency=into, source="par", as_of=self._clock.now()
            )
        if base in CURRENCIES and into not in CURRENCIES:
            return _turned(self.one(f"{into}/{base}"))
        return self.one(f"{base}/{into}")

    def _best(self, instruments: Iterable[Instrument], source: str | None) -> dict[Instrument, Quote | AliceError]:
        order = self._config.get(MarketSettings).quotes
        untried = {
            instrument: [source_named(name) for name in ([source] if source else order.of(instrument.market))]
            for instrument in instruments
        }
        found = {
            instrument: quote for instrument, sources in untried.items() if (quote := self._recent(instrument, sources))
        }
        stale: dict[Instrument, list[Quote]] = defaultdict(list)
        failures: dict[Instrument, list[AliceError]] = defaultdict(list)
        while turn := {
            instrument: sources.pop(0) for instrument, sources in untried.items() if sources and instrument not in found
        }:
            for instrument, outcome in self._ask(turn).items():
                if isinstance(outcome, AliceError):
                    failures[instrument].append(outcome)
                    if isinstance(outcome, Unavailable) and (kept := self._kept(instrument, turn[instrument])):
                        stale[instrument].append(kept[0].but(stale_reason=outcome.message))
                elif outcome.stale:
                    stale[instrument].append(outcome)
                else:
                    found[instrument] = outcome
        return {
            instrument: found.get(instrument)
            or max(stale[instrument], key=lambda quote: quote.as_of, default=None)
            or no_prices("quote for", instrument.symbol, failures[instrument])
            for instrument in untried
        }

    def _recent(self, instrument: Instrument, sources: list[Source]) -> Quote | None:
        """One that was fetched a moment ago, or since its market shut."""
        now = self._clock.now()
        for quote, fetched in filter(None, (self._kept(instrument, source) for source in sources)):
            hours = instrument.hours(self._calendars, now)
            is_final = hours and hours.last_traded(now) + DELAY < fetched <= now
            if not quote.stale and (is_final or abs(now - fetched) < KEPT_FOR):
                return quote
        return None

    def _ask(self, turn: Mapping[Instrument, Source]) -> dict[Instrument, Quote | AliceError]:
        """One request to each source, side by side."""
        batches: dict[str, list[Instrument]] = defaultdict(list)
        outcomes: dict[Instrument, Quote | AliceError] = {}
        for instrument, source in turn.items():
            if source.module:
                batches[source.name].append(instrument)
            else:
                outcomes[instrument] = self._from_account(instrument, source)
        requests = [self._request(turn[instruments[0]], instruments) for instruments in batches.values()]
        for instruments, answer in zip(batches.values(), self._fetcher.gather(requests), strict=True):
            for instrument in instruments:
                if isinstance(answer, AliceError):
                    outcomes[instrument] = answer
                elif fields := answer.value.get(instrument.symbol):
                    outcomes[instrument] = self._judged(instrument, _quote(instrument, turn[instrument], fields))
                else:
                    outcomes[instrument] = unknown_to(turn[instrument].provider, instrument.symbol)
        return outcomes

    def _request(self, source: Source, instruments: list[Instrument]) -> Request:
        arguments = {**source.options, "symbols": sorted(instrument.symbol for instrument in instruments)}
        return Request(source.provider, source.function("quotes"), arguments, None, digest=partial(self._keep, source))

    def _keep(self, source: Source, answer: dict[str, Any]) -> dict[str, Any]:
        for symbol, fields in answer.items():
            self._answers.put(_key(source, symbol), fields, self._clock.now())
        return answer

    def _kept(self, instrument: Instrument, source: Source) -> tuple[Quote, datetime] | None:
        kept = self._answers.get(_key(source, instrument.symbol))
        return (self._judged(instrument, _quote(instrument, source, kept.value)), kept.at) if kept else None

    def _from_account(self, instrument: Instrument, source: Source) -> Quote | AliceError:
        try:
            theirs = self._brokers.quote(source.provider, instrument.symbol)
        except AliceError as error:
            return error
        fields = {name: getattr(theirs, name) for name in ("price", "bid", "ask", "currency")}
        fields |= {"kind": instrument.kind, "at": theirs.as_of.timestamp()}
        return self._judged(instrument, _quote(instrument, source, fields))

    def _judged(self, instrument: Instrument, quote: Quote) -> Quote:
        """The last close is not stale while the market is shut."""
        now = self._clock.now()
        hours = instrument.hours(self._calendars, now)
        is_old = quote.as_of < (hours.last_traded(now) - DELAY if hours else now - WITH_HOURS_UNKNOWN)
        age = spell_duration(timedelta(minutes=(now - quote.as_of) // timedelta(minutes=1))) if is_old else None
        if hours and not hours.is_open(now):
            quote = quote.but(bid=None, ask=None)
        return quote.but(market_open=hours and hours.is_open(now), stale_reason=age and f"its last trade was {age} ago")


def _as_the_market_names(instrument: Instrument) -> Instrument:
    """JPY/USD is quoted to two digits, and USD/JPY to six."""
    if instrument.market != "currency":
        return instrument
    return instrument.but(symbol="/".join(sorted(instrument.symbol.split("/"), key=CURRENCIES.index)))


def _turned(quote: Quote) -> Quote:
    base, counter = quote.symbol.split("/")
    prices = {"price": quote.price, "bid": quote.ask, "ask": quote.bid, "previous_close": quote.previous_close}
    inverses = {name: price and Decimal(f"{1 / price:.10g}") for name, price in prices.items()}
    return quote.but(symbol=f"{counter}/{base}", name=None, currency=base, volume=None, **inverses)


def _key(source: Source, symbol: str) -> str:
    return f"{source.name} {symbol}".encode().hex()


def _quote(instrument: Instrument, source: Source, fields: Mapping[str, Any]) -> Quote:
    currency, subunits = whole_unit(fields["currency"])
    price = Decimal(str(fields["price"])) / subunits
    bid, ask, before = (
        Decimal(str(fields[name])) / subunits if fields.get(name) else None for name in ("bid", "ask", "previous_close")
    )
    is_a_market = bid and ask and price * (1 - WIDEST_SPREAD) <= bid <= ask <= price * (1 + WIDEST_SPREAD)
    return Quote(
        symbol=instrument.symbol,
        name=fields.get("name"),
        kind=fields["kind"],
        price=price,
        bid=bid if is_a_market else None,
        ask=ask if is_a_market else None,
        previous_close=before,
        volume=fields.get("volume") or None,
        currency=currency,
        source=source.name,
        as_of=datetime.fromtimestamp(int(fields["at"]), UTC),
    )
