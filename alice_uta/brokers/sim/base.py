"""What `sim` and `paper` accounts share: orders and fills kept in files of their own."""

import contextlib
from abc import abstractmethod
from collections.abc import Iterator
from datetime import timedelta
from typing import Generic, TypeVar

from alice_uta.brokers.interface import Broker, BrokerContext, Rejected
from alice_uta.brokers.sim.exchange import Exchange
from alice_uta.brokers.sim.store import Standing, State, Store
from alice_uta.core.holdings import Activity
from alice_uta.core.instruments import AssetClass, Instrument
from alice_uta.core.order_rules import Abilities
from alice_uta.core.orders import Order, Terms
from gateway.api import Clock, NotFound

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

    def abilities(self, instrument: Instrument) -> Abilities:
        return Abilities.model_validate(_ABILITIES)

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


def asset_class_of(symbol: str) -> AssetClass:
    return "crypto" if "/" in symbol else "equity"
