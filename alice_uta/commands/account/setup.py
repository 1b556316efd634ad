from datetime import date
from typing import Annotated

from alice_uta.brokers.catalog import broker_named
from alice_uta.commands.account import account as group
from alice_uta.core.instruments import Mode
from alice_uta.desk import Desk
from alice_uta.settings import AccountId, AccountSettings, Grants
from alice_uta.views.base import AccountResult
from alice_uta.views.guards import RuleView
from gateway.api import WRITE, BadInput, Call, Refused, Typed, about
from gateway.storage.vault import Vault


class Added(AccountResult):
    id: str
    broker: str
    guards: list[RuleView]


class Removed(AccountResult):
    archived_at: str


@group.command(effect=WRITE, example="--id replay --broker sim --cash 50000 --start 2020-01-02")
def add(
    call: Call,
    desk: Desk,
    vault: Vault,
    id: Annotated[AccountId, about("A name in lower case, such as alpaca-paper.")],
    broker: Annotated[str, about("Which kind of broker, such as sim.")],
    mode: Annotated[Mode | None, about("Live money must be asked for.")] = None,
    exchange: Annotated[str | None, about("The venue, for a broker that reaches several.")] = None,
    base_url: Annotated[str | None, about("Send all of this broker's traffic to one address.")] = None,
    cash: Annotated[Typed | None, about("What a simulated account opens with; 100000 by default.", ge=0)] = None,
    start: Annotated[date | None, about("Make it a replay, whose clock starts at this day's close.")] = None,
    read_only: Annotated[bool, about("Never send it an order.")] = False,
) -> Added:
    """Add an account, with the starting guards."""
    kind = broker_named(broker)
    if mode and mode not in kind.modes:
        raise BadInput(f'the broker "{broker}" has no {mode} mode', f"it has: {', '.join(kind.modes)}")
    if kind.is_outside and not vault.has_passphrase:
        raise Refused("an outside broker needs a passphrase, so no account was added", "first: alice passphrase set")
    if (exchange or base_url) and not kind.is_outside:
        raise BadInput(f'the broker "{broker}" takes neither --exchange nor --base-url')
    if (start and "sim" not in kind.modes) or (cash is not None and kind.is_outside):
        raise BadInput(f'the broker "{broker}" takes no {"--start" if start else "--cash"}')
    settings = AccountSettings(
        broker=broker,
        mode=mode or kind.modes[0],
        exchange=exchange,
        base_url=base_url,
        start=start,
        read_only=read_only,
    )

    def new(existing: AccountSettings | None) -> AccountSettings:
        if existing:
            raise BadInput(f'there is an account "{id}" already', "choose another --id")
        return settings if cash is None else settings.but(cash=cash)

    desk.configure(id, new, vault.prove(call))
    added = desk.account(id)
    added.announce("account.added", call.caller.name, broker=broker)
    note = f"To change a guard: alice-uta guard set --account {id} --type TYPE --value VALUE"
    return Added(account=id, id=id, mode=added.mode, broker=broker, guards=RuleView.all_of(added), note=note)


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
    desk.config.update(
        Grants, lambda all: all.but(grants=tuple(each for each in all.grants if each.account != gone.id)), proof
    )
    archived = desk.archive(gone, proof)
    vault.discard(gone.id)
    desk.events.announce("account.removed", by=call.caller.name, account=gone.id, mode=mode)
    return Removed(account=gone.id, mode=mode, archived_at=archived)
