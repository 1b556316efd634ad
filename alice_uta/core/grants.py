"""A grant lets one workspace push on one account without asking, within limits and for a time."""

from collections.abc import Container, Iterator, Sequence
from decimal import Decimal

from pydantic import AwareDatetime

from alice_uta.core.account_state import AccountState
from alice_uta.core.commits import Kind, Operation
from alice_uta.core.cover import is_as_good, would_stop
from alice_uta.core.orders import Order, Terms
from alice_uta.core.preview import cover_losses, held_after, size_of
from alice_uta.core.prices import ZERO, Mode
from alice_uta.core.worst_case import Step
from gateway.api.values import Number, Value, plain, rounded


class Grant(Value, extra="forbid"):
    id: str
    workspace: str
    workspace_key: str  # a digest of its id, so that a later workspace of the same name inherits nothing
    account: str
    mode: Mode
    kinds: tuple[Kind, ...]
    symbols: tuple[str, ...] = ()  # none for any
    max_order_value: Number
    max_daily_value: Number
    expires: AwareDatetime

    def objections(
        self, state: AccountState, steps: Sequence[Step], own: Container[str], used_today: Decimal
    ) -> Iterator[str]:
        """Why it does not cover a commit. `own` has the ids of the working orders that its workspace placed."""
        for step in steps:
            operation, value = step.operation, _worth(steps, step)
            if operation.kind not in self.kinds:
                yield f"it does not cover {operation.kind}"
            if self.symbols and operation.symbol not in self.symbols:
                yield f"it does not cover {operation.symbol}"
            if operation.kind != "cancel" and (step.value is None or (step.quote and step.quote.stale)):
                yield f"{operation.symbol} has no fresh price"
            elif value > self.max_order_value:
                yield f"an order worth {rounded(value, 2)} is over its {plain(self.max_order_value)}"
        if (total := used_today + worth(steps)) > self.max_daily_value:
            yield f"today would come to {rounded(total, 2)}, over its {plain(self.max_daily_value)}"
        operations = [step.operation for step in steps]
        yield from (f"only the owner can have {loss}" for loss in cover_losses(state, operations))
        for operation in operations:
            if target := state.working.get(operation.order_id or ""):
                falling = state.falling_with(target) if operation.kind == "cancel" else []
                for order in (target, *falling):
                    if not _may_change(state, operations, operation, order, is_own=order.order_id in own):
                        yield f"only the owner can {operation.kind} {order.order_id} ({order.terms}) in this way"


def worth(steps: Sequence[Step]) -> Decimal:
    """What a commit counts for against a day's allowance."""
    return sum((_worth(steps, step) for step in steps), ZERO)


def _worth(steps: Sequence[Step], step: Step) -> Decimal:
    """An order that is only cut down, and a stop that is only tightened, put nothing new at stake."""
    terms, before = step.operation.terms, step.operation.before
    cancelled = [each.operation.terms for each in steps[: step.index] if each.operation.kind == "cancel"]
    if any(_is_cut_down(terms, old) for old in ([before] if before else cancelled)):
        return ZERO
    is_tightened = before and step.is_exit and _is_tightened(terms, before) and terms.qty == before.qty
    return ZERO if is_tightened else step.value or ZERO


def _is_cut_down(terms: Terms, old: Terms) -> bool:
    return terms.but(qty=None) == old.but(qty=None) and ZERO < (terms.qty or ZERO) < (old.qty or ZERO)


def _may_change(
    state: AccountState, operations: Sequence[Operation], operation: Operation, order: Order, *, is_own: bool
) -> bool:
    """Whatever this allows must also leave the cover whole, which is checked for the commit as one."""
    terms, held = order.terms, state.holdings.qty(order.terms.symbol)
    entry = state.working.get(order.parent_id or "")
    if is_own and entry and terms.is_stop and not entry.filled_qty:  # it protects nothing yet, and will have to
        goes_with_it = any(each.kind == "cancel" and each.order_id == entry.order_id for each in operations)
        return goes_with_it or (operation.kind == "modify" and _is_tightened(operation.terms, terms))
    if is_own:
        return True
    closable = max(-terms.sign * held, ZERO)
    sold = closable - max(-terms.sign * held_after(state, operations, terms.symbol), ZERO)
    if operation.kind == "modify":
        kept = size_of(state, operation) if _is_cut_down(operation.terms, terms) else None
    else:
        again = (each for each in operations if each.kind == "place" and _is_cut_down(each.terms, terms))
        kept = sum((size_of(state, each) for each in again), ZERO)
    return kept is not None and sold > 0 and min(order.remaining or closable, closable) - kept <= sold


def _is_tightened(terms: Terms, before: Terms) -> bool:
    return is_as_good(terms, before) and would_stop(terms, None) and (terms.qty or ZERO) >= (before.qty or ZERO)
