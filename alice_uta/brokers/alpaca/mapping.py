"""Alpaca's JSON, to and from Alice's values."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from alice_uta.brokers.remote_broker import nonzero, number
from alice_uta.core.holdings import Activity, Adjustment, CashFlow, Fill, Position, Split
from alice_uta.core.orders import Order, OrderStatus, Terms
from alice_uta.core.prices import HUNDRED, ONE, ZERO, Option
from gateway.api import plain
from gateway.api.values import parse_moment
from traderhub.market.instruments import AssetClass, Instrument, TimeInForce

Json = Mapping[str, Any]

PAIR = "oco:"
_CLASSES: dict[str, AssetClass] = {"us_equity": "equity", "crypto": "crypto", "us_option": "option"}
_TYPES = {"stop-limit": "stop_limit", "trailing": "trailing_stop"}
_TIFS: dict[str, TimeInForce] = {"gtc": "gtc", "ioc": "ioc", "fok": "fok"}

# Any other status is an order that can still fill: held, done_for_day and pending_cancel among them.
_OVER: dict[str, OrderStatus] = {
    "filled": "filled",
    "canceled": "cancelled",
    "replaced": "cancelled",
    "expired": "expired",
    "rejected": "rejected",
}
_TRANSFERS = ("CSD", "CSW", "JNL", "JNLC", "ACATC", "ACATS", "JNLS", "FOPT", "TRANS")
_SPLITS = ("SPLIT", "SSP")
_MOVE_SHARES = ("CFEE", "ACATS", "JNLS", "FOPT", "OPEXP", "OPASN", "OPEXC")


def symbol_of(row: Json) -> str:
    """Orders say BTC/USD, and positions and fees say BTCUSD. No stock has six letters."""
    symbol: str = row["symbol"]
    is_pair = row.get("asset_class") == "crypto" or len(symbol) > len("XXUSD")
    return f"{symbol[:-3]}/USD" if is_pair and "/" not in symbol and symbol.endswith("USD") else symbol


def multiplier_of(symbol: str) -> Decimal:
    return HUNDRED if Option.named(symbol) else ONE


def instrument(asset: Json) -> Instrument:
    found = Instrument(symbol=asset["symbol"], name=asset["name"], asset_class=_CLASSES.get(asset["class"], "other"))
    if found.asset_class == "crypto":
        return found.but(
            currency=found.symbol.partition("/")[2],
            qty_step=number(asset["min_trade_increment"]),
            price_step=number(asset["price_increment"]),
            min_qty=number(asset["min_order_size"]),
            min_value=ONE,
            default_tif="gtc",
        )
    return found.but(
        qty_step=Decimal("1e-9") if asset["fractionable"] else ONE,
        price_step=Decimal("0.01"),
        price_steps_below=((ONE, Decimal("0.0001")),),
    )


def position(row: Json) -> Position:
    symbol, size = symbol_of(row), abs(number(row["qty"]))
    return Position(
        symbol=symbol,
        qty=-size if row["side"] == "short" else size,
        avg_cost=nonzero(row["avg_entry_price"]),
        price=nonzero(row.get("current_price")),
        asset_class=_CLASSES.get(row["asset_class"], "other"),
        multiplier=multiplier_of(symbol),
        option=Option.named(symbol),
    )


def request(terms: Terms, client_id: str) -> dict[str, Any]:
    """Built by hand, since the SDK's models turn decimals into floats."""
    body: dict[str, Any] = {
        "symbol": terms.symbol,
        "side": terms.side,
        "type": _TYPES.get(terms.type, terms.type),
        "time_in_force": terms.tif,
        "client_order_id": client_id,
        **amounts(terms, "qty", "notional", "limit_price", "stop_price", "trail_percent"),
    }
    if terms.extended_hours:
        body["extended_hours"] = True
    if terms.take_profit:
        body |= {"order_class": "oto", "take_profit": {"limit_price": plain(terms.take_profit)}}
    if terms.stop_loss:
        kind = "bracket" if terms.take_profit else "oto"
        body |= {"order_class": kind, "stop_loss": {"stop_price": plain(terms.stop_loss)}}
    return body


def amounts(terms: Terms, *names: str) -> dict[str, str]:
    return {name: plain(amount) for name in names if (amount := getattr(terms, name)) is not None}


def exits(row: Json) -> list[Json]:
    """The legs of an entry. Once that has filled, one exit may be listed as the other's leg."""
    return [leg for leg in row.get("legs") or () if leg["side"] != row.get("side")]


def family(row: Json) -> list[Order]:
    """An order, then its legs. A spread has no symbol or side of its own, and is its legs alone."""
    if row.get("order_class") == "mleg" and row.get("legs"):
        return [order(leg) for leg in row["legs"]]
    legs = row.get("legs") or ()
    if legs and row.get("order_class") == "oco":  # a target and its stop, neither of which is the other's entry
        return [order(each).but(parent_id=f"{PAIR}{row['id']}") for each in (row, *legs)]
    return [order(row), *(order(leg).but(parent_id=row["id"]) for leg in legs)]


def with_legs(row: Json) -> Order:
    first, *legs = family(row) if exits(row) or row.get("order_class") == "oco" else [order(row)]
    return first.but(legs=tuple(legs))


def order(row: Json) -> Order:
    legs, filled, notional = exits(row), number(row["filled_qty"]), nonzero(row.get("notional"))
    trail = nonzero(row.get("trail_percent"))
    terms = Terms(
        symbol=symbol_of(row),
        side=row["side"],
        qty=None if notional else number(row["qty"]),
        notional=notional,
        limit_price=nonzero(row.get("limit_price")),
        stop_price=None if trail else nonzero(row.get("stop_price")),
        trail_percent=trail,
        tif=_TIFS.get(row["time_in_force"], "day"),
        take_profit=next((nonzero(leg["limit_price"]) for leg in legs if leg["type"] == "limit"), None),
        stop_loss=next((nonzero(leg.get("stop_price")) for leg in legs if leg["type"] != "limit"), None),
        extended_hours=bool(row.get("extended_hours")),
    )
    return Order(
        order_id=row["id"],
        client_id=row.get("client_order_id"),
        terms=terms,
        status=_OVER.get(row["status"], "partial" if filled else "submitted"),
        filled_qty=filled,
        avg_price=nonzero(row.get("filled_avg_price")),
        replaces=row.get("replaces"),
        replaced_by=row.get("replaced_by") if row["status"] == "replaced" else None,
        reason=f"replaced by {row.get('replaced_by')}" if row["status"] == "replaced" else None,
        placed_at=parse_moment(row["created_at"]),
    )


def fill(row: Json) -> Fill:
    symbol = symbol_of(row)
    return Fill(
        id=row["id"],
        at=parse_moment(row["transaction_time"]),
        order_id=row["order_id"],
        symbol=symbol,
        side="buy" if row["side"] == "buy" else "sell",  # a short sale is "sell_short"
        qty=number(row["qty"]),
        price=number(row["price"]),
        multiplier=multiplier_of(symbol),
    )


def bookings(rows: Sequence[Json], held: Mapping[str, Decimal]) -> Iterator[Activity]:
    """Everything that is not a fill."""
    splits: dict[tuple[str, str], list[Json]] = defaultdict(list)
    for row in rows:
        kind, symbol = row["activity_type"], symbol_of(row) if row.get("symbol") else None
        if row.get("status") == "canceled":
            continue
        if kind in _SPLITS and symbol:
            splits[symbol, row["date"]].append(row)
        elif kind in _MOVE_SHARES and symbol and (qty := nonzero(row.get("qty"))):
            moved = Adjustment(id=f"{row['id']}:qty", at=_time(row), reason="other", symbol=symbol, qty=qty)
            reason = "transfer" if kind in _TRANSFERS else {"CFEE": "fee", "OPEXP": "expiry"}.get(kind, "other")
            yield moved.but(reason=reason, price=nonzero(row.get("price")), multiplier=multiplier_of(symbol))
        if (amount := nonzero(row.get("net_amount"))) and (flow := _flow_kind(kind)):
            yield CashFlow(kind=flow, id=row["id"], at=_time(row), amount=amount, symbol=symbol)
    for (symbol, day), parts in splits.items():
        if ratio := _ratio([number(part["qty"]) for part in parts], held.get(symbol, ZERO)):
            yield Split(id=f"split:{symbol}:{day}", at=_time(parts[0]), symbol=symbol, ratio=ratio)


def _flow_kind(kind: str) -> Literal["transfer", "dividend", "interest", "fee"] | None:
    """None for cash that stands in for shares, as in a merger or an exercise: that is neither deposit nor income."""
    if kind in _TRANSFERS:
        return "transfer"
    if "FEE" in kind or kind in ("PTC", "PTR", "WH"):
        return "fee"
    if kind.startswith(("DIV", "CGD")):
        return "dividend"
    return "interest" if kind.startswith("INT") else None


def _ratio(changes: Sequence[Decimal], held: Decimal) -> Decimal | None:
    """A split is one row that removes the old shares and one that adds the new, or one row with the difference."""
    if len(changes) > 1:
        held = -next((change for change in changes if (change < 0) == (held >= 0)), ZERO)
    ratio = (held + sum(changes)) / held if held else ZERO
    return ratio if ratio > 0 else None


def _time(row: Json) -> datetime:
    return parse_moment(row.get("created_at") or row["date"])
