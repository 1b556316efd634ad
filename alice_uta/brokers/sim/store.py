"""The simulator's own files: a journal of steps, each the whole effect of one request."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from alice_uta.brokers.sim.matching import Resting
from alice_uta.core.holdings import Activity, Fill, Split
from alice_uta.core.orders import Order
from gateway.api.values import Number, Value
from gateway.storage.projection import Projection
from traderhub.market.actions import Action

Origin = Literal["set by hand", "loaded bars", "imported bars", "generated", "market"]


class Price(Value):
    price: Number
    at: datetime
    origin: Origin
    liquidity: Number | None = None  # how much more can fill at it; None for any amount
    bid: Number | None = None
    ask: Number | None = None
    currency: str = "USD"
    fx: Number = Decimal(1)  # one of that currency, in the account's
    checked: date | None = None  # in a paper account, the day up to which splits and dividends are taken in
    taken: tuple[str, ...] | None = None  # and those of the last few days that are, since one may be listed late
    ahead: Number = Decimal(1)  # the later splits that were taken out of an adjusted file to give this price
    sold_on: date | None = None

    def taken_by(self, sign: int) -> Decimal:
        """What a buyer (1) pays, or a seller (-1) gets."""
        return (self.ask if sign > 0 else self.bid) or self.price


class Lot(Value):
    qty: Number
    avg_cost: Number


class CorporateAction(Action):
    symbol: str


class Foreign(Value):
    """Cash in another currency, and the rate at which it is counted."""

    amount: Number
    rate: Number
    on: date


class Standing(Value):
    """`played_to` is the account's clock in a replay; otherwise it is how far the real one has been followed."""

    cash: Number  # in the account's currency, with all that is in others
    foreign: dict[str, Foreign] = {}
    played_to: datetime
    is_replay: bool
    orders: int = 0
    activities: int = 0


class Step(Value):
    """Lots, prices and working orders are given only where they changed. A lot of 0 is gone."""

    standing: Standing
    lots: dict[str, Lot] = {}
    prices: dict[str, Price] = {}
    orders: list[Resting] = []
    activities: list[Activity] = []
    actions: tuple[CorporateAction, ...] | None = None


class State(BaseModel, defer_build=True):
    standing: Standing | None = None
    lots: dict[str, Lot] = {}
    prices: dict[str, Price] = {}
    resting: dict[str, Resting] = {}
    actions: tuple[CorporateAction, ...] = ()


class _Stored(Value):
    activity: Activity


class Store(Projection[State, Step]):
    state_type, record_type = State, Step
    tables = """
        CREATE TABLE orders (id TEXT PRIMARY KEY, client_id TEXT, body TEXT);
        CREATE TABLE activities (number INTEGER PRIMARY KEY, body TEXT);
        CREATE INDEX orders_by_client_id ON orders (client_id);
    """

    def __init__(self, folder: Path, cache: Path) -> None:
        super().__init__(folder / "venue.jsonl", cache / "venue.sqlite")
        self.repair_hint = (  # no repair helps: this file is the broker
            "go back with `alice restore`, or archive the account and add it afresh: "
            f"alice-uta account remove --account {folder.parent.name}"
        )

    def apply(self, record: Step) -> None:
        state = self._state
        state.standing = record.standing
        state.prices.update(record.prices)
        state.lots = {symbol: lot for symbol, lot in {**state.lots, **record.lots}.items() if lot.qty != Decimal()}
        if record.actions is not None:
            state.actions = record.actions
        for resting in record.orders:
            order = resting.order
            if order.is_working:
                state.resting[order.order_id] = resting
            else:
                state.resting.pop(order.order_id, None)
            row = (order.order_id, order.client_id, order.model_dump_json(exclude_none=True))
            self.execute("INSERT OR REPLACE INTO orders VALUES (?, ?, ?)", *row)
        for activity in record.activities:
            self.execute("INSERT INTO activities (body) VALUES (?)", _Stored(activity=activity).model_dump_json())

    def order_where(self, column: Literal["id", "client_id"], value: str) -> Order | None:
        return next(iter(self.select(Order, f"SELECT body FROM orders WHERE {column} = ?", value)), None)

    def activities_after(self, number: int) -> list[Activity]:
        return [row.activity for row in self.select(_Stored, "SELECT body FROM activities WHERE number > ?", number)]

    def moves_since(self, symbol: str, at: datetime) -> list[Fill | Split]:
        sql = "SELECT body FROM activities WHERE json_extract(body, '$.activity.symbol') = ?"
        found = (row.activity for row in self.select(_Stored, sql, symbol))
        return [each for each in found if isinstance(each, Fill | Split) and each.at >= at]
