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
from traderhub.market.instruments import CURRENCIES, Asset, identify
from traderhub.market.ports import Brokers
from traderhub.market.sessions import Calendars
from traderhub.market.settings import MarketSettings
from traderhub.market.sources import Source, no_prices, source_named, unknown_to
from traderhub.market.symbols import whole_unit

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
        asked = {asset: _as_the_market_names(asset) for asset in wanted.values()}
        found = self._best(asked.values(), source)
        return {
            typed: _turned(quote)
            if isinstance(quote := found[asked[asset]], Quote) and asked[asset] != asset
            else quote
            for typed, asset in wanted.items()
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

    def _best(self, assets: Iterable[Asset], source: str | None) -> dict[Asset, Quote | AliceError]:
        order = self._config.get(MarketSettings).quotes
        untried = {
            asset: [source_named(name) for name in ([source] if source else order.of(asset.asset_class))]
            for asset in assets
        }
        found = {asset: quote for asset, sources in untried.items() if (quote := self._recent(asset, sources))}
        stale: dict[Asset, list[Quote]] = defaultdict(list)
        failures: dict[Asset, list[AliceError]] = defaultdict(list)
        while turn := {asset: sources.pop(0) for asset, sources in untried.items() if sources and asset not in found}:
            for asset, outcome in self._ask(turn).items():
                if isinstance(outcome, AliceError):
                    failures[asset].append(outcome)
                    if isinstance(outcome, Unavailable) and (kept := self._kept(asset, turn[asset])):
                        stale[asset].append(kept[0].but(stale_reason=outcome.message))
                elif outcome.stale:
                    stale[asset].append(outcome)
                else:
                    found[asset] = outcome
        return {
            asset: found.get(asset)
            or max(stale[asset], key=lambda quote: quote.as_of, default=None)
            or no_prices("quote for", asset.symbol, failures[asset])
            for asset in untried
        }

    def _recent(self, asset: Asset, sources: list[Source]) -> Quote | None:
        """One that was fetched a moment ago, or since its market shut."""
        now = self._clock.now()
        for quote, fetched in filter(None, (self._kept(asset, source) for source in sources)):
            hours = asset.hours(self._calendars, now)
            is_final = hours and hours.last_traded(now) + DELAY < fetched <= now
            if not quote.stale and (is_final or abs(now - fetched) < KEPT_FOR):
                return quote
        return None

    def _ask(self, turn: Mapping[Asset, Source]) -> dict[Asset, Quote | AliceError]:
        """One request to each source, side by side."""
        batches: dict[str, list[Asset]] = defaultdict(list)
        outcomes: dict[Asset, Quote | AliceError] = {}
        for asset, source in turn.items():
            if source.module:
                batches[source.name].append(asset)
            else:
                outcomes[asset] = self._from_account(asset, source)
        requests = [self._request(turn[assets[0]], assets) for assets in batches.values()]
        for assets, answer in zip(batches.values(), self._fetcher.gather(requests), strict=True):
            for asset in assets:
                if isinstance(answer, AliceError):
                    outcomes[asset] = answer
                elif fields := answer.value.get(asset.symbol):
                    outcomes[asset] = self._judged(asset, _quote(asset, turn[asset], fields))
                else:
                    outcomes[asset] = unknown_to(turn[asset].provider, asset.symbol)
        return outcomes

    def _request(self, source: Source, assets: list[Asset]) -> Request:
        arguments = {**source.options, "symbols": sorted(asset.symbol for asset in assets)}
        return Request(source.provider, source.function("quotes"), arguments, None, digest=partial(self._keep, source))

    def _keep(self, source: Source, answer: dict[str, Any]) -> dict[str, Any]:
        for symbol, fields in answer.items():
            self._answers.put(_key(source, symbol), fields, self._clock.now())
        return answer

    def _kept(self, asset: Asset, source: Source) -> tuple[Quote, datetime] | None:
        kept = self._answers.get(_key(source, asset.symbol))
        return (self._judged(asset, _quote(asset, source, kept.value)), kept.at) if kept else None

    def _from_account(self, asset: Asset, source: Source) -> Quote | AliceError:
        try:
            theirs = self._brokers.quote(source.provider, asset.symbol)
        except AliceError as error:
            return error
        fields = {name: getattr(theirs, name) for name in ("price", "bid", "ask", "currency")}
        fields |= {"kind": asset.kind, "at": theirs.as_of.timestamp()}
        return self._judged(asset, _quote(asset, source, fields))

    def _judged(self, asset: Asset, quote: Quote) -> Quote:
        """The last close is not stale while the market is shut."""
        now = self._clock.now()
        hours = asset.hours(self._calendars, now)
        is_old = quote.as_of < (hours.last_traded(now) - DELAY if hours else now - WITH_HOURS_UNKNOWN)
        age = spell_duration(timedelta(minutes=(now - quote.as_of) // timedelta(minutes=1))) if is_old else None
        if hours and not hours.is_open(now):
            quote = quote.but(bid=None, ask=None)
        return quote.but(market_open=hours and hours.is_open(now), stale_reason=age and f"its last trade was {age} ago")


def _as_the_market_names(asset: Asset) -> Asset:
    """JPY/USD is quoted to two digits, and USD/JPY to six."""
    if asset.asset_class != "currency":
        return asset
    return asset._replace(symbol="/".join(sorted(asset.symbol.split("/"), key=CURRENCIES.index)))


def _turned(quote: Quote) -> Quote:
    base, counter = quote.symbol.split("/")
    prices = {"price": quote.price, "bid": quote.ask, "ask": quote.bid, "previous_close": quote.previous_close}
    inverses = {name: price and Decimal(f"{1 / price:.10g}") for name, price in prices.items()}
    return quote.but(symbol=f"{counter}/{base}", name=None, currency=base, volume=None, **inverses)


def _key(source: Source, symbol: str) -> str:
    return f"{source.name} {symbol}".encode().hex()


def _quote(asset: Asset, source: Source, fields: Mapping[str, Any]) -> Quote:
    currency, subunits = whole_unit(fields["currency"])
    price = Decimal(str(fields["price"])) / subunits
    bid, ask, before = (
        Decimal(str(fields[name])) / subunits if fields.get(name) else None for name in ("bid", "ask", "previous_close")
    )
    is_a_market = bid and ask and price * (1 - WIDEST_SPREAD) <= bid <= ask <= price * (1 + WIDEST_SPREAD)
    return Quote(
        symbol=asset.symbol,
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
