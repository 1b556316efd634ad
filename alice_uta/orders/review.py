"""Operations, judged against an account as it is now."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from alice_uta.accounts.account import Account
from alice_uta.core.account_state import AccountState, in_wrong_unit
from alice_uta.core.commits import LogEntry, Operation
from alice_uta.core.guard_types import guard_named
from alice_uta.core.guards import Context
from alice_uta.core.ledger_state import LedgerState, stage_of
from alice_uta.core.preview import cover_losses
from alice_uta.core.prices import Quote
from alice_uta.core.verdict import Refusal, Rule, Verdict, judge
from alice_uta.orders import staging
from alice_uta.reconcile.differences import refresh
from gateway.api import BadInput, Refused


@dataclass(frozen=True)
class Review:
    """`at` is when the account was read, on the real clock."""

    operations: Sequence[Operation]
    state: AccountState
    verdict: Verdict
    rules: Sequence[Rule]
    context: Context
    at: datetime

    def again(self, quote: Quote, rules: Sequence[Rule]) -> "Review":
        """At a newer price, or under other rules. It asks the broker nothing."""
        state = replace(self.state, quotes={**self.state.quotes, quote.symbol: quote})
        verdict = judge(state, self.operations, rules, guard_named, self.context)
        return replace(self, state=state, verdict=verdict, rules=rules)


def state_of(account: Account, operations: Iterable[Operation]) -> AccountState:
    """For a preview. Where the day's loss is guarded, transfers are read first, or one would pass for a loss."""
    if account.has_guard("max-daily-loss"):
        refresh(account)
    return account.state(operation.symbol for operation in operations)


def review(account: Account, operations: Sequence[Operation], state: AccountState, *, staged_by: str = "") -> Review:
    now, rules = account.now(), account.settings.guards
    with account.ledger.reading() as recorded:
        tally, blocks = recorded.tally.on(account.day_of(now)), list(_blocks(account, recorded))
        opening = state.holdings.equity + tally.loss(state.holdings.equity)
        context = Context(state.holdings, now, opening, dict(tally.orders), dict(tally.last_order))
        split = recorded.split_since.get(stage_of(staged_by), ())
    verdict = judge(state, operations, rules, guard_named, context, blocks)
    verdict.refusals.extend(_overtaken(split))
    verdict.refusals.extend(_unfit(account, state, operations))
    return Review(operations, state, verdict, rules, context, account.clock.now())


def review_commit(account: Account, entry: LogEntry, state: AccountState | None = None) -> Review:
    """It must also still mean what it meant when it was made."""
    commit = entry.commit
    reviewed = review(account, commit.operations, state or state_of(account, commit.operations))
    with account.ledger.reading() as recorded:
        reviewed.verdict.refusals[:0] = _overtaken(recorded.split_since.get(entry.hash, ()))
    units = (in_wrong_unit([price], reviewed.state.quotes.get(symbol)) for symbol, price in commit.prices.items())
    reviewed.verdict.refusals[:0] = (
        Refusal("conflict", f"it was made at another price: {each}") for each in units if each
    )
    reviewed.verdict.refusals.extend(
        Refusal("conflict", f"it would now mean {loss}, which is more than it said")
        for loss in cover_losses(reviewed.state, commit.operations)
        if loss.weakened > commit.uncovers.get(loss.symbol, 0)
    )
    return reviewed


def _overtaken(split: Iterable[str]) -> list[Refusal]:
    return [Refusal("conflict", f"{symbol} has split since this was staged") for symbol in dict.fromkeys(split)]


def _unfit(account: Account, state: AccountState, operations: Sequence[Operation]) -> Iterator[Refusal]:
    """What staging would refuse now. With no price there is nothing new to say, and the guards speak of that."""
    for operation in operations:
        if quote := state.quotes.get(operation.symbol):
            try:
                staging.check_again(account, operation, quote)
            except (BadInput, Refused) as refusal:
                yield Refusal("order", refusal.message.removesuffix("; nothing was staged"))


def _blocks(account: Account, recorded: LedgerState) -> Iterator[Refusal]:
    if halted := why_halted(account, recorded):
        yield Refusal("halt", halted)
    for entry in recorded.having("unknown"):
        yield Refusal("unknown-outcome", f"an order of {entry.hash} may or may not have reached the broker")


def why_halted(account: Account, recorded: LedgerState) -> str | None:
    if recorded.halt:
        return f"{recorded.halt.by} halted this account{f': {recorded.halt.reason}' if recorded.halt.reason else ''}"
    return "a halt was asked for while the gateway did not answer" if account.halt_notes.are_waiting() else None
