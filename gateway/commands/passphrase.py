import os

from gateway.api import OWNER, WRITE, BadInput, Call, Group, Refused, Result
from gateway.storage.config import Config
from gateway.storage.events import Events
from gateway.storage.vault import Proof, Vault

passphrase = Group("The passphrase that approves trades, seals broker keys and signs settings.")


class Done(Result):
    has_passphrase: bool


@passphrase.command(effect=WRITE, caller=OWNER)
def set_(call: Call, vault: Vault, config: Config, events: Events) -> Done:
    """Set the passphrase, or change it. It is never stored, and cannot be recovered.

    From then on every approval needs it, and so does everything that loosens a defence. With --secrets-stdin, give
    {"passphrase": "…"}, and to change it {"passphrase": "old", "new_passphrase": "new"}.
    """
    old = vault.prove(call)
    name = "new_passphrase" if old else "passphrase"
    typed = name not in call.secrets
    chosen = call.secret(name, "New passphrase")
    if typed and call.secret("repeat", "Once more") != chosen:
        raise BadInput("the two differ, so the passphrase was not set", "run it again")
    proof = old or Proof(os.urandom(32))
    config.sign_all(proof)
    vault.set_passphrase(chosen, proof)
    events.announce("passphrase.set", by=call.caller.name)
    return Done(has_passphrase=True, note="Keep it where no agent can read it.")


@passphrase.command(effect=WRITE, caller=OWNER)
def reset(call: Call, vault: Vault, config: Config, events: Events) -> Done:
    """Forget a lost passphrase, and with it every broker key, grant and pairing. History and guards are kept.

    Outside accounts work again once a new passphrase is set and their keys are given again.
    """
    if not vault.has_passphrase:
        raise Refused("there is no passphrase to reset", "set one: alice passphrase set")
    call.confirm("Drop the passphrase, every broker key and every grant?")
    in_force = [config.trusted(section) or section() for section in config.sections() if section.protected]
    vault.forget_passphrase()
    for value in in_force:
        config.store(value.without_trust(), None)
    events.announce("passphrase.reset", by=call.caller.name)
    return Done(has_passphrase=False, note="Next: alice passphrase set")
