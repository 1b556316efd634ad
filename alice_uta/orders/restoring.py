"""A restored ledger is behind its broker: a commit that it holds as pending may have been pushed since."""

from collections.abc import Iterator

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.orders import halting, pending, staging
from alice_uta.settings import Grants
from gateway.api import Damaged
from gateway.runtime.restoring import Restoration

REASON = "the home was restored from a backup"


def make_safe(restoration: Restoration) -> list[str]:
    registry, proof = restoration.restored.get(AccountRegistry), restoration.proof
    done = [line for account in registry.accounts() for line in _stop(account)]
    if grants := registry.config.get(Grants).grants:
        done.append(f"grants dropped: {len(grants)}")
    registry.config.store(Grants(), proof)  # over any edit by hand, too
    return done


def _stop(account: Account) -> Iterator[str]:
    try:
        halting.halt(account, "alice", REASON)
        dropped = [pending.drop(account, each.hash, "withdrawn", "alice", REASON) for each in pending.waiting(account)]
        counts = {"pending commits": len(dropped), "staged operations": staging.unstage_all(account)}
    except Damaged:
        yield f"{account.id} was damaged when it was backed up, and cannot trade; see: alice doctor"
    else:
        yield f"{account.id} halted" + "".join(f", {what} dropped: {n}" for what, n in counts.items() if n)
