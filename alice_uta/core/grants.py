"""A grant lets one workspace push on one account without asking, within limits and for a time."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal

from pydantic import AwareDatetime

from alice_uta.core.commits import Kind
from alice_uta.core.instruments import ZERO, Mode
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

    def objections(self, steps: Sequence[Step], used_today: Decimal, now: datetime) -> Iterator[str]:
        if now >= self.expires:
            yield f"it expired at {self.expires:%Y-%m-%d %H:%M %Z}"
        for step in steps:
            operation = step.operation
            if operation.kind not in self.kinds:
                yield f"it does not cover {operation.kind}"
            if self.symbols and operation.symbol not in self.symbols:
                yield f"it does not cover {operation.symbol}"
            if operation.kind != "cancel" and (step.value is None or (step.quote and step.quote.stale)):
                yield f"{operation.symbol} has no fresh price"
            elif step.value and step.value > self.max_order_value:
                yield f"an order worth {rounded(step.value, 2)} is over its {plain(self.max_order_value)}"
        if (total := used_today + worth(steps)) > self.max_daily_value:
            yield f"today would come to {rounded(total, 2)}, over its {plain(self.max_daily_value)}"


def worth(steps: Sequence[Step]) -> Decimal:
    return sum((step.value or ZERO for step in steps), ZERO)
