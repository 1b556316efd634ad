from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import Hash
from alice_uta.commands.git import git
from alice_uta.orders import repair as ledgers
from alice_uta.views.commits import CommitView
from gateway.api import OWNER, WRITE, BadInput, Call, about
from gateway.storage.vault import Vault


@git.command(effect=WRITE, caller=OWNER, example="--hash 3fa9c1d2 --not-sent")
def resolve(
    call: Call,
    registry: AccountRegistry,
    vault: Vault,
    hash: Hash,
    order_id: Annotated[str | None, about("The order that you found at the broker.")] = None,
    not_sent: Annotated[bool, about("You looked, and the broker has no such order.")] = False,
) -> CommitView:
    """Settle an unknown outcome that lookup cannot, after checking at the broker yourself. Nothing is sent."""
    if bool(order_id) == not_sent:
        raise BadInput("give one of --order-id and --not-sent", "look at the broker's own list of orders first")
    account, entry = registry.commit(hash)
    vault.prove(call)
    return CommitView.of(account, ledgers.resolve(account, entry.hash, order_id, call.caller.name))
