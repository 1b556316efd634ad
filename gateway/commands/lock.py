from gateway.api import OWNER, WRITE, Call, Refused, Result, command
from gateway.storage.events import Events
from gateway.storage.vault import Vault


class Locked(Result):
    locked: bool


@command(effect=WRITE, caller=OWNER)
def lock(call: Call, vault: Vault, events: Events) -> Locked:
    """Forget the broker keys until `alice unlock`. Orders at a broker keep working, unwatched."""
    if not vault.has_passphrase:
        raise Refused("there is no passphrase to lock with", "set one: alice passphrase set")
    vault.lock()
    events.announce("vault.locked", by=call.caller.name)
    return Locked(locked=True)
