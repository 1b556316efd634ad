"""Positions and balances."""

from typing import Annotated, Self

from alice_uta.accounts.account import Account
from alice_uta.core.holdings import Holdings, Position
from alice_uta.core.prices import Mode
from gateway.api import DETAIL, Moment, Money, Number, Percent, Row


class PositionView(Row):
    """Prices are in `currency`. Value and P&L are in the account's currency."""

    alice_id: str
    mode: Mode
    qty: Number
    avg_cost: Number | None
    price: Number | None
    currency: str
    value: Money | None
    unrealized_pnl: Money | None
    weight: Percent | None
    asset_class: Annotated[str, DETAIL]
    multiplier: Annotated[Number, DETAIL]
    leverage: Number | None
    liquidation_price: Number | None

    @classmethod
    def of(cls, account: Account, holdings: Holdings, position: Position) -> Self:
        derived = {
            "value": position.value,
            "unrealized_pnl": position.unrealized_pnl,
            "weight": holdings.weight(position.value),
        }
        return cls.model_validate(
            {**dict(position), **derived, "alice_id": account.alice_id(position.symbol), "mode": account.mode}
        )


class BalanceView(Row):
    account: str
    mode: Mode
    currency: str
    cash: Money
    equity: Money
    buying_power: Money
    source: Annotated[str, DETAIL]
    as_of: Moment
    stale: bool
    gaps: tuple[str, ...]
    unvalued: tuple[str, ...]

    @classmethod
    def of(cls, account: Account, holdings: Holdings) -> Self:
        return cls.model_validate({**dict(holdings), "account": account.id, "mode": account.mode})
