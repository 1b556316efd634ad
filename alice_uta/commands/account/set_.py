from typing import Annotated

from alice_uta.accounts.enrolment import Enrolment
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountName
from alice_uta.commands.account import BaseUrl, Reached
from alice_uta.commands.account import account as group
from gateway.api import WRITE, BadInput, Call, about


@group.command(effect=WRITE, example="--account alpaca-paper --new-keys")
def set_(
    call: Call,
    registry: AccountRegistry,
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
    one = registry.account(account)
    if not (new_keys or base_url is not None or read_only or writable) or (read_only and writable):
        raise BadInput("nothing was changed", "give --new-keys, --base-url, or one of --read-only and --writable")
    changes: dict[str, object] = {"read_only": read_only} if read_only or writable else {}
    changes |= {} if base_url is None else {"base_url": base_url or None}
    enrolment.change(call, one, changes, new_keys=new_keys or base_url is not None)
    return Reached(account=one.id, mode=one.mode, read_only=one.settings.read_only, note=f"{one.id} was changed.")
