from datetime import date
from typing import Annotated

from pydantic import Field

from alice_uta.arguments import AccountName, WhichAccount
from alice_uta.brokers.catalog import broker_named
from alice_uta.commands.account import account as group
from alice_uta.core.instruments import Mode
from alice_uta.desk import Desk
from alice_uta.enrolment import Enrolment
from alice_uta.reconciliation import sync
from alice_uta.settings import AccountId, AccountSettings
from alice_uta.views.base import AccountResult
from alice_uta.views.guards import RuleView
from gateway.api import WRITE, BadInput, Call, Refused, Typed, about, form
from gateway.storage.vault import Vault

BaseUrl = Annotated[str | None, about("Send all of this broker's traffic to one address.", max_length=500)]
Coin = Annotated[str, Field(pattern=form(r"^[A-Za-z0-9]{2,10}$", "a code such as USDT"))]


class Added(AccountResult):
    id: str
    broker: str
    guards: list[RuleView]


class Reached(AccountResult):
    read_only: bool


class Removed(AccountResult):
    archived_at: str


@group.command(effect=WRITE, example="--id alpaca-paper --broker alpaca")
def add(
    call: Call,
    desk: Desk,
    vault: Vault,
    enrolment: Enrolment,
    id: Annotated[AccountId, about("A name in lower case, such as alpaca-paper.")],
    broker: Annotated[str, about("sim, paper, alpaca, ccxt or ibkr.")],
    mode: Annotated[Mode | None, about("Paper by default. Live money must be asked for.")] = None,
    exchange: Annotated[str | None, about("For ccxt the venue, such as bybit. For ibkr the account number.")] = None,
    base_url: BaseUrl = None,
    currency: Annotated[Coin | None, about("For ccxt, what counts as cash: USDT by default, or else USD.")] = None,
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
    if (exchange or base_url or currency) and not kind.is_outside:
        raise BadInput(f'the broker "{broker}" takes none of --exchange, --base-url and --currency')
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
    notes.append(f"To change a guard: alice-uta guard set --account {id} --type TYPE --value VALUE")
    return Added(
        account=id, id=id, mode=added.mode, broker=broker, guards=RuleView.all_of(added), note="\n".join(notes)
    )


@group.command(effect=WRITE, example="--account alpaca-paper --new-keys")
def set_(
    call: Call,
    desk: Desk,
    enrolment: Enrolment,
    account: AccountName,
    new_keys: Annotated[bool, about("Ask for its keys again, and try them.")] = False,
    base_url: BaseUrl = None,
    read_only: Annotated[bool, about("Never send it an order.")] = False,
    writable: Annotated[bool, about("Undo --read-only.")] = False,
) -> Reached:
    """Change an account's keys or address, or whether it may trade. A new address needs the keys again.

    Broker and mode stay as they are, since history belongs to them: add another account for those.
    """
    one = desk.account(account)
    if not (new_keys or base_url is not None or read_only or writable) or (read_only and writable):
        raise BadInput("nothing was changed", "give --new-keys, --base-url, or one of --read-only and --writable")
    changes: dict[str, object] = {"read_only": read_only} if read_only or writable else {}
    changes |= {} if base_url is None else {"base_url": base_url or None}
    enrolment.change(call, one, changes, new_keys=new_keys or base_url is not None)
    return Reached(account=one.id, mode=one.mode, read_only=one.settings.read_only, note=f"{one.id} was changed.")


@group.command(effect=WRITE, example="--account alpaca-paper")
def reconnect(desk: Desk, account: WhichAccount = None) -> Reached:
    """Drop an account's connection and its list of instruments, connect again, and sync."""
    one = desk.sole_account(account)
    with one.exclusive():
        one.disconnect()
        sync(one, with_positions=True)
    return Reached(account=one.id, mode=one.mode, read_only=one.settings.read_only, note=f"{one.id} answers.")


@group.command(effect=WRITE, example="--account replay")
def remove(
    call: Call,
    desk: Desk,
    vault: Vault,
    account: Annotated[str | None, about("The account's id.")] = None,
    id: Annotated[str | None, about("The same as --account.")] = None,
) -> Removed:
    """Remove an account with its keys and grants, and archive its history. Nothing is closed at the broker."""
    if not (account or id):
        raise BadInput("--account is required", "see: alice-uta account list")
    gone = desk.account(account or id or "")
    mode = gone.mode
    call.confirm(f"Remove {gone.id}? Its positions and working orders stay as they are at the broker.")
    proof = vault.prove(call)
    desk.drop_grants(gone, proof)
    archived = desk.archive(gone, proof)
    vault.discard(gone.id)
    desk.events.announce("account.removed", by=call.caller.name, account=gone.id, mode=mode)
    return Removed(account=gone.id, mode=mode, archived_at=archived)
