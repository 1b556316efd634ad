"""The cover that a broker's news takes away, other than by Alice's own orders or along with the shares."""

from collections.abc import Container, Iterator, Sequence
from decimal import Decimal

from alice_uta.core.cover import Cover, Loss, Stop, linked_to, loss
from alice_uta.core.holdings import Activity, CashFlow, Split, move
from alice_uta.core.ledger_state import LedgerState
from alice_uta.core.orders import Order
from alice_uta.core.prices import ONE, ZERO


def lost_cover(
    recorded: LedgerState, orders: Sequence[Order], activities: Sequence[Activity], changed: Container[str | None]
) -> Iterator[tuple[Loss, str]]:
    """Each loss with its cause, before the news is recorded. `changed` has the orders that a push has just touched."""
    splits = [each for each in activities if isinstance(each, Split)]
    known = (recorded.working[each.order_id] for each in orders if each.order_id in recorded.working)
    if not (symbols := {each.terms.symbol for each in known if each.terms.is_stop} | {each.symbol for each in splits}):
        return
    leaving = recorded.leaving()
    ours = [each for id, each in recorded.working.items() if id in changed or id in leaving]
    meant = {each.order_id for order in ours for each in (order, *linked_to(order, recorded.working))}
    before = {id: each for id, each in recorded.working.items() if id not in meant}
    after = {
        id: each
        for id, each in {**recorded.working, **{one.order_id: one for one in orders}}.items()
        if each.is_working
    }
    held = dict(recorded.positions)
    for activity in activities:
        if not isinstance(activity, CashFlow):
            move(held, activity)
    for symbol in sorted(symbols):
        was, now = (
            Cover.of(symbol, recorded.positions.get(symbol, ZERO), before),
            Cover.of(symbol, held.get(symbol, ZERO), after),
        )
        ratio = next((each.ratio for each in splits if each.symbol == symbol), None)
        exits = [each for each in orders if each.terms.symbol == symbol and each.terms.sign * was.held < 0]
        if ratio:
            was, now = _by_size_alone(was, ratio), _by_size_alone(now, ONE)
        if lost := loss(symbol, was, now, sum((_sold(each, recorded) for each in exits), ZERO)):
            yield lost, "; ".join(_fate(each) for each in exits if each.terms.is_stop) or f"{symbol} split"


def _sold(order: Order, recorded: LedgerState) -> Decimal:
    """By the order's own account, since its fills may be listed later. A market order is as good as filled."""
    known = recorded.working.get(order.order_id)
    is_selling = order.is_working and order.terms.type == "market"
    return (order.terms.qty or ZERO if is_selling else order.filled_qty) - (known.filled_qty if known else ZERO)


def _by_size_alone(cover: Cover, ratio: Decimal) -> Cover:
    """Across a split, prices do not compare."""
    terms = {"stop_price": ONE, "trail_percent": None, "limit_price": None, "tif": "gtc"}
    stops = tuple(Stop(each.terms.but(**terms), round(each.qty * ratio, 12)) for each in cover.stops)
    return Cover(round(cover.held * ratio, 12), stops)


def _fate(order: Order) -> str:
    what = f"is now {order.terms}" if order.is_working else order.reason if order.replaced_by else f"was {order.status}"
    return f"order {order.order_id} {what}"
