"""What the commands that work out several orders at once have in common."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal

from alice_uta.accounts.account import Account
from alice_uta.core.account_state import AccountState
from alice_uta.core.commits import Operation
from alice_uta.core.orders import Order, Terms
from alice_uta.core.prices import HUNDRED, ONE, ZERO
from alice_uta.orders import staging
from alice_uta.orders.pending import waiting
from alice_uta.plans.targets import Friction
from alice_uta.reconcile.differences import refresh
from gateway.api import Refused, Unavailable
from traderhub.market.instruments import Instrument

HEADROOM = Decimal("0.005")  # for the spread, fees and the next tick, where the prices are not the simulator's


@dataclass
class Plan:
    """Operations in the order in which they must go. `state` lacks the orders that they cancel."""

    account: Account
    state: AccountState
    operations: list[Operation] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def begin(cls, account: Account, symbols: Iterable[str] = ()) -> "Plan":
        """From the account as the broker has it now."""
        trouble = refresh(account)
        state = account.state(symbols)
        if trouble or state.holdings.stale:
            raise Unavailable(f"nothing was staged: {trouble or f'the holdings of {account.id} are stale'}")
        return cls(account, state)

    def cancel(self, orders: Iterable[Order]) -> None:
        """Legs go first: a venue may drop them with their entry, and then refuse their cancel."""
        working = dict(self.state.working)
        for order in sorted(orders, key=lambda order: order.parent_id is None):
            self.operations.append(staging.cancelling(self.account, working.pop(order.order_id)))
        self.state = replace(self.state, working=working)

    def close(self, symbol: str, qty: Decimal | None = None) -> None:
        with self._unless_too_small(symbol):
            self.operations += staging.closing(self.account, symbol, qty, self.state)

    def place(self, symbol: str, qty: Decimal) -> None:
        """At the market; a negative quantity sells."""
        terms = Terms(symbol=symbol, side="buy" if qty > 0 else "sell", qty=abs(qty), tif="day")
        with self._unless_too_small(symbol):
            self.operations.append(staging.placing(self.account, terms, None))

    def mind_the_unsent(self, author: str) -> None:
        """Orders that are staged or pending are not counted, and so the same move could be made twice."""
        symbols = {operation.symbol for operation in self.operations}
        if clash := sorted(symbols & {operation.symbol for operation in self.account.ledger.staged(author)}):
            message = f"nothing was staged: you have orders in {', '.join(clash)} staged already"
            raise Refused(message, "drop them with: alice-uta git reset", code="conflict")
        for entry in waiting(self.account):
            if any(operation.symbol in symbols for operation in entry.commit.operations):
                self.remarks.append(f"{entry.hash} is pending in the same symbols, and is not counted.")
                break

    @contextlib.contextmanager
    def _unless_too_small(self, symbol: str) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            if refusal.code != "too-small":
                raise
            self.remarks.append(f"{symbol} is left as it is: {refusal.message}.")


def lot_size(instrument: Instrument, *, fractional: bool) -> Decimal:
    """Shares go whole unless asked, since venues take few kinds of order for a fraction of one."""
    is_share = instrument.asset_class in ("equity", "etf")
    return max(instrument.qty_step, ONE) if is_share and not fractional else instrument.qty_step


def friction(account: Account) -> Friction:
    costs = account.settings.costs
    share = (1 + costs.slippage_percent / HUNDRED) * (1 + costs.fee_percent / HUNDRED) - 1
    rounding = Decimal("0.01") if costs.fee_percent else ZERO
    return Friction(costs.fee + rounding, share + (ZERO if account.simulator else HEADROOM))
