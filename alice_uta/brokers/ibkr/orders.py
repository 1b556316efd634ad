"""TWS's orders and executions, to and from Alice's values."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

import ib_async
from ib_async.util import UNSET_DOUBLE

from alice_uta.brokers.ibkr.contracts import Listing
from alice_uta.brokers.remote_broker import nonzero, number
from alice_uta.core.holdings import Fill
from alice_uta.core.orders import Order, OrderStatus, Terms
from alice_uta.core.prices import ZERO
from gateway.api import plain
from traderhub.market.instruments import TimeInForce

_TYPES = {"market": "MKT", "limit": "LMT", "stop": "STP", "stop-limit": "STP LMT", "trailing": "TRAIL"}
_TIFS: dict[str, TimeInForce] = {"GTC": "gtc", "GTD": "gtc", "IOC": "ioc", "FOK": "fok"}
_OVER: dict[str, OrderStatus] = {"Filled": "filled", "Cancelled": "cancelled", "Inactive": "rejected"}


def request(listing: Listing, terms: Terms, reference: str, account: str) -> ib_async.Order:
    """It always has a time in force: with none, TWS applies a preset and reports the order cancelled (10349)."""
    prices = {"lmtPrice": terms.limit_price, "auxPrice": terms.stop_price}
    amounts: dict[str, Any] = {name: plain(price * listing.magnifier) for name, price in prices.items() if price}
    amounts |= {"trailingPercent": plain(terms.trail_percent)} if terms.trail_percent else {}
    amounts["totalQuantity"] = plain(terms.qty or ZERO)
    return ib_async.Order(
        action=terms.side.upper(),
        orderType=_TYPES[terms.type],
        tif=terms.tif.upper(),
        outsideRth=terms.extended_hours,
        orderRef=reference,
        account=account,
        **amounts,
    )


def terms_of(listing: Listing, order: Any) -> Terms:
    kind, trail = order.orderType, _given(order.trailingPercent)
    stop = _given(order.trailStopPrice if kind.startswith("TRAIL") else order.auxPrice)
    return Terms(
        symbol=listing.symbol,
        side="buy" if order.action == "BUY" else "sell",
        qty=_given(order.totalQuantity) or _given(order.filledQuantity) or ZERO,
        limit_price=None if kind in ("MKT", "STP", "TRAIL") else listing.whole(_given(order.lmtPrice)),
        stop_price=None if trail else listing.whole(stop),
        trail_percent=trail,
        tif=_TIFS.get(order.tif, "day"),
        extended_hours=order.outsideRth,
        takes_profit=kind in ("MIT", "LIT"),  # market or limit if touched
    )


def working(listing: Listing, order: Any, filled: float, average: float, placed_at: datetime) -> Order:
    """Whatever TWS lists as open can still fill: a stop rests as PreSubmitted, and Inactive can become active."""
    return Order(
        order_id=str(order.permId),
        client_id=order.orderRef or None,
        terms=terms_of(listing, order),
        status="partial" if filled else "submitted",
        filled_qty=number(filled),
        avg_price=listing.whole(nonzero(average)),
        parent_id=f"oca:{order.ocaGroup}" if order.ocaGroup else None,
        placed_at=placed_at,
    )


def completed(found: Order, order: Any, state: Any) -> Order:
    """`found` has the terms and the fills that are known of it."""
    status, filled = _OVER.get(state.status, found.status), _given(order.filledQuantity) or ZERO
    reason = state.completedStatus if status != "filled" else None
    return found.but(status=status, filled_qty=max(found.filled_qty, filled), reason=reason or None)


def with_fills(listing: Listing, order: Order, executions: Sequence[Any]) -> Order:
    """Each execution carries its order's totals so far."""
    last = max(executions, key=lambda each: each.cumQty, default=None)
    if not last or number(last.cumQty) < order.filled_qty:
        return order
    filled = number(last.cumQty)
    status = "filled" if filled == order.terms.qty else "partial" if order.is_working else order.status
    return order.but(filled_qty=filled, avg_price=listing.whole(nonzero(last.avgPrice)), status=status)


def fill(listing: Listing, execution: Any, commission: Any, fx: Decimal | None) -> Fill:
    fee, fee_currency = (_given(commission.commission) or ZERO, commission.currency) if commission else (ZERO, "")
    return Fill(
        id=fill_id(execution),
        at=execution.time,
        order_id=str(execution.permId),
        symbol=listing.symbol,
        side="buy" if execution.side == "BOT" else "sell",
        qty=number(execution.shares),
        price=number(execution.price) / listing.magnifier,
        currency=listing.currency,
        multiplier=listing.multiplier,
        fx=fx,
        fee=fee,
        fee_currency=fee_currency or listing.currency,
        is_margined=listing.asset_class == "future",
    )


def fill_id(execution: Any) -> str:
    """A correction comes as another execution, whose id differs only after the last dot."""
    return str(execution.execId).rpartition(".")[0] or str(execution.execId)


def _given(amount: float) -> Decimal | None:
    return None if amount == UNSET_DOUBLE else nonzero(amount)
