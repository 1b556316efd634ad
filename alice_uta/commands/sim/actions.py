from datetime import date
from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AliceId
from alice_uta.brokers.sim.store import CorporateAction
from alice_uta.commands.sim import Moved, moved, named, sim
from alice_uta.reconcile.differences import Act
from gateway.api import (
    ANYONE,
    WRITE,
    Call,
    Positive,
    about,
)
from traderhub.market.actions import Action, Ratio

On = Annotated[date | None, about("The ex-date; at once by default.")]


@sim.command(effect=WRITE, caller=ANYONE, example="--alice-id replay:AAPL --ratio 4 --on 2020-08-31")
def split(call: Call, registry: AccountRegistry, alice_id: AliceId, ratio: Ratio, on: On = None) -> Moved:
    """Split a symbol: positions, costs and working orders are restated. Use it with unadjusted bars only."""
    return _schedule(call, registry, alice_id, Action.split(date.min, ratio), on)


@sim.command(effect=WRITE, caller=ANYONE, example="--alice-id replay:AAPL --amount 0.82 --on 2020-08-07")
def dividend(
    call: Call,
    registry: AccountRegistry,
    alice_id: AliceId,
    amount: Annotated[Positive, about("Cash for each share.")],
    on: On = None,
) -> Moved:
    """Pay a dividend on what is held before the ex-date's open. A short position pays it."""
    return _schedule(call, registry, alice_id, Action(kind="dividend", on=date.min, amount=amount), on)


def _schedule(call: Call, registry: AccountRegistry, alice_id: str, undated: Action, on: date | None) -> Moved:
    account, simulator, symbol = named(call, registry, alice_id)
    with account.exclusive():
        action = CorporateAction(symbol=symbol, **dict(undated.but(on=on or account.now().date())))
        is_done = simulator.schedule(action, is_dated=bool(on))
        note = None if is_done else f"It takes effect before the open of {action.on}."
        act = Act(call.caller.name, f"gave {symbol} {action}", symbol)
        if call.caller.is_owner and not is_done:  # a workspace in the replay reads this log
            act = Act(call.caller.name, "set a split or a dividend for a later day")
        return moved(account, act, alice_id=account.alice_id(symbol), note=note)
