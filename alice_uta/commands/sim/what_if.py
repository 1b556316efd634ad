from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter
from alice_uta.commands.sim import sim
from alice_uta.core.prices import ZERO, Mode
from alice_uta.core.what_if import Shock, repriced
from alice_uta.views.base import AccountsResult, framing
from gateway.api import (
    READ,
    Money,
    NotFound,
    Number,
    Percent,
    Row,
    about,
)


class Repricing(Row):
    alice_id: str
    qty: Number
    price: Number | None
    new_price: Number | None
    change: Money | None


class Outcome(Row):
    account: str
    mode: Mode
    currency: str
    equity: Money
    new_equity: Money
    change: Money
    change_percent: Percent | None


class WhatIf(AccountsResult):
    positions: list[Repricing]
    accounts: list[Outcome]


@sim.command(effect=READ, example="--change AAPL=-10% --change all=-3%")
def what_if(
    registry: AccountRegistry,
    change: Annotated[list[str], about("SYMBOL=-10% or SYMBOL=PRICE; `all` stands for the rest.", min_length=1)],
    account: AccountFilter = None,
) -> WhatIf:
    """Reprice the positions of any account, real ones too, and change nothing. Working orders are not played."""
    shocks = dict(Shock.parse(each) for given in change for each in given.split(","))
    survey = registry.survey(account, lambda one: one.broker.holdings())
    positions, outcomes, unused = [], [], set(shocks) - {"ALL"}
    for one, holdings in survey.answers:
        total = ZERO
        for before in holdings.positions:
            names = (one.alice_id(before.symbol).upper(), before.symbol.upper(), "ALL")
            unused -= set(names)
            after = repriced(before, next((shocks[name] for name in names if name in shocks), None))
            gain = None if before.value is None or after.value is None else after.value - before.value
            positions.append(
                Repricing(
                    alice_id=one.alice_id(before.symbol),
                    qty=before.qty,
                    price=before.price,
                    new_price=after.price,
                    change=gain,
                )
            )
            total += gain or ZERO
        outcomes.append(
            Outcome(
                account=one.id,
                mode=one.mode,
                currency=holdings.currency,
                equity=holdings.equity,
                new_equity=holdings.equity + total,
                change=total,
                change_percent=holdings.weight(total),
            )
        )
    if unused:
        raise NotFound(f"no position in {', '.join(sorted(unused))}", "see: alice-uta account portfolio")
    return WhatIf(positions=positions, accounts=outcomes, **framing(survey, outcomes))
