from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter
from alice_uta.commands.git import git
from alice_uta.orders import repair as ledgers
from alice_uta.reconcile.differences import refresh
from alice_uta.views.base import AccountResult
from gateway.api import OWNER, WRITE, Call
from gateway.storage.vault import Vault


class Repaired(AccountResult):
    repaired: bool
    kept_at: str | None = None


@git.command(effect=WRITE, caller=OWNER, example="--account sim")
def repair(call: Call, registry: AccountRegistry, vault: Vault, account: AccountFilter = None) -> Repaired:
    """Set a damaged ledger aside untouched, and carry on from its sound part and the broker.

    The intact commits after the damage are kept. The lost part may have pushed something or used up a limit, so the
    account is halted, its grants and staged operations are dropped, and pending commits expire.
    """
    accounts = registry.accounts(account)
    target = next((one for one in accounts if ledgers.is_damaged(one)), None)
    if not target:
        first = registry.sole_account(account or accounts[0].id)
        return Repaired(account=first.id, mode=first.mode, repaired=False, note="No ledger is damaged.")
    call.confirm(f"Set the damaged ledger of {target.id} aside, and carry on from its sound part?")
    registry.drop_grants(target, vault.prove(call))
    aside = ledgers.repair(target, call.caller.name)
    trouble = refresh(target)
    note = (
        f"The broker is yet to be read ({trouble}); run: alice-uta git sync"
        if trouble
        else "Next: alice-uta git verify, then alice-uta account resume"
    )
    return Repaired(
        account=target.id,
        mode=target.mode,
        repaired=True,
        kept_at=str(aside),
        note=f"{target.id} is halted, and its grants are dropped. {note}",
    )
