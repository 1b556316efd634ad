"""Orders and fills."""

from typing import Annotated, Self

from alice_uta.accounts.account import Account
from alice_uta.core.orders import Order, OrderStatus, OrderType, Side
from alice_uta.core.prices import Mode
from gateway.api import DETAIL, Moment, Number, Row
from traderhub.market.instruments import TimeInForce


class OrderView(Row):
    order_id: str
    alice_id: str
    mode: Mode
    status: OrderStatus
    side: Side
    type: OrderType
    qty: Number | None
    notional: Number | None
    limit_price: Number | None
    stop_price: Number | None
    trail_percent: Number | None
    tif: TimeInForce
    filled_qty: Number
    avg_price: Number | None
    parent_id: str | None
    hash: str | None
    placed_at: Annotated[Moment, DETAIL]
    reason: str | None

    @classmethod
    def of(cls, account: Account, order: Order) -> Self:
        fields = {**dict(order.terms), **dict(order), "type": order.terms.type, "mode": account.mode}
        hash = account.ledger.commit_behind(order.order_id)
        return cls.model_validate({**fields, "alice_id": account.alice_id(order.terms.symbol), "hash": hash})
