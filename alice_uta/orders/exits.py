"""What Alice does about exits unasked: it puts back those of a sale that failed, and fits its own to the position."""

import logging
from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import Decimal

from alice_uta.accounts.account import Account
from alice_uta.core import records
from alice_uta.core.account_state import AccountState
from alice_uta.core.commits import ALICE, LogEntry, Operation
from alice_uta.core.cover import Cover, Loss, linked_to, room_for
from alice_uta.core.orders import Order
from alice_uta.core.prices import ZERO
from alice_uta.core.worst_case import steps
from alice_uta.orders import staging
from alice_uta.orders.execution import execute
from gateway.api import AliceError, Refused, plain

TRY_AGAIN_AFTER = timedelta(minutes=10)

log = logging.getLogger(__name__)


def tend(account: Account) -> None:
    """Call it just after a sync or a push.

    What fails is told to the inbox and tried again later, and is never raised.
    """
    try:
        with account.exclusive():
            with account.ledger.reading() as recorded:
                hashes = list(recorded.exits_removed)
            for entry in filter(None, map(account.ledger.entry, hashes)):
                _settle(account, entry)
            if any(not _was_tried(account, order, rest) for order, rest in too_large(account)):
                _fit_to_positions(account)
    except AliceError as error:
        log.warning("could not tend the exits of %s: %s", account.id, error.message)


def needs_tending(account: Account) -> bool:
    with account.ledger.reading() as recorded:
        return bool(recorded.exits_removed) or any(not _was_tried(account, *each) for each in too_large(account))


def too_large(account: Account, at_broker: AccountState | None = None) -> list[tuple[Order, Decimal]]:
    """The exits that could sell more than is held, each with what is left for it. Stops and targets count apart.

    Fills may be listed late, so a position is as large as the larger of the ledger's and the broker's.
    """
    kinds: dict[tuple[str, int, bool], list[Order]] = {}
    with account.ledger.reading() as recorded:
        held, leaving = dict(recorded.positions), recorded.leaving()
        for order in (recorded.working[id] for id, is_exit in recorded.is_exit.items() if is_exit):
            terms, entry = order.terms, recorded.working.get(order.parent_id or "")
            if order.order_id not in leaving and not (entry and entry.terms.side != terms.side):
                kinds.setdefault((terms.symbol, terms.sign, terms.is_stop), []).append(order)
    found: list[tuple[Order, Decimal]] = []
    for (symbol, sign, _), orders in kinds.items():
        sizes = (held.get(symbol, ZERO), at_broker.holdings.qty(symbol) if at_broker else ZERO)
        found += room_for(orders, max(ZERO, *(-sign * size for size in sizes)))
    return found


def _was_tried(account: Account, order: Order, rest: Decimal) -> bool:
    tried = account.tried.get((order.order_id, rest))
    return tried is not None and abs(account.clock.now() - tried) < TRY_AGAIN_AFTER


def _fit_to_positions(account: Account) -> None:
    for order, rest in sorted(too_large(account, account.state(())), key=lambda pair: not pair[0].terms.is_stop):
        if _was_tried(account, order, rest) or order.order_id not in account.ledger.working():
            continue
        account.tried[order.order_id, rest] = account.clock.now()
        trouble: str | None = "Alice did not place it, and leaves it alone"
        linked = linked_to(order, account.ledger.working())
        if account.ledger.commit_behind(order.order_id):
            trouble = _attempt(
                account, f"[exits] {plain(rest)} {order.terms.symbol} are left", _cut(account, order, rest)
            )
        still = account.ledger.working()
        for target in (each for each in linked if rest and not each.terms.is_stop and each.order_id not in still):
            _tell_bare(account, target, rest, "its bracket could not be resized, and made way for the stop alone")
        if trouble:
            facts = {"symbol": order.terms.symbol, "order": str(order.terms), "held": plain(rest), "cause": trouble}
            account.announce("exit.orphaned", order_id=order.order_id, **facts)


def _cut(account: Account, order: Order, rest: Decimal) -> Iterator[Operation]:
    """A bracket that cannot be resized makes way for its stop alone. No stop goes for the sake of a target."""
    linked = linked_to(order, account.ledger.working()) if account.broker.cancels_legs_together else []
    if rest and order.parent_id and order.terms.is_stop and account.broker.objection_to_amending(order, rest):
        again = staging.placing(account, order.terms.but(qty=rest), order.terms.tif)
        yield from (*(staging.cancelling(account, each) for each in (order, *linked)), again)
        return
    operations = list(staging.cutting_down(account, order, rest))
    yield from operations
    if not rest:
        if any(each.terms.is_stop for each in linked) and account.ledger.positions().get(order.terms.symbol):
            raise Refused("its cancel would remove a stop")
        yield from (staging.cancelling(account, each) for each in linked)


def _settle(account: Account, entry: LogEntry) -> None:
    """Once it is known how a commit's sales ended, put back the exits of what they did not sell."""
    if entry.status == "unknown" and (key := ("unknown", entry.hash)) not in account.tried:
        account.tried[key] = account.clock.now()
        for order, qty in _removed(account, entry):
            _tell_bare(
                account, order, qty, f"{entry.hash} removed it, and it is not yet known whether its sale went out"
            )
    if entry.status in ("pushing", "unknown") or _is_under_way(account, entry):
        return
    for order, qty in sorted(_removed(account, entry), key=lambda pair: not pair[0].terms.is_stop):
        trouble = _attempt(account, f"[exits] put back after {entry.hash}", _again(account, order, qty))
        if trouble:
            _tell_bare(account, order, qty, f"{entry.hash} removed it and then failed, and it is not back: {trouble}")
        elif order.terms.trail_percent and not order.is_working:
            cause = f"{entry.hash} removed it and then failed. It is back, and trails from the price now"
            account.announce(
                "cover.lost", symbol=order.terms.symbol, loss=str(Loss(order.terms.symbol, ZERO, qty)), cause=cause
            )
    account.ledger.append(records.ExitsSettled(hash=entry.hash))


def _fates(account: Account, entry: LogEntry) -> Iterator[tuple[Operation, bool, Order | None]]:
    """Each operation, whether it went out, and its order as that stands now."""
    for operation, outcome in zip(entry.commit.operations, entry.outcomes, strict=True):
        order = account.ledger.order(outcome.order_id or operation.order_id or "")
        yield operation, outcome.status == "sent", order and account.ledger.latest(order)


def _is_under_way(account: Account, entry: LogEntry) -> bool:
    """Whether a cancel is yet to be confirmed, or a market order to fill."""
    working = (each for each, is_sent, order in _fates(account, entry) if is_sent and order and order.is_working)
    return any(each.kind == "cancel" or each.terms.type == "market" for each in working)


def _removed(account: Account, entry: LogEntry) -> Iterator[tuple[Order, Decimal]]:
    """The exits that went for an order which then failed, each with how much of it went."""
    fates = list(_fates(account, entry))
    new = [(each.terms, order) for each, _, order in fates if not each.order_id]
    failed = {
        (terms.symbol, terms.side)
        for terms, order in new
        if not (order and (order.is_working or order.status == "filled"))
    }
    groups = {order.group for each, is_sent, order in fates if each.order_id and is_sent and order}
    for operation, is_sent, order in fates:
        terms = operation.terms
        if not (operation.order_id and order and order.group in groups and (terms.symbol, terms.side) in failed):
            continue
        if operation.before and is_sent:
            qty = (operation.before.qty or ZERO) - (terms.qty or ZERO)
        elif order.status == "cancelled":
            copies = (
                each for each, copy in new if copy and copy.is_working and each.but(qty=None) == terms.but(qty=None)
            )
            qty = (order.remaining or ZERO) - sum((each.qty or ZERO for each in copies), ZERO)
        else:
            continue
        if qty > 0:
            yield order, qty


def _again(account: Account, order: Order, qty: Decimal) -> Iterator[Operation]:
    """As much of an exit as the position has room for. A target is not linked to its stop again, so it must fit."""
    terms, working = order.terms, account.ledger.working()
    held = account.holdings().qty(terms.symbol)
    others = {
        each.group: each
        for each in working.values()
        if (each.terms.symbol, each.terms.side) == (terms.symbol, terms.side)
    }
    if terms.sign * held >= 0:
        return
    if terms.is_stop:
        room = Cover.of(terms.symbol, held, working).uncovered
    else:
        room = abs(held) - (0 if terms.reduce_only else sum(each.remaining or ZERO for each in others.values()))
    if room <= 0 and not terms.is_stop:
        raise Refused("the other exits take all of the position, and the venue cannot link it to them again")
    if room > 0 and order.is_working:
        yield staging.amending(account, order, qty=(terms.qty or ZERO) + min(qty, room))
    elif room > 0:
        yield staging.placing(account, terms.but(qty=min(qty, room)), terms.tif)


def _tell_bare(account: Account, order: Order, qty: Decimal, cause: str) -> None:
    symbol = order.terms.symbol
    if order.terms.is_stop:
        account.announce(
            "cover.lost", symbol=symbol, loss=f"{plain(qty)} {symbol} left bare, without a stop", cause=cause
        )
    else:
        account.announce("target.lost", symbol=symbol, qty=plain(qty), cause=cause)


def _attempt(account: Account, message: str, planned: Iterator[Operation]) -> str | None:
    """Commit and send, as Alice. Returns what went wrong, if anything did."""
    try:
        operations = list(planned)
        return _send(account, message, operations) if operations else None
    except AliceError as error:
        return error.message.removesuffix("; nothing was staged")


def _send(account: Account, message: str, operations: Sequence[Operation]) -> str | None:
    state = account.state(each.symbol for each in operations)
    entry = staging.commit(account, ALICE, message, state, operations)
    approval = records.Approved(
        at=account.clock.now(), day=account.today(), hash=entry.hash, digest=entry.digest, by=ALICE
    )
    pushed = execute(account, entry, approval, list(steps(state, operations)))
    if pushed.status == "pushed":
        return None
    return next(each.reason or each.status for each in pushed.outcomes if each.status != "sent")
