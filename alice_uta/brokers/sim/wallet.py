"""A simulated account's cash. `Standing.cash` is all of it in the account's currency, and part may be in others."""

from datetime import date
from decimal import Decimal

from alice_uta.brokers.sim.store import Foreign, Standing
from alice_uta.core.prices import ZERO
from traderhub.market.money import Amount


def balances(standing: Standing, own: str) -> dict[str, Decimal]:
    return {own: _in_own(standing), **{code: each.amount for code, each in standing.foreign.items()}}


def paid_in(standing: Standing, amount: Amount, rate: Decimal, on: date) -> Standing:
    """Cash in another currency, or out if it is negative. Any that is held already is counted at this rate."""
    held = standing.foreign.get(amount.currency)
    balance = Foreign(amount=(held.amount if held else ZERO) + amount.value, rate=rate, on=on)
    return standing.but(
        cash=standing.cash + amount.value * rate, foreign={**standing.foreign, amount.currency: balance}
    )


def settled(standing: Standing, amount: Amount, change: Decimal) -> Standing:
    """After a trade or a dividend of `amount`, which with its fee comes to `change` in the account's currency.

    It goes through the balance in its own currency, where there is one. A shortfall is changed from the others.
    """
    standing = standing.but(cash=standing.cash + change)
    if not standing.foreign:
        return standing
    foreign = dict(standing.foreign)
    if held := foreign.get(amount.currency):
        foreign[amount.currency] = held.but(amount=max(held.amount + amount.value, ZERO))
    for code, each in foreign.items():
        if (short := -_in_own(standing.but(foreign=foreign))) > 0:
            foreign[code] = each.but(amount=max(each.amount - short / each.rate, ZERO))
    return standing.but(foreign=foreign)


def _in_own(standing: Standing) -> Decimal:
    return standing.cash - sum((each.amount * each.rate for each in standing.foreign.values()), ZERO)
