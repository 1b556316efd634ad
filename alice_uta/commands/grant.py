import secrets
from datetime import timedelta
from typing import Annotated, get_args

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountName
from alice_uta.core.commits import Kind
from alice_uta.core.grants import Grant
from alice_uta.core.prices import Mode
from alice_uta.settings import Grants
from alice_uta.views.base import AccountsListing, riskiest
from gateway.api import (
    FOLLOWS,
    READ,
    WRITE,
    BadInput,
    Call,
    Clock,
    Duration,
    Group,
    Moment,
    NotFound,
    Number,
    Positive,
    Result,
    Row,
    about,
)
from gateway.api.call import OWNER_NAME
from gateway.api.workspaces import Workspaces
from gateway.storage.vault import Vault

grant = Group("Let one workspace push on one account without asking, within limits.", time=FOLLOWS)

LONGEST = timedelta(days=366)


class GrantLine(Row):
    id: str
    workspace: str
    account: str
    mode: Mode
    kinds: tuple[Kind, ...]
    symbols: tuple[str, ...]
    max_order_value: Number
    max_daily_value: Number
    expires: Moment


class GrantView(GrantLine, Result):
    pass


class GrantList(AccountsListing):
    grants: list[GrantLine]


@grant.command(effect=WRITE, example="--workspace main --account sim --max-order-value 2000 --expires 7d")
def add(
    call: Call,
    registry: AccountRegistry,
    vault: Vault,
    workspaces: Workspaces,
    workspace: Annotated[str, about("Its name or id.")],
    account: AccountName,
    max_order_value: Annotated[Positive, about("The most that one order may be worth.")],
    max_daily_value: Annotated[Positive | None, about("The most in one day; by default, one such order.")] = None,
    expires: Annotated[Duration, about("How long it lasts, up to a year.")] = timedelta(days=1),
    symbol: Annotated[list[str], about("Only this symbol.")] = [],
    kind: Annotated[list[Kind], about("Only this kind of operation.")] = [],
) -> GrantView:
    """Let a workspace push its own commits without asking. The guards still apply, and the log names the grant."""
    holder, grantee = registry.account(account), workspaces.find(workspace)
    if not timedelta(0) < expires <= LONGEST:
        raise BadInput("--expires is more than nothing and at most 366d", "a grant can be added again when it ends")
    made = Grant(
        id=f"g-{secrets.token_hex(3)}",
        workspace=grantee.name,
        workspace_key=grantee.key,
        account=holder.id,
        mode=holder.mode,
        kinds=tuple(kind) or get_args(Kind),
        symbols=tuple(holder.as_known(each) for given in symbol for each in given.split(",") if each.strip()),
        max_order_value=max_order_value,
        max_daily_value=max_daily_value or max_order_value,
        expires=holder.clock.now() + expires,
    )
    registry.config.update(Grants, lambda all: all.but(grants=(*all.grants, made)), vault.prove(call))
    holder.announce("grant.added", call.caller.name, grant=made.id, workspace=grantee.name)
    return GrantView.model_validate(dict(made))


@grant.command(effect=READ)
def list_(call: Call, registry: AccountRegistry, clock: Clock) -> GrantList:
    """List the grants that have not expired. A workspace sees its own."""
    live = [each for each in registry.config.get(Grants).grants if each.expires > clock.now()]
    rows = [GrantLine.model_validate(dict(each)) for each in live if call.author in (OWNER_NAME, each.workspace)]
    return GrantList(grants=rows, mode=riskiest(row.mode for row in rows))


@grant.command(effect=WRITE, example="--id g-3fa9c1")
def revoke(
    call: Call, registry: AccountRegistry, vault: Vault, id: Annotated[str, about("As `grant list` shows it.")]
) -> GrantView:
    """End a grant now."""
    found = next((each for each in registry.config.get(Grants).grants if each.id == id), None)
    if not found:
        raise NotFound(f'no grant "{id}"', "see: alice-uta grant list")
    registry.config.update(
        Grants,
        lambda all: all.but(grants=tuple(each for each in all.grants if each.id != id)),
        vault.prove_to_tighten(call),
    )
    registry.events.announce("grant.revoked", by=call.caller.name, grant=id, workspace=found.workspace)
    return GrantView.model_validate({**dict(found), "note": "Revoked."})
