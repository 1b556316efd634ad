"""What `sim` and `paper` accounts share: orders and fills kept in files of their own."""

import contextlib
from abc import abstractmethod
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Generic, TypeVar

from alice_uta.brokers.interface import Broker, BrokerContext, Rejected
from alice_uta.brokers.sim.exchange import QTY_STEP, Exchange, Setup
from alice_uta.brokers.sim.store import Standing, State, Store
from alice_uta.core.holdings import Activity
from alice_uta.core.order_rules import Abilities
from alice_uta.core.orders import Order, Terms
from alice_uta.core.prices import ONE
from gateway.api import Clock, NotFound, Refused
from traderhub.market.feed import Feed
from traderhub.market.instruments import Instrument, identify
from traderhub.market.money import Amount
from traderhub.market.rates import HOLDS_FOR, Rates

E = TypeVar("E", bound=Exchange)

_ABILITIES = {
    "types": {"market", "limit", "stop", "stop-limit", "trailing"},
    "tifs": {"day", "gtc", "ioc", "fok"},
    **dict.fromkeys(("legs", "notional", "amend", "reduce_only"), True),
}


class Simulated(Broker, Generic[E]):
    is_outside = False
    lists_within = timedelta(0)

    def __init__(self, venue: BrokerContext) -> None:
        super().__init__(venue)
        self._clock, self._store = venue.services.get(Clock), Store(venue.folder, venue.cache)
        self._instruments: dict[str, Instrument] = {}

    def abilities(self, instrument: Instrument) -> Abilities:
        return Abilities.model_validate(_ABILITIES)

    @property
    def currency(self) -> str:
        return self.venue.settings().currency or "USD"

    def transfer(self, amount: Amount, on: date | None) -> None:
        """Pay cash in, or out if it is negative, now or on an earlier day."""
        with self._changing() as exchange:
            at = exchange.now if on is None else datetime.combine(on, time(12), UTC)
            is_own = amount.currency == self.currency
            try:
                exchange.transfer(amount, ONE if is_own else self._rate(exchange, amount.currency, on), at)
            except Rejected as refusal:
                raise Refused(f"nothing was moved: {refusal}", "see: alice-uta account info", code="funds") from None
            if on and not is_own:
                exchange.revalue({amount.currency: self._rate(exchange, amount.currency)})

    def open_orders(self) -> list[Order]:
        with self._state() as state:
            return [resting.order for resting in state.resting.values()]

    def order(self, order_id: str, symbol: str) -> Order | None:
        return self._store.order_where("id", order_id)

    def find(self, client_id: str, symbol: str) -> Order | None:
        return self._store.order_where("client_id", client_id)

    def activity(self, cursor: str | None) -> tuple[list[Activity], str | None]:
        with self._state() as state:
            count = standing_of(state).activities
            if count == int(cursor or 0):
                return [], cursor
            return self._store.activities_after(int(cursor or 0)), str(count)

    def amend(self, order: Order, terms: Terms, client_id: str) -> Order:
        with self._trading() as exchange:
            return exchange.amend(order.order_id, terms)

    def cancel(self, order: Order) -> Order:
        with self._trading() as exchange:
            if order.order_id in exchange.resting:
                return exchange.finish(order.order_id, "cancelled")
        return self.order(order.order_id, order.terms.symbol) or order

    def close(self) -> None:
        self._store.close()

    @abstractmethod
    def _state(self) -> contextlib.AbstractContextManager[State]:
        """Opens the account on first use, and brings it up to date."""

    @abstractmethod
    def _exchange(self, state: State) -> E: ...

    @property
    def _setup(self) -> Setup:
        return Setup(self.venue.account, self.currency, self.venue.settings().costs)

    def _rate(self, exchange: E, currency: str, on: date | None = None) -> Decimal:
        """Into the account's currency, now or on a day."""
        rates = self.venue.services.get(Rates)
        return rates.daily(currency, self.currency, on, on).on(on) if on else rates.now(currency, self.currency)

    def _tradable(self, instrument: Instrument) -> Instrument:
        """What a rounded split has left finer than the usual step can still be sold whole."""
        with self._store.reading() as state:
            lot = state.lots.get(instrument.symbol)
        return instrument.but(qty_step=QTY_STEP / 10_000 if lot and lot.qty % QTY_STEP else QTY_STEP)

    def _identified(self, symbol: str) -> Instrument:
        if symbol not in self._instruments:
            self._instruments[symbol] = self.venue.services.get(Feed).well_known(symbol) or identify(symbol).but(
                symbol=symbol
            )
        return self._instruments[symbol]

    @contextlib.contextmanager
    def _changing(self) -> Iterator[E]:
        """All of a change is stored, or none of it."""
        with self._state() as state:
            exchange = self._exchange(state)
            yield exchange
            self._store.append(exchange.step())

    @contextlib.contextmanager
    def _trading(self) -> Iterator[E]:
        try:
            with self._changing() as exchange:
                yield exchange
        except NotFound as error:
            raise Rejected(error.message) from error


def standing_of(state: State) -> Standing:
    assert state.standing
    return state.standing


def has_old_rates(standing: Standing, now: datetime) -> bool:
    return any(each.amount and now.date() - each.on > HOLDS_FOR for each in standing.foreign.values())
