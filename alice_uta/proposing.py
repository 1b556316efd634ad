"""The common ending of every command that stages."""

from collections.abc import Sequence

from alice_uta import staging
from alice_uta.account import Account
from alice_uta.core.commits import Operation
from alice_uta.planning import Plan
from alice_uta.review import review
from alice_uta.views.diffs import Proposal
from gateway.api import Call


def propose(call: Call, account: Account, operations: Sequence[Operation], message: str | None) -> Proposal:
    """Stage the operations or, given a message, commit them by themselves."""
    if message:
        return commit_staged(call, account, message, operations)
    staged, situation = staging.stage(account, call.author, operations)
    return Proposal.of(account, review(account, staged, situation))


def commit_staged(call: Call, account: Account, message: str, only: Sequence[Operation] = ()) -> Proposal:
    entry, situation = staging.commit(account, call.author, message, only)
    return Proposal.of(account, review(account, entry.commit.operations, situation), entry)


def propose_plan(call: Call, plan: Plan, message: str | None) -> Proposal:
    account = plan.account
    if plan.operations:
        plan.mind_the_unsent(call.author)
        proposal = propose(call, account, plan.operations, message)
    else:
        facts = {"account": account.id, "mode": account.mode, "status": "unchanged", "guards": "pass"}
        proposal = Proposal.model_validate({**facts, "operations": [], "refusals": [], "note": "Nothing was staged."})
    return proposal.but(note="\n".join([*plan.remarks, proposal.note or ""]))
