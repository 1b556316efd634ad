"""Format 0.1 kept IBKR's London prices in pence. They are converted as they are read, and the file stays as it is.

A fill names its unit. An order does not, so it is in pence if a fill of its symbol was and it is not marked otherwise.
"""

from decimal import Decimal

from alice_uta.core import records
from alice_uta.core.holdings import Adjustment, Fill
from alice_uta.core.ledger_state import LedgerState
from alice_uta.core.orders import Order
from alice_uta.core.prices import HUNDRED
from traderhub.market.money import whole_unit

_PRICES = ("limit_price", "stop_price", "take_profit", "stop_loss")


def marked(record: records.Record) -> records.Record:
    """A new record, as it is to be written."""
    return record.but(whole_units=True) if isinstance(record, records.OrderSeen) else record


def newly_in_pence(record: records.Record, state: LedgerState) -> str | None:
    move = _in_pence(record)
    return move.symbol if move and move.symbol not in state.in_pence else None


def in_whole_units(record: records.Record, state: LedgerState) -> records.Record:
    if isinstance(record, records.OrderSeen) and not record.whole_units and record.order.terms.symbol in state.in_pence:
        return record.but(order=order_in_whole_units(record.order))
    if not (move := _in_pence(record)):
        return record
    currency = whole_unit(move.currency)[0]
    if isinstance(move, Fill) and move.fee_currency == move.currency:
        move = move.but(fee=move.fee / HUNDRED, fee_currency=currency)
    return record.but(activity=move.but(price=_whole(move.price), currency=currency, fx=move.fx and move.fx * HUNDRED))


def order_in_whole_units(order: Order) -> Order:
    terms = order.terms.but(**{name: _whole(getattr(order.terms, name)) for name in _PRICES})
    return order.but(terms=terms, avg_price=_whole(order.avg_price))


def _in_pence(record: records.Record) -> Fill | Adjustment | None:
    move = record.activity if isinstance(record, records.ActivitySeen) else None
    return move if isinstance(move, Fill | Adjustment) and whole_unit(move.currency)[1] > 1 else None


def _whole(pence: Decimal | None) -> Decimal | None:
    return pence and pence / HUNDRED
