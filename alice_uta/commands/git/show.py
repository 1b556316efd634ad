from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import Hash
from alice_uta.commands.git import bring_up_to_date, git
from alice_uta.views.commits import CommitView
from gateway.api import READ


@git.command(effect=READ, example="--hash 3fa9c1d2")
def show(registry: AccountRegistry, hash: Hash) -> CommitView:
    """Show one commit, what became of each operation, and the account just after its push."""
    account, entry = registry.commit(hash)
    if entry.status in ("pending", "pushing", "unknown"):
        bring_up_to_date(account)
        entry = account.ledger.entry(entry.hash) or entry
    return CommitView.of(account, entry)
