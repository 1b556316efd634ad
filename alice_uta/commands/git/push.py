import re
from datetime import timedelta
from decimal import Decimal
from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter
from alice_uta.commands.git import git
from alice_uta.dialogues.pushing import ask_owner, push_as_owner
from alice_uta.views.commits import PushView
from gateway.api import ANYONE, EXECUTE, OWNER, BadInput, Call, Duration, Refused, about
from gateway.storage.vault import Vault

_SEEN = re.compile(r"(.+)=(-?\d{1,30}(?:\.\d{1,60})?)", re.ASCII)


@git.command(effect=EXECUTE, caller=ANYONE, example="--hash 3fa9c1d2")
def push(
    call: Call,
    registry: AccountRegistry,
    vault: Vault,
    hash: Annotated[str | None, about("The commit's 8 characters, or its full digest.")] = None,
    account: AccountFilter = None,
    wait: Annotated[Duration | None, about("For a workspace: how long to wait for the owner's decision.")] = None,
    override: Annotated[
        str | None, OWNER, about("For the owner: pass this one guard, this once. The log records it.")
    ] = None,
    seen: Annotated[
        list[str], OWNER, about("For the owner, with --hash and --yes: each price that you saw, as SYMBOL=PRICE.")
    ] = [],
    ask: Annotated[bool, about("For a workspace: ask the owner, even where a grant would send it.")] = False,
) -> PushView:
    """Ask the owner to approve a commit or, as the owner, approve it and send its orders.

    From a workspace this only asks, and exits 8, unless a grant covers the commit; with no --hash it does so for
    each of its pending commits, and reports them all. The owner is shown the commit and confirms;
    with no --hash they are walked through all that is waiting. The guards run again on fresh prices, and
    one refusal blocks the whole commit. Operations go in order, once, and stop at the first that fails.
    """
    if seen and not (call.caller.is_owner and hash and call.yes):
        raise BadInput("nothing was done: --seen is for the owner, with --hash and --yes", "leave it out")
    if ask and call.caller.is_owner:
        raise BadInput("nothing was done: --ask is for a workspace, and you are the owner", "leave it out")
    if call.caller.is_owner:
        return push_as_owner(call, registry, vault, hash, account, override, dict(map(_price, seen)) or None)
    if override:
        registry.events.announce("authority.refused", by=call.caller.name, command="alice-uta git push --override")
        raise Refused(
            "only the owner can override a guard, so nothing was asked", "leave out --override", code="owner-only"
        )
    return ask_owner(call, registry, hash, account, wait or timedelta(0), only_ask=ask)


def _price(typed: str) -> tuple[str, Decimal]:
    if not (found := _SEEN.fullmatch(typed.strip())):
        raise BadInput(f'nothing was sent: --seen "{typed[:60]}" is not SYMBOL=PRICE', "for example: --seen AAPL=187.5")
    return found[1], Decimal(found[2])
