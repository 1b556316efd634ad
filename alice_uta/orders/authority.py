"""An approval or a grant, as it stands each time that an operation of its commit is about to go out."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from alice_uta.accounts.account import Account
from alice_uta.core import records
from alice_uta.core.commits import Operation
from alice_uta.core.grants import Grant
from alice_uta.core.prices import HUNDRED, ZERO, Quote
from alice_uta.core.worst_case import Step
from alice_uta.orders import staging
from alice_uta.orders.review import Review, why_halted
from alice_uta.settings import Grants
from gateway.api import AliceError, Workspace, plain
from gateway.api.values import rounded, spell_duration

LONGEST_PAUSE = timedelta(minutes=1)  # between two operations, which is more than a push waits for a fill

Prices = Mapping[str, Decimal]


@dataclass
class Authority:
    """`prices` are those that were approved. `used` is what the grant had spent today before this commit."""

    account: Account
    reviewed: Review
    prices: Prices
    grant: Grant | None = None
    used: Decimal = ZERO
    overrides: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._checked = self.reviewed.at

    def lapse(self, step: Step) -> str | None:
        """Why this operation may no longer go, if it may not. What stops it without a request is looked at last."""
        return (self._at_a_fresh_price(step) if step.index else None) or self._withdrawn(step)

    def _withdrawn(self, step: Step) -> str | None:
        account, now = self.account, self.account.clock.now()
        pause, self._checked = abs(now - self._checked), now
        if self.grant and self.grant not in account.config.get(Grants).grants:
            return f"grant {self.grant.id} was revoked"
        if self.grant and has_expired(account, self.grant):
            return f"grant {self.grant.id} has expired"
        if pause > LONGEST_PAUSE:
            return f"the push stood still for {spell_duration(timedelta(seconds=pause // timedelta(seconds=1)))}"
        if account.settings.read_only:
            return f"{account.id} was made read-only"
        with account.ledger.reading() as recorded:
            return why_halted(account, recorded) if step.adds_risk else None

    def _at_a_fresh_price(self, step: Step) -> str | None:
        """A way out goes on at any price once its commit has removed that position's exits.

        So does an exit that rests, unless the price has passed it: to hold it back would leave the shares bare.
        """
        account, operation, rules = self.account, step.operation, self.account.settings.guards
        earlier = self.reviewed.operations[: step.index]
        is_bare = not step.adds_risk and any(each.order_id and each.symbol == operation.symbol for each in earlier)
        if operation.kind == "cancel" or is_bare:
            return None
        quote = account.quotes([operation.symbol]).get(operation.symbol)
        if not quote or quote.stale:
            return f"{operation.symbol} has no fresh price" if step.adds_risk else None
        if not step.adds_risk and operation.terms.type != "market":
            return _no_longer_valid(account, operation, quote)
        if moved := next(moves(account, self.prices, {quote.symbol: quote.price}), None):
            return moved
        known = self.reviewed.state.quotes.get(quote.symbol)
        if known and known.price == quote.price and rules == self.reviewed.rules:
            return None
        if reason := _no_longer_valid(account, operation, quote):
            return reason
        again = self.reviewed = self.reviewed.again(quote, rules)
        refusals = [each for each in again.verdict.refusals if not (each.rule and each.guard in self.overrides)]
        return (
            "; ".join(map(str, refusals)) or (self.grant and objections(account, self.grant, again, self.used)) or None
        )


def _no_longer_valid(account: Account, operation: Operation, quote: Quote) -> str | None:
    try:
        staging.check_again(account, operation, quote)
    except AliceError as error:
        return error.message
    return None


def grants_of(account: Account, workspace: Workspace) -> list[Grant]:
    mine, grants = (workspace.key, account.id, account.mode), account.config.get(Grants).grants
    return [each for each in grants if (each.workspace_key, each.account, each.mode) == mine]


def has_expired(account: Account, grant: Grant) -> bool:
    """Once it has been seen to, it stays so wherever the clock is set."""
    with account.ledger.reading() as recorded:
        if grant.id not in recorded.lapsed and account.clock.now() >= grant.expires:
            with contextlib.suppress(AliceError):
                account.ledger.append(records.Lapsed(grant=grant.id))
            return True
        return grant.id in recorded.lapsed


def objections(account: Account, grant: Grant, reviewed: Review, used: Decimal) -> str:
    """Why a grant does not cover a commit, or nothing if it does."""
    if has_expired(account, grant):
        return f"it expired at {grant.expires:%Y-%m-%d %H:%M %Z}"
    state = reviewed.state
    touched = (state.working.get(each.order_id or "") for each in reviewed.operations)
    orders = (each for order in touched if order for each in (order, *state.falling_with(order)))
    own = {each.order_id for each in orders if account.ledger.author_of(each.order_id) == grant.workspace}
    return "; ".join(dict.fromkeys(grant.objections(state, reviewed.verdict.steps, own, used)))


def moves(account: Account, seen: Prices, now: Prices) -> Iterator[str]:
    """The prices that are further from those seen than the owner tolerates."""
    seen = {symbol.upper(): price for symbol, price in seen.items()}
    for symbol, price in now.items():
        if (then := seen.get(symbol.upper())) == price:
            continue
        if not then:
            yield f"{symbol} is at {plain(price)}, and you saw no price for it"
        elif abs(move := (price - then) / then * HUNDRED) > account.trading.price_tolerance_percent:
            yield f"{symbol} has moved {rounded(move, 1):+}%, from {plain(then)} to {plain(price)}"
