from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import WhichAccount
from alice_uta.commands.git import git, staging_in
from alice_uta.core.commits import LogEntry
from alice_uta.orders.pending import still_pending, waiting
from alice_uta.orders.review import review, review_commit, state_of
from alice_uta.views.diffs import Diff
from gateway.api import READ, Call, NotFound, about
from gateway.api.call import OWNER_NAME


@git.command(effect=READ, example="--hash 3fa9c1d2")
def diff(
    call: Call,
    registry: AccountRegistry,
    hash: Annotated[str | None, about("A pending commit; by default what you have staged.")] = None,
    account: WhichAccount = None,
) -> Diff:
    """Show cash, positions and weights before and after, at today's prices, with the guards' verdict.

    With nothing staged, it shows the newest pending commit.
    """
    if not hash and (holder := staging_in(call, registry, account)):
        staged = holder.ledger.staged(call.author)
        return Diff.of(holder, review(holder, staged, state_of(holder, staged), staged_by=call.author))
    holder, entry = registry.commit(hash) if hash else _newest_pending(call, registry, account)
    waiting(holder)
    entry = still_pending(holder, entry.hash)
    return Diff.of(holder, review_commit(holder, entry), entry)


def _newest_pending(call: Call, registry: AccountRegistry, account: str | None) -> tuple[Account, LogEntry]:
    found = [(one, entry) for one, entries in registry.survey(account, waiting).answers for entry in entries]
    found = [pair for pair in found if call.author == OWNER_NAME or pair[1].commit.author == call.author]
    if not found:
        raise NotFound("nothing is staged or pending", "stage with: alice-uta order place")
    return max(found, key=lambda pair: pair[1].commit.at)
