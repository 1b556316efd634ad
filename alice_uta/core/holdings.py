"""What an account holds, and the movements that changed it."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from alice_uta.core.orders import Side
from alice_uta.core.prices import HUNDRED, ONE, ZERO, Option
from gateway.api.values import Number, Value, rounded
from traderhub.market.instruments import AssetClass

FEE_OF_A_FILL = ":fee"  # ends the id of the adjustment for a fee that a fill paid in a third coin


class Position(Value):
    """`qty` is negative when short. Prices are per unit, in `currency`; `fx` turns that into the account's.

    A price, cost or rate that the broker does not know is None, and so is whatever depends on it.
    """

    symbol: str
    qty: Number
    avg_cost: Number | None
    price: Number | None
    asset_class: AssetClass = "equity"
    currency: str = "USD"
    multiplier: Number = ONE
    fx: Number | None = ONE
    leverage: Number | None = None
    liquidation_price: Number | None = None
    option: Option | None = None

    @property
    def is_margined(self) -> bool:
        return self.asset_class in ("perpetual", "future")

    @property
    def exposure(self) -> Decimal | None:
        """What it puts at stake. That is its value, unless it is a written option."""
        if self.option and self.qty < 0:
            return self.but(price=self.option.obliges(self.price or ZERO)).value
        return self.value

    @property
    def value(self) -> Decimal | None:
        return None if self.price is None or self.fx is None else self.qty * self.price * self.multiplier * self.fx

    @property
    def unrealized_pnl(self) -> Decimal | None:
        if self.price is None or self.avg_cost is None or self.fx is None:
            return None
        return self.qty * (self.price - self.avg_cost) * self.multiplier * self.fx


class Holdings(Value):
    """Amounts are in `currency`. `gaps` says what equity leaves out, such as a holding with no price or rate."""

    currency: str = "USD"
    cash: Number
    equity: Number
    buying_power: Number
    balances: dict[str, Number] = {}  # what `cash` is made of, by currency, where it is not all in the account's
    positions: tuple[Position, ...] = ()
    source: str
    as_of: datetime
    stale: bool = False
    gaps: tuple[str, ...] = ()
    unvalued: tuple[str, ...] = ()  # coins that have no market here, and so never count

    def qty(self, symbol: str) -> Decimal:
        return sum((position.qty for position in self.positions if position.symbol == symbol), ZERO)

    def position(self, symbol: str) -> Position | None:
        return next((position for position in self.positions if position.symbol == symbol), None)

    def weight(self, value: Decimal | None) -> Decimal | None:
        """As a percent of equity."""
        return None if value is None or self.equity <= 0 else value / self.equity * HUNDRED


class Fill(Value):
    """`fee_fx` turns a fee in a third currency or coin, such as BNB, into the account's currency."""

    kind: Literal["fill"] = "fill"
    id: str
    at: datetime
    order_id: str
    symbol: str
    side: Side
    qty: Number
    price: Number
    currency: str = "USD"
    multiplier: Number = ONE
    fx: Number | None = ONE
    fee: Number = ZERO
    fee_currency: str = "USD"
    fee_fx: Number | None = None
    is_margined: bool | None = None  # None where the broker does not say

    @property
    def position_change(self) -> Decimal:
        """A spot venue may take its fee out of the coin itself."""
        in_the_coin = self.symbol == f"{self.fee_currency}/{self.currency}"
        return (self.qty if self.side == "buy" else -self.qty) - (self.fee if in_the_coin else ZERO)


class CashFlow(Value):
    """`amount` is positive into the account. A `transfer` is a deposit or a withdrawal, and is no gain or loss.

    A `revaluation` is what cash in another currency has gained.
    """

    kind: Literal["transfer", "dividend", "interest", "fee", "revaluation"]
    id: str
    at: datetime
    amount: Number
    currency: str = "USD"
    fx: Number | None = ONE
    symbol: str | None = None


class Split(Value):
    """Each share became `ratio` shares. `shares` has the same as new to old, where that is known exactly."""

    kind: Literal["split"] = "split"
    id: str
    at: datetime
    symbol: str
    ratio: Number
    shares: tuple[int, int] | None = None

    def applied_to(self, qty: Decimal) -> Decimal:
        """An exact split is rounded to a size that can be sold."""
        return rounded(qty * self.shares[0] / self.shares[1], 8) if self.shares else rounded(qty * self.ratio, 12)


class Adjustment(Value):
    """A position changed by `qty` with no fill and no cash. A `fee` and an `expiry` are gains or losses in themselves.

    An `opening` is what the account held when it was added, and a `transfer` came from or went to another account.
    `price` is what each unit is carried at: the broker's cost, or else the market's price then. None if neither.
    """

    kind: Literal["adjustment"] = "adjustment"
    id: str
    at: datetime
    reason: Literal["opening", "transfer", "fee", "expiry", "other"]
    symbol: str
    qty: Number
    price: Number | None = None
    currency: str = "USD"
    multiplier: Number = ONE
    fx: Number | None = ONE
    is_margined: bool | None = None

    @property
    def position_change(self) -> Decimal:
        return self.qty

    @property
    def value(self) -> Decimal | None:
        return None if self.price is None or self.fx is None else self.qty * self.price * self.multiplier * self.fx


Activity = Annotated[Fill | CashFlow | Split | Adjustment, Field(discriminator="kind")]


def move(positions: dict[str, Decimal], activity: Fill | Split | Adjustment) -> None:
    """Change quantities, by symbol, as an activity did. One that comes to nothing is dropped."""
    qty = positions.pop(activity.symbol, ZERO)
    if qty := activity.applied_to(qty) if isinstance(activity, Split) else qty + activity.position_change:
        positions[activity.symbol] = qty
