"""What operations would do to an account, and what the guards make of them."""

from typing import Annotated, Literal, Self

from alice_uta.accounts.account import Account
from alice_uta.core.commits import LogEntry
from alice_uta.core.preview import cover_losses, preview, value_of
from alice_uta.core.prices import HUNDRED
from alice_uta.orders.approval import remedy
from alice_uta.orders.review import Review
from alice_uta.views.base import AccountResult
from alice_uta.views.commits import OperationView
from gateway.api import DETAIL, Moment, Money, Number, Percent, Row, about
from gateway.api.values import rounded


class RefusalView(Row):
    guard: str
    reason: str


class PositionChange(Row):
    symbol: str
    qty_before: Number
    qty_after: Number
    weight_before: Percent | None
    weight_after: Percent | None
    covered_before: Annotated[Number, about("How much of it working stops protect.")]
    covered_after: Number


class PriceView(Row):
    symbol: str
    price: Number
    at_commit: Number | None
    change_percent: Percent | None
    source: str
    as_of: Moment
    stale: bool
    market_open: bool


class Proposal(AccountResult):
    """Operations that are staged or, with a `hash`, committed."""

    hash: str | None = None
    status: Literal["staged", "pending", "unchanged"]
    guards: Literal["pass", "refused"]
    operations: list[OperationView]
    refusals: list[RefusalView]
    warnings: Annotated[tuple[str, ...], about("The cover that this would remove, shrink or move away.")] = ()

    @classmethod
    def of(cls, account: Account, reviewed: Review, entry: LogEntry | None = None, **more: object) -> Self:
        state, refusals = reviewed.state, reviewed.verdict.refusals
        if refusals:
            note = f"A push would be refused: {remedy(account, refusals[0], entry.hash if entry else 'HASH')}"
        elif entry:
            note = f"Nothing is sent until the owner approves. Next: alice-uta git push --hash {entry.hash}"
        else:
            note = 'Nothing is sent yet. Next: alice-uta git commit --message "why"'
        fields = {
            "account": account.id,
            "mode": entry.commit.mode if entry else account.mode,
            "hash": entry and entry.hash,
            "status": "pending" if entry else "staged",
            "guards": "refused" if refusals else "pass",
            "operations": [
                OperationView.of(account, index, op, value=value_of(state, op))
                for index, op in enumerate(reviewed.operations)
            ],
            "refusals": [RefusalView(guard=refusal.guard, reason=refusal.reason) for refusal in refusals],
            "warnings": [f"this means {loss}" for loss in cover_losses(state, reviewed.operations)],
            "note": note,
        }
        return cls.model_validate({**fields, **more})


class Diff(Proposal):
    """As if every order filled in full, before fees, but for stops and targets. Weights are percents of equity."""

    digest: Annotated[str | None, DETAIL] = None
    author: str | None = None
    expires: Moment | None = None
    message: str | None = None
    currency: str
    equity: Money
    cash_before: Money
    cash_after: Money | None
    positions: list[PositionChange]
    prices: list[PriceView]

    @classmethod
    def of(cls, account: Account, reviewed: Review, entry: LogEntry | None = None, **more: object) -> Self:
        holdings, effect = reviewed.state.holdings, preview(reviewed.state, reviewed.operations)
        positions = [
            PositionChange(
                symbol=change.symbol,
                qty_before=change.qty_before,
                qty_after=rounded(change.qty_after, 12),
                weight_before=holdings.weight(change.exposure_before),
                weight_after=holdings.weight(change.exposure_after),
                covered_before=change.covered_before,
                covered_after=rounded(change.covered_after, 12),
            )
            for change in effect.changes
        ]
        then = entry.commit.prices if entry else {}
        prices = [
            PriceView(
                **{
                    name: getattr(quote, name)
                    for name in ("symbol", "price", "source", "as_of", "stale", "market_open")
                },
                at_commit=then.get(symbol),
                change_percent=(quote.price / then[symbol] - 1) * HUNDRED if then.get(symbol) else None,
            )
            for symbol, quote in {step.operation.symbol: step.quote for step in reviewed.verdict.steps}.items()
            if quote
        ]
        if entry:
            commit = entry.commit
            expires = commit.at + account.trading.approval_expiry
            more = {
                "digest": entry.digest,
                "author": commit.author,
                "message": commit.message,
                "expires": expires,
                **more,
            }
        money = {
            "currency": holdings.currency,
            "equity": holdings.equity,
            "cash_before": holdings.cash,
            "cash_after": effect.cash_after,
        }
        return super().of(account, reviewed, entry, positions=positions, prices=prices, **money, **more)
