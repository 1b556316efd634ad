"""Asking the market about a paper account's symbols. No file answers, and no price that was set by hand."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from decimal import Decimal

from alice_uta.brokers.paper.exchange import MarketUpdate
from alice_uta.brokers.sim.matching import Candle
from alice_uta.brokers.sim.store import CorporateAction, Price, State
from alice_uta.core.instruments import ONE, AssetClass, Quote
from alice_uta.ports import Listed, MarketData, MarketQuote
from gateway.api import AliceError, Refused, Unavailable
from gateway.api.errors import NoData
from traderhub.market.sessions import Hours

CASH = "USD"
COULD_BE_A_SPLIT = Decimal("0.15")  # a move larger than this waits until splits can be looked up
DOLLARS = (CASH, "USDT", "USDC")
TRADED: dict[str, AssetClass] = {"stock": "equity", "etf": "etf", "crypto": "crypto", "currency": "currency"}


def refusal(listed: Listed) -> Refused | None:
    """A pair is bought with dollars, so USD/JPY would be dollars for dollars, and ETH/BTC no bet on the ratio."""
    base, is_pair, counter = listed.symbol.partition("/")
    if listed.kind not in TRADED or not listed.currency:
        message = f"a paper account trades stocks, ETFs, coins and currencies, and {listed.symbol} is none of them"
        return Refused(message, "trade a fund that tracks it, such as SPY or GLD", code="not-tradable")
    if is_pair and counter not in DOLLARS:
        legs = (f"{side} {leg}/{CASH}" for side, leg in (("buy", base), ("sell", counter)) if leg != CASH)
        message = f"a paper account trades only pairs that are priced in dollars, and not {listed.symbol}"
        return Refused(message, f"to be long of it, {' and '.join(legs)}", code="not-tradable")
    return None


class Watch:
    def __init__(self, market: MarketData) -> None:
        self.market = market

    def listing(self, symbol: str) -> MarketQuote:
        found = self.market.quotes([symbol])[symbol]
        if isinstance(found, AliceError):
            raise found
        if refused := refusal(found):
            raise refused
        return found

    def update(self, state: State, also: Iterable[str], now: datetime) -> dict[str, MarketUpdate | AliceError]:
        """Of what is held, what is on order, and `also`."""
        orders = [(each.seen or now, each.order.terms.symbol) for each in state.resting.values()]
        since = {symbol: seen for seen, symbol in sorted(orders, reverse=True)}
        last = {symbol: state.prices[symbol] for symbol in (*state.lots, *since)}
        update: dict[str, MarketUpdate | AliceError] = {}
        for symbol, found in self.market.quotes({*last, *also}).items():
            try:
                if isinstance(found, AliceError):
                    raise found
                update[symbol] = self._update_of(self.in_dollars(found), last.get(symbol), since.get(symbol), now)
            except AliceError as error:
                update[symbol] = error
        return update

    def in_dollars(self, found: MarketQuote) -> Quote:
        if not found.currency:
            raise Unavailable(f"{found.source} does not say in which currency {found.symbol} is priced")
        rate = None if found.currency == CASH else self.market.rate(found.currency, CASH)
        return Quote(
            symbol=found.symbol,
            price=found.price,
            bid=found.bid,
            ask=found.ask,
            currency=found.currency,
            fx=rate.price if rate else ONE,
            source=found.source,
            as_of=found.as_of,
            stale=found.stale or bool(rate and rate.stale),
            market_open=found.market_open is not False,
        )

    def _update_of(self, quote: Quote, last: Price | None, since: datetime | None, now: datetime) -> MarketUpdate:
        """`last` is the stored price of a symbol that is held or on order, and `since` is where its orders stand."""
        hours = self.market.hours(quote.symbol)
        today = quote.as_of.astimezone(hours.zone).date()
        fields = {name: getattr(quote, name) for name in ("price", "bid", "ask", "currency", "fx")}
        price = Price(**fields, at=quote.as_of, origin="market", checked=today)
        actions: list[CorporateAction] = []
        if last and last.checked and last.checked > today:
            raise Unavailable(f"{quote.source} quotes {quote.symbol} as of {today}, and a later price is known")
        if last and last.checked and last.checked < today and "/" not in quote.symbol:
            try:
                found = (each for each in self.market.actions_since(quote.symbol, last.checked) if each.on <= today)
                actions = [
                    CorporateAction(kind=each.kind, symbol=quote.symbol, amount=each.amount, on=each.on)
                    for each in found
                ]
            except AliceError as error:
                if abs(quote.price / last.price - 1) > COULD_BE_A_SPLIT:
                    raise Unavailable(f"{quote.symbol} may have split: {error.message}", error.hint) from None
                price = price.but(checked=last.checked)
        return MarketUpdate(price, hours, not quote.stale, actions, *self._candles(quote.symbol, hours, since, now))

    def _candles(
        self, symbol: str, hours: Hours, since: datetime | None, now: datetime
    ) -> tuple[list[Candle], str | None]:
        if not since or hours.last_traded(now) - since < timedelta(minutes=1):
            return [], None
        try:
            bars = self.market.bars_since(symbol, since)
        except NoData:
            return [], None
        except AliceError as error:
            return [], error.message
        candles = [
            Candle(bar.time, bar.open, bar.high, bar.low, bar.close) for bar in bars if isinstance(bar.time, datetime)
        ]
        return candles, f"the latest bars of {symbol} could not be had" if bars.stale else None
