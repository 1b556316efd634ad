"""The orders that undo a commit, or everything."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from alice_uta.accounts.account import Account
from alice_uta.core.commits import LogEntry
from alice_uta.core.prices import ZERO
from alice_uta.ledger import books
from alice_uta.ledger.books import Trade
from alice_uta.orders import staging
from alice_uta.orders.pending import waiting
from alice_uta.plans.plan import Plan
from gateway.api import AliceError, Refused, plain


def flatten(account: Account) -> Plan:
    """Entries are cancelled first. Each position keeps its stops until just before its own close."""
    plan = Plan.begin(account)
    holdings = plan.state.holdings
    plan.cancel(
        [each for each in plan.state.working.values() if each.terms.sign * holdings.qty(each.terms.symbol) >= 0]
    )
    for symbol in dict.fromkeys(each.symbol for each in sorted(holdings.positions, key=lambda each: each.qty < 0)):
        try:
            plan.close(symbol)
        except AliceError as error:  # one holding that cannot be traded must not keep the rest open
            plan.remarks.append(f"{symbol} is left as it is: {error.message}.")
    return plan


def revert(account: Account, hash: str) -> Plan:
    waiting(account)
    plan = Plan.begin(account)
    entry = account.ledger.entry(hash)
    assert entry
    _require_settled(entry)
    plan.cancel([order for order in account.ledger.orders_of(hash) if order.order_id in plan.state.working])
    _undo_amendments(plan, entry)
    net, opened = defaultdict[str, Decimal](Decimal), defaultdict[str, Decimal](Decimal)
    for trade in books.trades_of(account.ledger, hash):
        shares = books.split_since(account.ledger, trade.fill)
        net[trade.fill.symbol] += trade.fill.position_change * shares
        opened[trade.fill.symbol] += trade.opened * shares
    for fill in (trade.fill for trade in _undone_already(account, hash)):
        net[fill.symbol] += fill.position_change * books.split_since(account.ledger, fill)
    for symbol, qty in sorted(net.items(), key=lambda pair: pair[1] < 0):
        _undo_fills(plan, symbol, qty, opened[symbol])
    plan.operations = [operation.but(reverts=hash) for operation in plan.operations]
    return plan


def _require_settled(entry: LogEntry) -> None:
    if entry.status in ("pushed", "failed"):
        return
    hint = {
        "pending": f"take it back instead: alice-uta git withdraw --hash {entry.hash}",
        "unknown": "settle it first: alice-uta git sync",
    }.get(entry.status, f"see: alice-uta git show --hash {entry.hash}")
    raise Refused(f"{entry.hash} is {entry.status}, and only what was pushed can be reverted", hint, code="not-pushed")


def _undone_already(account: Account, hash: str) -> Iterator[Trade]:
    """So that a second revert does not take as much again."""
    for entry in filter(None, map(account.ledger.entry, books.reverts_of(account.ledger, hash))):
        sent = zip(entry.commit.operations, entry.outcomes, strict=True)
        orders = {
            outcome.order_id for operation, outcome in sent if operation.reverts == hash and not operation.order_id
        }
        if entry.status in ("pending", "pushing", "unknown") or orders & set(account.ledger.working()):
            message = f"{entry.hash} reverts {hash} already, and is not finished"
            raise Refused(message, f"see: alice-uta git show --hash {entry.hash}", code="conflict")
        yield from (trade for trade in books.trades_of(account.ledger, entry.hash) if trade.fill.order_id in orders)


def _undo_amendments(plan: Plan, entry: LogEntry) -> None:
    for operation, outcome in zip(entry.commit.operations, entry.outcomes, strict=True):
        if outcome.status != "sent" or not operation.order_id:
            continue
        order, before = plan.state.working.get(outcome.order_id or ""), operation.before
        is_alone = all(other.order_id for other in entry.commit.operations if other.symbol == operation.symbol)
        if before and order and order.terms == operation.terms and is_alone:
            terms = {name: getattr(before, name) for name in ("qty", "limit_price", "stop_price")}
            plan.operations.append(staging.amending(plan.account, order, **terms))
        else:
            plan.remarks.append(f"This is not undone: {operation}.")


def _undo_fills(plan: Plan, symbol: str, net: Decimal, opened: Decimal) -> None:
    """What the commit opened is closed, as far as it is still held. What it closed is opened again."""
    opened = min(abs(opened), abs(net)) if opened * net > 0 else ZERO
    held = max(plan.state.holdings.qty(symbol) * (1 if net > 0 else -1), ZERO)
    if held < opened:
        plan.remarks.append(f"Of the {plain(opened)} {symbol} that it opened, {plain(held)} are still held.")
    if closable := min(opened, held):
        plan.close(symbol, closable)
    if reopened := abs(net) - opened:
        plan.place(symbol, reopened.copy_sign(-net))
