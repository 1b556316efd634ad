"""Asking the market about a paper account's symbols. No file answers, and no price that was set by hand."""

from collections.abc import Collection
from datetime import date, datetime, timedelta
from decimal import Decimal

from alice_uta.brokers.paper.exchange import MarketUpdate
from alice_uta.brokers.sim.matching import Candle
from alice_uta.brokers.sim.store import CorporateAction, Price, State
from alice_uta.core.prices import ONE, Quote
from gateway.api import AliceError, Refused, Unavailable
from gateway.api.errors import NoData
from traderhub.market.feed import Feed, Listed
from traderhub.market.instruments import AssetClass
from traderhub.market.quotes import Quote as MarketQuote
from traderhub.market.sessions import Hours

LISTED_WITHIN = timedelta(days=7)  # how late a source may list a split or a dividend
ASKS_EVERY = timedelta(hours=1)
COULD_BE_A_SPLIT = Decimal("0.15")  # a move larger than this waits until splits can be looked up
DOLLARS = ("USD", "USDT", "USDC")
TRADED: dict[str, AssetClass] = {"stock": "equity", "etf": "etf", "crypto": "crypto", "currency": "currency"}


def lately_sold(state: State, today: date) -> list[str]:
    """What may yet be owed a split or a dividend, and has not been looked at today."""
    sold = ((symbol, price) for symbol, price in state.prices.items() if price.sold_on and price.checked != today)
    return [symbol for symbol, price in sold if price.sold_on and today - price.sold_on <= LISTED_WITHIN]


def refusal(listed: Listed | MarketQuote) -> Refused | None:
    """A pair is bought with dollars, so USD/JPY would be dollars for dollars, and ETH/BTC no bet on the ratio."""
    base, is_pair, counter = listed.symbol.partition("/")
    if listed.kind not in TRADED or not listed.currency:
        message = f"a paper account trades stocks, ETFs, coins and currencies, and {listed.symbol} is none of them"
        return Refused(message, "trade a fund that tracks it, such as SPY or GLD", code="not-tradable")
    if is_pair and counter not in DOLLARS:
        legs = (f"{side} {leg}/USD" for side, leg in (("buy", base), ("sell", counter)) if leg != "USD")
        message = f"a paper account trades only pairs that are priced in dollars, and not {listed.symbol}"
        return Refused(message, f"to be long of it, {' and '.join(legs)}", code="not-tradable")
    return None


class Watch:
    def __init__(self, market: Feed, currency: str) -> None:
        self.market, self._currency = market, currency
        self._asked: dict[str, datetime] = {}  # about splits and dividends

    def listing(self, symbol: str) -> MarketQuote:
        found = self.market.quotes([symbol])[symbol]
        if isinstance(found, AliceError):
            raise found
        if refused := refusal(found):
            raise refused
        return found

    def update(self, state: State, also: Collection[str], now: datetime) -> dict[str, MarketUpdate | AliceError]:
        """Of what is held, what is on order, and `also`."""
        orders = [(each.seen or now, each.order.terms.symbol) for each in state.resting.values()]
        since = {symbol: seen for seen, symbol in sorted(orders, reverse=True)}
        last = {symbol: state.prices[symbol] for symbol in (*state.lots, *since, *also) if symbol in state.prices}
        update: dict[str, MarketUpdate | AliceError] = {}
        for symbol, found in self.market.quotes({*last, *also}).items():
            try:
                if isinstance(found, AliceError):
                    raise found
                update[symbol] = self._update_of(self.converted(found), last.get(symbol), since.get(symbol), now)
            except AliceError as error:
                update[symbol] = error
        return update

    def converted(self, found: MarketQuote) -> Quote:
        if not found.currency:
            raise Unavailable(f"{found.source} does not say in which currency {found.symbol} is priced")
        rate = None if found.currency == self._currency else self.market.rate(found.currency, self._currency)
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
        if last and last.checked and last.checked > today:
            raise Unavailable(f"{quote.source} quotes {quote.symbol} as of {today}, and a later price is known")
        candles, gap = self._candles(quote.symbol, hours, since, now)
        actions, price = (
            self._new_actions(quote.symbol, price, last, now, is_behind=bool(gap))
            if last
            else ([], price.but(taken=()))
        )
        return MarketUpdate(price, hours, not quote.stale, actions, candles, gap)

    def _new_actions(
        self, symbol: str, price: Price, last: Price, now: datetime, *, is_behind: bool
    ) -> tuple[list[CorporateAction], Price]:
        """Those that are yet to be taken in, and the price with a note of them. The last days are read again.

        While the bars are behind, a dividend waits: they may show that the shares had been sold.
        """
        today, checked = price.checked or now.date(), last.checked or now.date()
        has_jumped, asked = abs(price.price / last.price - 1) > COULD_BE_A_SPLIT, self._asked.get(symbol)
        unchanged = price.but(checked=last.checked, taken=last.taken)
        is_recent = checked == today and asked and abs(now - asked) < ASKS_EVERY
        if "/" in symbol or (is_recent and not has_jumped):
            return [], unchanged
        try:
            listed = [each for each in self.market.actions_since(symbol, checked - LISTED_WITHIN) if each.on <= today]
        except AliceError as error:
            if has_jumped and checked < today:
                raise Unavailable(f"{symbol} may have split: {error.message}", error.hint) from None
            return [], unchanged
        self._asked[symbol] = now
        names = {f"{each.kind} {each.on}": each for each in listed}
        taken = {name for name, each in names.items() if each.on <= checked} if last.taken is None else set(last.taken)
        new = {
            name: each
            for name, each in names.items()
            if name not in taken and not (is_behind and each.kind == "dividend")
        }
        kept = (
            name for name in (*taken, *new) if name.split()[1] >= str((checked if is_behind else today) - LISTED_WITHIN)
        )
        noted = price.but(checked=checked if is_behind else today, taken=tuple(sorted(kept)))
        return [CorporateAction(symbol=symbol, **dict(each)) for each in new.values()], noted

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
