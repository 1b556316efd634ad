from datetime import date
from typing import Annotated

from pydantic import Field

from alice_uta.accounts.enrolment import Enrolment
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.brokers.catalog import broker_named
from alice_uta.commands.account import BaseUrl
from alice_uta.commands.account import account as group
from alice_uta.core.prices import Mode
from alice_uta.reconcile.differences import refresh
from alice_uta.settings import AccountId, AccountSettings
from alice_uta.views.base import AccountResult
from alice_uta.views.guards import RuleView
from gateway.api import WRITE, BadInput, Call, Refused, Typed, about, did_you_mean, form
from gateway.storage.vault import Vault
from traderhub.market.money import MONEY

Coin = Annotated[str, Field(pattern=form(r"^[A-Za-z0-9]{2,10}$", "a code such as USDT"))]


class Added(AccountResult):
    id: str
    broker: str
    guards: list[RuleView]


@group.command(effect=WRITE, example="--id alpaca-paper --broker alpaca")
def add(
    call: Call,
    registry: AccountRegistry,
    vault: Vault,
    enrolment: Enrolment,
    id: Annotated[AccountId, about("A name in lower case, such as alpaca-paper.")],
    broker: Annotated[str, about("sim, paper, alpaca, ccxt or ibkr.")],
    mode: Annotated[Mode | None, about("Paper by default. Live money must be asked for.")] = None,
    exchange: Annotated[str | None, about("For ccxt the venue, such as bybit. For ibkr the account number.")] = None,
    base_url: BaseUrl = None,
    currency: Annotated[
        Coin | None, about("Of sim and paper: USD by default. For ccxt, what counts as cash: USDT, or else USD.")
    ] = None,
    cash: Annotated[Typed | None, about("What a simulated account opens with; 100000 by default.", ge=0)] = None,
    start: Annotated[date | None, about("Make it a replay, whose clock starts at this day's close.")] = None,
    read_only: Annotated[bool, about("Never send it an order.")] = False,
) -> Added:
    """Add an account, with the starting guards.

    An outside broker's keys are asked for, tried, and sealed under your passphrase. What the account holds already
    is taken in as its opening positions.
    """
    kind = broker_named(broker := broker.strip().lower())
    if mode and mode not in kind.modes:
        raise BadInput(f'the broker "{broker}" has no {mode} mode', f"it has: {', '.join(kind.modes)}")
    if kind.is_outside and not vault.has_passphrase:
        raise Refused("an outside broker needs a passphrase, so no account was added", "first: alice passphrase set")
    if (exchange or base_url) and not kind.is_outside:
        raise BadInput(f'the broker "{broker}" takes neither --exchange nor --base-url')
    if currency and not kind.is_outside and currency.upper() not in MONEY:
        raise BadInput(
            f'--currency "{currency}" is no currency{did_you_mean(currency.upper(), MONEY)}', "write one such as EUR"
        )
    if (start and "sim" not in kind.modes) or (cash is not None and kind.is_outside):
        raise BadInput(f'the broker "{broker}" takes no {"--start" if start else "--cash"}')
    settings = AccountSettings(
        broker=broker,
        mode=mode or kind.modes[0],
        exchange=exchange and exchange.strip().lower(),
        base_url=base_url,
        currency=currency and currency.upper(),
        start=start,
        read_only=read_only,
    )
    added, notes = enrolment.add(call, id, settings if cash is None else settings.but(cash=cash))
    if kind.is_outside and not added.is_locked and (trouble := refresh(added)):
        notes.append(f"Its orders are yet to be read ({trouble}); run: alice-uta git sync")
    notes.append(f"To change a guard: alice-uta guard set --account {id} --type TYPE --value VALUE")
    return Added(
        account=id, id=id, mode=added.mode, broker=broker, guards=RuleView.all_of(added), note="\n".join(notes)
    )
