"""Commits and their operations."""

from typing import Annotated, Literal, Self

from alice_uta.accounts.account import Account
from alice_uta.core.commits import Balance, CommitStatus, Kind, LogEntry, Operation
from alice_uta.core.orders import OrderStatus, Side
from alice_uta.core.prices import Mode
from alice_uta.views.base import AccountResult
from gateway.api import DETAIL, Moment, Money, Number, Row, about

OperationStatus = OrderStatus | Literal["pending", "user-rejected", "not-sent", "unknown"]


class OperationView(Row):
    index: int
    operation: str
    kind: Annotated[Kind, DETAIL]
    alice_id: Annotated[str, DETAIL]
    side: Annotated[Side, DETAIL]
    qty: Annotated[Number | None, DETAIL]
    notional: Annotated[Number | None, DETAIL]
    limit_price: Annotated[Number | None, DETAIL]
    stop_price: Annotated[Number | None, DETAIL]
    status: OperationStatus | None = None
    order_id: str | None = None
    filled_qty: Number | None = None
    avg_price: Number | None = None
    value: Money | None = None
    reason: str | None = None

    @classmethod
    def of(cls, account: Account, index: int, operation: Operation, **more: object) -> Self:
        terms = operation.terms
        return cls.model_validate(
            {
                "index": index + 1,
                "operation": str(operation),
                "kind": operation.kind,
                "alice_id": account.alice_id(terms.symbol),
                **{name: getattr(terms, name) for name in ("side", "qty", "notional", "limit_price", "stop_price")},
                **more,
            }
        )

    @classmethod
    def with_fate(cls, account: Account, entry: LogEntry, index: int) -> Self:
        """The order as it stands now says more than the answer that was given at the time."""
        operation, outcome, ledger = entry.commit.operations[index], entry.outcomes[index], account.ledger
        if outcome.order_id:
            order = ledger.order(outcome.order_id)
        else:
            order = ledger.order_sent_as(entry.client_id(index)) if outcome.status in ("not-sent", "unknown") else None
        order = order and ledger.latest(order)
        if not order:
            status = "submitted" if outcome.status == "sent" else outcome.status
            return cls.of(account, index, operation, status=status, order_id=outcome.order_id, reason=outcome.reason)
        return cls.of(
            account,
            index,
            operation,
            status="rejected" if outcome.status == "rejected" else order.status,
            order_id=order.order_id,
            filled_qty=order.filled_qty,
            avg_price=order.avg_price,
            reason=outcome.reason if outcome.status == "rejected" else order.reason,
        )


class After(Row):
    currency: Annotated[str, DETAIL]
    cash: Money
    equity: Money
    positions: Annotated[dict[str, Number], DETAIL]

    @classmethod
    def of(cls, balance: Balance | None) -> Self | None:
        return cls(**dict(balance)) if balance else None


class Leg(Row):
    order_id: str
    leg: str
    status: OrderStatus


class CommitView(AccountResult):
    hash: str
    digest: Annotated[str, DETAIL]
    status: CommitStatus
    author: str
    at: Moment
    message: str
    decided_by: str | None
    decided_at: Annotated[Moment | None, DETAIL]
    reason: str | None
    grant: str | None
    overrides: tuple[str, ...]
    operations: list[OperationView]
    legs: list[Leg]
    after: After | None

    @classmethod
    def of(cls, account: Account, entry: LogEntry, note: str | None = None) -> Self:
        commit = entry.commit
        has_legs = any(operation.terms.take_profit or operation.terms.stop_loss for operation in commit.operations)
        legs = [order for order in account.ledger.orders_of(entry.hash) if order.parent_id] if has_legs else []
        return cls(
            **{
                name: getattr(entry, name)
                for name in ("hash", "digest", "status", "decided_by", "decided_at", "reason", "grant", "overrides")
            },
            account=account.id,
            mode=commit.mode,
            author=commit.author,
            at=commit.at,
            message=_message(entry),
            operations=[OperationView.with_fate(account, entry, index) for index in range(len(commit.operations))],
            legs=[Leg(order_id=leg.order_id, leg=str(leg.terms), status=leg.status) for leg in legs],
            after=After.of(entry.after),
            note=note,
        )


class LogLine(Row):
    hash: str
    at: Moment
    account: str
    mode: Mode
    author: str
    status: CommitStatus
    message: str
    operations: str | None
    reason: str | None
    grant: str | None
    overrides: tuple[str, ...]
    decided_by: Annotated[str | None, DETAIL]

    @classmethod
    def of(cls, entry: LogEntry) -> Self:
        commit, count = entry.commit, len(entry.commit.operations)
        operations = "; ".join(map(str, commit.operations[:3])) + (f"; and {count - 3} more" if count > 3 else "")
        return cls(
            hash=entry.hash,
            at=commit.at,
            account=commit.account,
            mode=commit.mode,
            author=commit.author,
            status=entry.status,
            message=_message(entry),
            operations=operations or None,
            reason=entry.reason,
            grant=entry.grant,
            overrides=entry.overrides,
            decided_by=entry.decided_by,
        )


class Touched(Row):
    hash: str
    account: str
    status: CommitStatus
    outcome: str


class PushView(CommitView):
    """Of the commit that decides the exit code."""

    commits: Annotated[list[Touched], about("From a workspace: each commit that this push touched.")] = []


def _message(entry: LogEntry) -> str:
    return f"[rejected] {entry.commit.message}" if entry.status == "rejected" else entry.commit.message
