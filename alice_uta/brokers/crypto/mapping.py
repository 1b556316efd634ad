"""ccxt's unified structures, as Alice's values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from alice_uta.brokers.remote_broker import from_millis, nonzero, number
from alice_uta.core.holdings import FEE_OF_A_FILL, Activity, Adjustment, CashFlow, Fill
from alice_uta.core.orders import Order, OrderStatus, Terms
from alice_uta.core.prices import ONE, ZERO
from traderhub.market.instruments import Instrument, TimeInForce

Json = Mapping[str, Any]

_TIFS: dict[str, TimeInForce] = {"IOC": "ioc", "FOK": "fok"}
_OVER: dict[str, OrderStatus] = {
    "closed": "filled",
    "canceled": "cancelled",
    "expired": "expired",
    "rejected": "rejected",
}


@dataclass(frozen=True)
class Movement:
    """Coins that came or went with no trade. Funding on a perpetual is `interest`."""

    kind: Literal["transfer", "interest"]
    id: str
    at: datetime
    coin: str
    amount: Decimal
    symbol: str | None = None


def multiplier(market: Json) -> Decimal:
    return nonzero(market.get("contractSize")) or ONE


def instrument(market: Json) -> Instrument:
    steps, limits = market["precision"], market["limits"]
    return Instrument(
        symbol=market["symbol"],
        asset_class="crypto" if market["spot"] else "perpetual",
        currency=market["quote"],
        multiplier=multiplier(market),
        qty_step=nonzero(steps["amount"]) or Decimal("1e-8"),
        price_step=nonzero(steps["price"]),
        min_qty=nonzero(limits["amount"]["min"]),
        min_value=nonzero(limits["cost"]["min"]),
        default_tif="gtc",
    )


def order(row: Json, now: datetime) -> Order:
    """`trailingPercent`, `takesProfit`, `replacedBy` and `linkedBy` are a dialect's additions."""
    filled, qty, trail = nonzero(row["filled"]) or ZERO, nonzero(row["amount"]), nonzero(row.get("trailingPercent"))
    status = _OVER.get(row["status"], "partial" if filled else "submitted")
    if status == "filled" and qty and row["filled"] is not None and filled < qty:
        status = "cancelled"  # ccxt calls it closed when the rest of a part fill is cancelled
    notional = None if qty else nonzero(row["cost"])
    terms = Terms(
        symbol=row["symbol"],
        side=row["side"],
        qty=None if notional else qty or ZERO,  # a stop for whatever is held has no size
        notional=notional,
        limit_price=None if row["type"] == "market" else nonzero(row["price"]),
        stop_price=None if trail else nonzero(row["triggerPrice"]),
        trail_percent=trail,
        tif="gtc" if row["triggerPrice"] else _TIFS.get(row["timeInForce"], "gtc"),  # Bybit lists a stop as IOC
        reduce_only=bool(row["reduceOnly"]),
        takes_profit=bool(row.get("takesProfit")),
    )
    successor = row.get("replacedBy")
    return Order(
        order_id=row["id"],
        client_id=row["clientOrderId"],
        terms=terms,
        status="cancelled" if successor else status,
        filled_qty=ZERO if successor else filled,
        avg_price=nonzero(row["average"]) if filled and not successor else None,
        parent_id=row.get("linkedBy"),
        replaced_by=successor,
        reason=f"triggered, and became {successor}" if successor else None,
        placed_at=from_millis(row["timestamp"]) if row["timestamp"] else now,
    )


def fill(row: Json, market: Json, order_id: str) -> Fill:
    fee, cash = row.get("fee") or {}, market["quote"]
    return Fill(
        id=f"{market['symbol']}:{row['id']}:{row['side']}",  # ids are by symbol, and a self-trade has two sides
        at=from_millis(row["timestamp"]),
        order_id=order_id,
        symbol=market["symbol"],
        side=row["side"],
        qty=number(row["amount"]),
        price=number(row["price"]),
        currency=cash,
        multiplier=multiplier(market),
        fee=nonzero(fee.get("cost")) or ZERO,
        fee_currency=fee.get("currency") or cash,
        is_margined=bool(market["swap"]),
    )


def third_coin(fill: Fill) -> str | None:
    """The coin that paid the fee, such as BNB, unless that is the one traded or the cash."""
    is_apart = fill.fee_currency != fill.currency and f"{fill.fee_currency}/{fill.currency}" != fill.symbol
    return fill.fee_currency if fill.fee and is_apart else None


def with_fee(fill: Fill, price: Decimal | None) -> Iterator[Activity]:
    """A fee in a third coin, whose price this is, comes out of that coin's position."""
    if not (coin := third_coin(fill)):
        yield fill
        return
    yield fill.but(fee_fx=price)
    paid = {"symbol": f"{coin}/{fill.currency}", "qty": -fill.fee, "price": price, "currency": fill.currency}
    yield Adjustment.model_validate({**paid, "id": f"{fill.id}{FEE_OF_A_FILL}", "at": fill.at, "reason": "fee"})


def movement(moved: Movement, cash: str, price: Decimal | None) -> Activity:
    if moved.coin == cash:
        return CashFlow(
            kind=moved.kind, id=moved.id, at=moved.at, amount=moved.amount, currency=cash, symbol=moved.symbol
        )
    return Adjustment(
        id=moved.id,
        at=moved.at,
        reason="transfer" if moved.kind == "transfer" else "other",
        symbol=f"{moved.coin}/{cash}",
        qty=moved.amount,
        price=price,
        currency=cash,
    )
