"""The one module that calls a broker's writing methods. An order goes out at most once.

For each operation: sync an intent, send once, record the answer. Anything but a definite answer is `unknown`, and is
settled by looking the order up (see `reconciliation`), never by sending again.
"""

import contextlib
import logging
import time
from collections.abc import Callable, Sequence

from alice_uta.accounts.account import Account
from alice_uta.brokers.interface import FORGOTTEN, Rejected
from alice_uta.core import records
from alice_uta.core.commits import ALICE, Balance, Commit, LogEntry, Operation, Outcome
from alice_uta.core.orders import Order
from alice_uta.core.worst_case import Step, awaited
from alice_uta.orders.pending import still_pending
from alice_uta.reconcile.differences import Differences, equity_mark
from gateway.api import AliceError, OutcomeUnknown, Refused

WAIT_SECONDS = 20

log = logging.getLogger(__name__)


def execute(
    account: Account,
    entry: LogEntry,
    approval: records.Approved,
    steps: Sequence[Step],
    lapse: Callable[[Step], str | None] = lambda _: None,
    *,
    mark: Sequence[records.Marked] = (),
) -> LogEntry:
    """Send a commit's operations in order, stopping at the first that fails. The caller holds the account's lock.

    `lapse` is asked just before each one, and gives a reason why it may no longer go. The approval is synced together
    with the first intent, so a failed write sends nothing and leaves it pending.
    """
    intent = _intent(account, entry, 0)
    with account.ledger.reading():
        still_pending(account, entry.hash)
        if reason := lapse(steps[0]):
            raise Refused(f"{entry.hash} was refused, and nothing was sent: {reason}", "see: alice-uta git status")
        account.ledger.append(*mark, approval.but(removes_exits=_removes_exits(steps)), intent)
    try:
        _conclude(account, entry, *_send_all(account, entry, steps, intent, lapse))
    except Exception as error:
        cause = error.message if isinstance(error, AliceError) else repr(error)
        message = f"the push of {entry.hash} broke off, so its orders may or may not have gone out: {cause}"
        raise OutcomeUnknown(message, "do not place them again; run: alice-uta git sync") from error
    account.snapshots_owed.append("push")
    pushed = account.ledger.entry(entry.hash) or entry
    account.announce(
        f"commit.{pushed.status}", approval.by, hash=entry.hash, author=entry.commit.author, grant=approval.grant
    )
    return pushed


def cancel_at_once(account: Account, orders: Sequence[Order], message: str, by: str) -> list[Order]:
    """For a halt. Returns the orders as they then stand. It takes no lock, and one failure does not spare the rest.

    A cancel can safely be sent twice, so these need no intent: they go first, and are written down afterwards.
    """
    differences, sent_at = Differences(account), account.clock.now()
    operations = tuple(Operation(kind="cancel", terms=each.terms, order_id=each.order_id) for each in orders)
    answers = [_outcome(*pair) for pair in zip(operations, account.broker.cancel_all(orders), strict=True)]
    draft = Commit(account=account.id, mode=account.mode, author=ALICE, at=sent_at, message=message)
    commit, digest = account.with_unique_hash(draft.but(operations=operations))
    entry = LogEntry(number=0, digest=digest, commit=commit)
    for index, (outcome, order) in enumerate(answers):
        differences.see(order or orders[index])
        differences.settle(entry, index, outcome.but(at=sent_at))
    differences.record(
        records.Pushed(at=account.clock.now(), hash=entry.hash),
        first=[
            records.Committed(digest=digest, commit=commit, from_stage=False),
            records.Approved(at=sent_at, day=account.today(), hash=entry.hash, digest=digest, by=by),
            *(_intent(account, entry, index) for index in range(len(orders))),
        ],
    )
    return [order or before for (_, order), before in zip(answers, orders, strict=True)]


def _removes_exits(steps: Sequence[Step]) -> bool:
    removed = set()
    for step in (each for each in steps if each.shrinks_position):
        if step.operation.order_id:
            removed.add(step.operation.symbol)
        elif step.operation.symbol in removed:
            return True
    return False


def _intent(account: Account, entry: LogEntry, index: int) -> records.Intent:
    return records.Intent(
        at=account.clock.now(),
        market_time=account.now(),
        hash=entry.hash,
        index=index,
        client_id=entry.client_id(index),
    )


def _send_all(
    account: Account,
    entry: LogEntry,
    steps: Sequence[Step],
    intent: records.Intent,
    lapse: Callable[[Step], str | None],
) -> tuple[Differences, str | None]:
    """Returns what is yet to be recorded, and why any operations were left."""
    must_fill = awaited(steps)
    while True:
        differences, index = Differences(account), intent.index
        outcome, order = _send(account, entry, index)
        differences.settle(entry, index, outcome.but(at=intent.at))
        if outcome.status != "sent" or not order:
            if order:
                differences.see(order, entry.hash)
            return differences, f"operation {index + 1} was {outcome.status}"
        is_last = index + 1 == len(steps)
        order, obstacle = (
            (order, None) if is_last else _wait_for(account, steps[index], order, must_fill=index in must_fill)
        )
        is_new = steps[index].operation.kind != "cancel"
        is_exit = None if steps[index].is_exit and _fills_later(steps[index]) else steps[index].is_exit
        differences.see(order, entry.hash if is_new else None, is_exit=is_exit if is_new else None)
        if is_last or (obstacle := obstacle or lapse(steps[index + 1])):
            return differences, obstacle
        intent = _intent(account, entry, index + 1)
        differences.record(intent)


def _send(account: Account, entry: LogEntry, index: int) -> tuple[Outcome, Order | None]:
    operation, client_id = entry.commit.operations[index], entry.client_id(index)
    try:
        broker, target = account.broker, account.ledger.order(operation.order_id) if operation.order_id else None
        if target is None:
            order = broker.place(operation.terms, client_id)
        elif operation.kind == "modify":
            order = broker.amend(target, operation.terms, client_id)
        else:
            order = broker.cancel(target)
    except Exception as error:
        return _outcome(operation, error)
    return _outcome(operation, order)


def _outcome(operation: Operation, answer: Order | Exception) -> tuple[Outcome, Order | None]:
    if isinstance(answer, Rejected):
        return Outcome(status="rejected", reason=str(answer)), None
    if isinstance(answer, Exception):
        log.warning("no definite answer for %s: %s", operation, type(answer).__name__)
        cause = answer.message if isinstance(answer, AliceError) else type(answer).__name__
        return Outcome(status="unknown", reason=f"the broker gave no definite answer ({cause})"), None
    order = answer
    if order.status == "rejected" or (operation.kind == "cancel" and order.outran_its_cancel):
        return Outcome(
            status="rejected", order_id=order.order_id, reason=order.reason or f"the order is {order.status}"
        ), order
    return Outcome(status="sent", order_id=order.order_id), order


def _wait_for(account: Account, step: Step, order: Order, *, must_fill: bool) -> tuple[Order, str | None]:
    """Later operations count on a cancel, and on some fills. Returns the order, and why they may not follow."""
    is_cancel = step.operation.kind == "cancel"
    if not (is_cancel or (must_fill and not _fills_later(step))):
        return order, None
    deadline, pause = time.monotonic() + (WAIT_SECONDS if account.broker.is_outside else 0), 0.05
    while order.is_working and time.monotonic() < deadline:
        time.sleep(pause := min(pause * 2, 2))
        with contextlib.suppress(AliceError):
            order = account.broker.order(order.order_id, order.terms.symbol) or order
    if not is_cancel:
        return (
            order,
            None if order.status == "filled" else f"it counts on operation {step.index + 1}, which has not filled",
        )
    if order.is_working:
        return order, f"the cancel of {order.order_id} is not confirmed yet"
    if order.replaced_by or order.reason == FORGOTTEN:
        return order, f"{order.order_id} may have traded ({order.reason})"
    known = account.ledger.order(order.order_id)
    return (
        order,
        f"{order.order_id} filled further before it was cancelled"
        if known and order.filled_qty > known.filled_qty
        else None,
    )


def _fills_later(step: Step) -> bool:
    """In a replay nothing fills until the clock moves, and then in its turn. What it was to close is not held yet."""
    return bool(step.quote and step.quote.fills_next_bar)


def _conclude(account: Account, entry: LogEntry, differences: Differences, stopped_by: str | None) -> None:
    after, mark = None, []
    try:
        differences.gather()
        holdings = account.holdings()
        positions = {position.symbol: position.qty for position in holdings.positions}
        after = Balance(currency=holdings.currency, cash=holdings.cash, equity=holdings.equity, positions=positions)
        mark = equity_mark(account, holdings)
    except Exception as error:  # the answers in hand must be recorded whatever these reads do
        log.warning("could not read %s after a push: %s", account.id, type(error).__name__)
    differences.record(*mark, records.Pushed(at=account.clock.now(), hash=entry.hash, after=after, reason=stopped_by))
