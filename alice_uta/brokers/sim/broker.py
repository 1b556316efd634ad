"""The simulator as a broker, and the controls that move its prices and its clock."""

import contextlib
import heapq
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import groupby, repeat

from alice_uta.brokers.interface import BrokerContext
from alice_uta.brokers.sim.base import Simulated, asset_class_of, standing_of
from alice_uta.brokers.sim.exchange import PRICE_PLACES, QTY_STEP, Exchange
from alice_uta.brokers.sim.history import GENERATED, History, close_of
from alice_uta.brokers.sim.matching import Candle
from alice_uta.brokers.sim.store import CorporateAction, Price, Standing, State, Step
from alice_uta.core.holdings import Holdings, Position
from alice_uta.core.instruments import ZERO, Instrument, MarketClock, Option, Quote
from alice_uta.core.orders import Order, Terms
from alice_uta.ports import Bar
from gateway.api import BadInput, NotFound, did_you_mean
from gateway.api.values import rounded
from traderhub.market.symbols import spelled

LONGEST_ADVANCE = timedelta(days=100 * 366)
BARS_GO_STALE = timedelta(days=7)


class Simulator(Simulated[Exchange]):
    modes = ("sim",)

    def __init__(self, venue: BrokerContext) -> None:
        super().__init__(venue)
        self._history = History(venue.folder)

    def instrument(self, symbol: str) -> Instrument:
        return _instrument(self.quote(spelled(symbol)).symbol)

    def search(self, query: str) -> list[Instrument]:
        found = map(_instrument, self._symbols())
        return [one for one in found if query.strip().lower() in f"{one.symbol} {one.name or ''}".lower()]

    def quote(self, symbol: str) -> Quote:
        with self._state() as state:
            price, now = self._price(state, symbol), self._now(state)
        stale = price.origin == "loaded bars" and standing_of(state).is_replay and now - price.at > BARS_GO_STALE
        source, option = f"sim ({price.origin})", Option.named(symbol)
        return Quote(symbol=symbol, price=price.price, source=source, as_of=price.at, stale=stale, option=option)

    def clock(self) -> MarketClock:
        with self._state() as state:
            return MarketClock(now=self._now(state), is_open=True)

    def holdings(self) -> Holdings:
        with self._state() as state:
            return _holdings(self._exchange(state))

    def place(self, terms: Terms, client_id: str) -> Order:
        with self._trading() as exchange, self._store.reading() as state:
            exchange.prices[terms.symbol] = self._price(state, terms.symbol)
            return exchange.place(terms, client_id)

    def set_price(self, symbol: str, price: Decimal, liquidity: Decimal | None = None) -> None:
        """The price jumps, as at an open: a stop that it passes fills at the new price."""
        with self._changing() as exchange:
            exchange.trade(symbol, Candle.flat(exchange.now, price), "set by hand", liquidity)

    def load(self, symbol: str, bars: Iterable[Bar]) -> None:
        """Bars up to the account's clock give the price. Later ones wait for `advance`."""
        with self._changing() as exchange:
            self._history.load(symbol, bars)
            if latest := self._history.latest(symbol, exchange.now):
                exchange.prices[symbol] = Price(price=latest.close, at=latest.at, origin="loaded bars")

    def schedule(self, action: CorporateAction, *, is_dated: bool) -> bool:
        """Returns whether it took effect at once, as one for today does."""
        with self._changing() as exchange, self._store.reading() as state:
            price = self._price(state, action.symbol)
            if action.kind == "split" and price.origin == "generated":
                message = f"{action.symbol} has generated prices, which would not follow a split"
                raise BadInput(message, "use a symbol whose price you set or load")
            if is_dated and price.origin == "loaded bars" and price.at.date() == action.on:
                message = f"the bar of {action.on} has been played, and a {action.kind} comes before that day's open"
                raise BadInput(message, "give it before advancing to that day")
            if action.on < exchange.now.date():
                raise BadInput(f"{action.on} is before the account's clock, {exchange.now.date()}", "leave out --on")
            if action.on == exchange.now.date():
                exchange.enact(action)
                return True
            exchange.actions = tuple(dict.fromkeys((*exchange.actions, action)))
            return False

    def advance(self, day: date, closes: list[Holdings]) -> int:
        """Play every bar up to a day's close, and return how many. From then on the account is a replay.

        The account as it sets out, and at the close of each day with a bar, is added to `closes`.
        """
        with self._changing() as exchange:
            if not timedelta(0) <= close_of(day) - exchange.now <= LONGEST_ADVANCE:
                clock = f"the clock of {self.venue.account} is at {exchange.now.date()}"
                message = f"{clock}, and goes only forwards, by up to 100 years"
                raise BadInput(
                    message, f"to replay the past: alice-uta account add --id replay --broker sim --start {day}"
                )
            exchange.standing = exchange.standing.but(is_replay=True)
            closes.append(_holdings(exchange))
            return self._play(exchange, close_of(day), closes)

    @property
    def has_loaded_bars(self) -> bool:
        return bool(self._history.loaded())

    def closes(self, symbol: str, since: date) -> tuple[str, Mapping[date, float]]:
        """Their source, and each day's close up to the account's clock."""
        if not (origin := self._history.origin(symbol := spelled(symbol))):
            message = f"{self.venue.account} has no bars of {symbol}; `alice-uta sim load` gives it some"
            raise NotFound(message, code="no-data")
        with self._state() as state:
            until = standing_of(state).played_to
        return f"sim ({origin})", self._history.closes(symbol, since, until)

    def candles(self, symbol: str, since: date) -> Iterator[Candle]:
        """Up to the account's clock."""
        with self._state() as state:
            return self._history.between(symbol, close_of(since), standing_of(state).played_to)

    def _play(self, exchange: Exchange, until: datetime, closes: list[Holdings] | None = None) -> int:
        played, after = 0, exchange.standing.played_to
        moving = {*self._history.loaded(), *(s for s, price in exchange.prices.items() if price.origin == "generated")}
        series = (zip(self._history.between(symbol, after, until), repeat(symbol)) for symbol in sorted(moving))
        origins = {symbol: self._history.origin(symbol) or "generated" for symbol in moving}
        for day, bars in groupby(heapq.merge(*series, key=lambda bar: bar[0].at), lambda bar: bar[0].at.date()):
            _pass_days(exchange, day - timedelta(days=1), opening=day)
            for candle, symbol in bars:
                exchange.open_session(symbol, day)
                exchange.trade(symbol, candle, origins[symbol])
                played += 1
            if closes is not None:
                closes.append(_holdings(exchange))
        for symbol, price in exchange.prices.items():
            if price.origin == "set by hand" and symbol not in moving and until > exchange.standing.played_to:
                exchange.open_session(symbol, until.date())
        _pass_days(exchange, until.date(), opening=until.date())
        exchange.standing = exchange.standing.but(played_to=until)
        return played

    @contextlib.contextmanager
    def _state(self) -> Iterator[State]:
        """Opens the account on first use, and keeps one that follows the real clock up to date."""
        with self._store.reading() as state:
            yesterday = close_of(self._clock.now().date() - timedelta(days=1))
            if not state.standing:
                settings = self.venue.settings()
                opened = close_of(settings.start) if settings.start else yesterday
                self._store.append(
                    Step(standing=Standing(cash=settings.cash, played_to=opened, is_replay=bool(settings.start)))
                )
            elif not state.standing.is_replay and state.standing.played_to < yesterday:
                exchange = self._exchange(state)
                self._play(exchange, yesterday)
                self._store.append(exchange.step())
            yield state

    def _exchange(self, state: State) -> Exchange:
        return Exchange(self.venue.account, state, self.venue.settings().costs, self._now(state))

    def _now(self, state: State) -> datetime:
        standing = standing_of(state)
        return standing.played_to if standing.is_replay else self._clock.now()

    def _price(self, state: State, symbol: str) -> Price:
        if symbol in state.prices:
            return state.prices[symbol]
        origin, account = self._history.origin(symbol), self.venue.account
        if origin and (latest := self._history.latest(symbol, standing_of(state).played_to)):
            return Price(price=latest.close, at=latest.at, origin=origin)
        if origin:
            message = f"{account}:{symbol} has no price yet: its bars begin after {self._now(state).date()}"
            raise NotFound(message, f"see: alice-uta sim advance --account {account} --to DATE", code="no-price-yet")
        message = f"{account}:{symbol} has no price{did_you_mean(symbol, self._symbols())}"
        raise NotFound(
            message, f"set one: alice-uta sim price --alice-id {account}:{symbol} --price 100", code="no-price"
        )

    def _symbols(self) -> list[str]:
        with self._state() as state:
            return sorted({*state.prices, *GENERATED, *self._history.loaded()})


def _pass_days(exchange: Exchange, through: date, *, opening: date) -> None:
    """End day orders up to `through`, and enact what falls due by the open of `opening`."""
    exchange.end_day(through)
    if due := [action for action in exchange.actions if action.on <= opening]:
        exchange.actions = tuple(action for action in exchange.actions if action.on > opening)
        for action in sorted(due, key=lambda action: action.on):
            exchange.now = close_of(action.on - timedelta(days=1)) + timedelta(seconds=1)
            exchange.enact(action)


def _holdings(exchange: Exchange) -> Holdings:
    positions = tuple(
        Position(
            symbol=symbol,
            qty=lot.qty,
            avg_cost=rounded(lot.avg_cost, PRICE_PLACES),
            price=exchange.prices[symbol].price,
            asset_class=asset_class_of(symbol),
            option=Option.named(symbol),
        )
        for symbol, lot in sorted(exchange.lots.items())
    )
    cash = exchange.standing.cash
    return Holdings(
        cash=cash,
        equity=cash + sum((position.value or ZERO for position in positions), ZERO),
        buying_power=max(exchange.buying_power(), ZERO),
        positions=positions,
        source="sim",
        as_of=exchange.now,
    )


def _instrument(symbol: str) -> Instrument:
    name = f"{GENERATED[symbol][0]} (generated)" if symbol in GENERATED else None
    tif = "gtc" if asset_class_of(symbol) == "crypto" else "day"
    return Instrument(symbol=symbol, name=name, asset_class=asset_class_of(symbol), qty_step=QTY_STEP, default_tif=tif)
