"""The common ending of every command that stages."""

from collections.abc import Sequence

from alice_uta.accounts.account import Account
from alice_uta.core.commits import Operation
from alice_uta.orders import staging
from alice_uta.orders.review import review, review_commit, state_of
from alice_uta.plans.plan import Plan
from alice_uta.views.diffs import Proposal
from gateway.api import Call


def propose(call: Call, account: Account, operations: Sequence[Operation], message: str | None) -> Proposal:
    """Stage the operations or, given a message, commit them by themselves."""
    if message:
        return commit_staged(call, account, message, operations)
    together = [*account.ledger.staged(call.author), *operations]
    state = state_of(account, together)
    staging.stage(account, call.author, operations, state)
    return Proposal.of(account, review(account, together, state, staged_by=call.author))


def commit_staged(call: Call, account: Account, message: str, only: Sequence[Operation] = ()) -> Proposal:
    state = state_of(account, only or account.ledger.staged(call.author))
    entry = staging.commit(account, call.author, message, state, only)
    return Proposal.of(account, review_commit(account, entry, state), entry)


def propose_plan(call: Call, plan: Plan, message: str | None) -> Proposal:
    account = plan.account
    if plan.operations:
        plan.mind_the_unsent(call.author)
        proposal = propose(call, account, plan.operations, message)
    else:
        facts = {"account": account.id, "mode": account.mode, "status": "unchanged", "guards": "pass"}
        proposal = Proposal.model_validate({**facts, "operations": [], "refusals": [], "note": "Nothing was staged."})
    return proposal.but(note="\n".join([*plan.remarks, proposal.note or ""]))
