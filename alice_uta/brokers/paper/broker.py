"""The paper account as a broker. With nothing held and nothing on order, it asks the market nothing."""

import contextlib
import threading
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property

from alice_uta.brokers.interface import BrokerContext, Rejected
from alice_uta.brokers.paper.exchange import MarketUpdate, PaperExchange
from alice_uta.brokers.paper.watch import TRADED, Watch, lately_sold, refusal
from alice_uta.brokers.sim import wallet
from alice_uta.brokers.sim.base import Simulated, has_old_rates, standing_of
from alice_uta.brokers.sim.exchange import QTY_STEP
from alice_uta.brokers.sim.restating import PRICE_PLACES
from alice_uta.brokers.sim.store import Standing, State, Step
from alice_uta.core.holdings import Holdings, Position
from alice_uta.core.orders import Order, Terms
from alice_uta.core.prices import ZERO, MarketClock, Quote
from gateway.api import AliceError, NotFound, Refused, plain
from gateway.api.values import rounded
from traderhub.market.feed import Feed, Listed
from traderhub.market.instruments import Instrument, identify
from traderhub.market.quotes import Quote as MarketQuote
from traderhub.market.sessions import Calendars

LOOKS_EVERY = timedelta(seconds=10)


class Paper(Simulated[PaperExchange]):
    modes = ("paper",)
    poll = timedelta(minutes=1)

    def __init__(self, venue: BrokerContext) -> None:
        super().__init__(venue)
        self._following = threading.RLock()
        self._looked: datetime | None = None
        self._updates: dict[str, MarketUpdate | AliceError] = {}

    @cached_property
    def _watch(self) -> Watch:
        return Watch(self.venue.services.get(Feed), self.currency)

    def instrument(self, symbol: str) -> Instrument:
        try:
            return self._tradable(_instrument(self._watch.listing(symbol)))
        except AliceError as error:
            with self._store.reading() as state:
                if identify(symbol).symbol in state.lots:
                    error.hint = (
                        f"if it is delisted: alice-uta position write-off --alice-id {self.venue.account}:{symbol}"
                    )
            raise

    def search(self, query: str) -> list[Instrument]:
        return [_instrument(found) for found in self._watch.market.search(query) if not refusal(found)]

    def quote(self, symbol: str) -> Quote:
        return self._watch.converted(self._watch.listing(symbol))

    def clock(self) -> MarketClock:
        """New York's. Each symbol keeps its own exchange's hours."""
        now, calendar = self._clock.now(), self.venue.services.get(Calendars).get("XNYS")
        return MarketClock(
            now=now,
            is_open=calendar.is_open(now),
            next_open=calendar.next_open(now),
            next_close=calendar.next_close(now),
        )

    def holdings(self) -> Holdings:
        with self._state() as state:
            known = {symbol: update for symbol, update in self._updates.items() if isinstance(update, MarketUpdate)}
            marks = {symbol: known[symbol] for symbol in state.lots if symbol in known}
            positions = tuple(
                Position(
                    symbol=symbol,
                    qty=lot.qty,
                    avg_cost=rounded(lot.avg_cost, PRICE_PLACES),
                    price=marks[symbol].price.price if symbol in marks else None,
                    asset_class=self._identified(symbol).asset_class,
                    currency=state.prices[symbol].currency,
                    fx=marks[symbol].price.fx if symbol in marks else None,
                )
                for symbol, lot in sorted(state.lots.items())
            )
            failures = (update for symbol, update in self._updates.items() if symbol in state.lots)
            cash, is_stale = standing_of(state).cash, not all(update.is_fresh for update in marks.values())
            return Holdings(
                currency=self.currency,
                balances=wallet.balances(standing_of(state), self.currency) if standing_of(state).foreign else {},
                cash=cash,
                equity=cash + sum((position.value or ZERO for position in positions), ZERO),
                buying_power=max(self._exchange(state).buying_power(), ZERO),
                positions=positions,
                source="paper",
                as_of=min((update.price.at for update in marks.values()), default=self._clock.now()),
                stale=is_stale or has_old_rates(standing_of(state), self._clock.now()),
                gaps=tuple(
                    f"{failure.message} (`position write-off` ends a delisted holding)"
                    for failure in failures
                    if isinstance(failure, AliceError)
                ),
            )

    def place(self, terms: Terms, client_id: str) -> Order:
        with self._in_the_market(terms.symbol) as exchange:
            return exchange.place(terms, client_id)

    def amend(self, order: Order, terms: Terms, client_id: str) -> Order:
        with self._in_the_market(terms.symbol) as exchange:
            return exchange.amend(order.order_id, terms)

    def cancel(self, order: Order) -> Order:
        """An order that the market has reached is filled first. With the market out of reach, it is cancelled."""
        with self._following:
            self._follow(always=True)
            return super().cancel(order)

    def write_off(self, symbol: str, price: Decimal) -> None:
        """For a holding that the market no longer quotes. One that it does is sold there."""
        with self._following:
            self._follow(always=True)
            with self._changing() as exchange:
                if not exchange.held(symbol):
                    raise NotFound(
                        f"{self.venue.account} has no position in {symbol}", "see: alice-uta account portfolio"
                    )
                if isinstance(update := self._updates[symbol], MarketUpdate) and update.is_fresh:
                    hint = f"use: alice-uta position close --alice-id {self.venue.account}:{symbol}"
                    raise Refused(f"{symbol} is quoted at {plain(update.price.price)}, so it can be sold", hint)
                exchange.close_out(symbol, price)

    @contextlib.contextmanager
    def _in_the_market(self, symbol: str) -> Iterator[PaperExchange]:
        with self._following:
            self._follow(symbol, always=True)
            if isinstance(update := self._updates[symbol], AliceError):
                raise Rejected(update.message)
            with self._changing() as exchange:
                exchange.follow(symbol, update._replace(actions=(), candles=()))
                yield exchange

    @contextlib.contextmanager
    def _state(self) -> Iterator[State]:
        with self._following:
            self._follow()
            with self._store.reading() as state:
                yield state

    def _exchange(self, state: State) -> PaperExchange:
        return PaperExchange(self._setup, state, self._clock.now(), self._store.moves_since)

    def _follow(self, *also: str, always: bool = False) -> None:
        """Take in what the market has done. The caller holds `_following`, so the state stands still meanwhile."""
        now = self._clock.now()
        if not always and self._looked and abs(now - self._looked) < LOOKS_EVERY:
            return
        with self._store.reading() as state:
            if not state.standing:
                opening = Standing(cash=self.venue.settings().cash, played_to=now, is_replay=False)
                self._store.append(Step(standing=opening))
        also = (*also, *lately_sold(state, now.date()))
        self._updates = self._watch.update(state, also, now) if state.lots or state.resting or also else {}
        exchange = self._exchange(state)
        for symbol, update in self._updates.items():
            if isinstance(update, MarketUpdate):
                exchange.follow(symbol, update)
        for code in (code for code, held in exchange.standing.foreign.items() if held.amount and held.on != now.date()):
            with contextlib.suppress(AliceError):  # holdings say so once a rate is old
                exchange.revalue({code: self._rate(exchange, code)})
        if exchange.is_changed:
            self._store.append(exchange.step())
        self._looked = self._clock.now()


def _instrument(listed: Listed | MarketQuote) -> Instrument:
    asset_class = TRADED[listed.kind]
    return Instrument(
        symbol=listed.symbol,
        name=listed.name,
        asset_class=asset_class,
        currency=listed.currency or "USD",
        qty_step=QTY_STEP,
        default_tif="gtc" if asset_class in ("crypto", "currency") else "day",
    )
