from gateway.api import OWNER, WRITE, Call, Refused, Result, command
from gateway.storage.events import Events
from gateway.storage.vault import Vault


class Unlocked(Result):
    locked: bool


@command(effect=WRITE, caller=OWNER)
def unlock(call: Call, vault: Vault, events: Events) -> Unlocked:
    """Open the broker keys until the gateway stops or is locked. Unlocking approves nothing."""
    proof = vault.prove(call)
    if not proof:
        raise Refused("there is no passphrase, so nothing is locked", "set one: alice passphrase set")
    vault.unlock(proof)
    events.announce("vault.unlocked", by=call.caller.name)
    return Unlocked(locked=False)
