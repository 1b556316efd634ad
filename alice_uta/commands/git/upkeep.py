from typing import Annotated

from alice_uta import upkeep
from alice_uta.arguments import AccountFilter, Hash
from alice_uta.commands.git import git
from alice_uta.core.instruments import Mode
from alice_uta.desk import Desk
from alice_uta.reconciliation import refresh
from alice_uta.views.base import AccountResult, DeskResult, riskiest
from alice_uta.views.commits import CommitView
from gateway.api import OWNER, READ, WRITE, AliceError, BadInput, Call, Damaged, Row, Unavailable, about
from gateway.storage.vault import Vault


class Checked(Row):
    account: str
    mode: Mode
    ok: bool
    records: int | None
    problems: tuple[str, ...]


class Verified(DeskResult):
    ok: bool
    accounts: list[Checked]


class Repaired(AccountResult):
    repaired: bool
    kept_at: str | None = None


@git.command(effect=READ, example="--account sim")
def verify(call: Call, desk: Desk, account: AccountFilter = None) -> Verified:
    """Check every record against the hash chain, and the ledger against the broker. Exits 1 if either is off."""
    rows, unreached, hint = [], [], ""
    for one in desk.accounts(account):
        call.channel.progress(f"verifying {one.id}")
        count, problems = None, []
        try:
            count = one.ledger.verify()
            problems = list(upkeep.disagreements(one))
        except Damaged as damage:
            problems, hint = [damage.message], damage.hint if count is not None else one.ledger.repair_hint
        except AliceError as error:
            unreached.append(f"{one.id}: its chain is intact, but it was not compared with the broker: {error.message}")
        rows.append(Checked(account=one.id, mode=one.mode, ok=not problems, records=count, problems=tuple(problems)))
    problems = [problem for row in rows for problem in row.problems]
    result = Verified(
        ok=not problems and not unreached,
        accounts=rows,
        mode=riskiest(row.mode for row in rows),
        incomplete=tuple(unreached),
    )
    if problems:
        raise Damaged("; ".join(problems[:5]), hint or "compare with the broker's own statement", result=result)
    if unreached:
        raise Unavailable("; ".join(unreached), "see: alice doctor", result=result)
    return result


@git.command(effect=WRITE, caller=OWNER, example="--account sim")
def repair(call: Call, desk: Desk, vault: Vault, account: AccountFilter = None) -> Repaired:
    """Set a damaged ledger aside untouched, and carry on from its sound part and the broker.

    The intact commits after the damage are kept. The lost part may have pushed something or used up a limit, so the
    account is halted, its grants and staged operations are dropped, and pending commits expire.
    """
    accounts = desk.accounts(account)
    target = next((one for one in accounts if upkeep.is_damaged(one)), None)
    if not target:
        first = desk.sole_account(account or accounts[0].id)
        return Repaired(account=first.id, mode=first.mode, repaired=False, note="No ledger is damaged.")
    call.confirm(f"Set the damaged ledger of {target.id} aside, and carry on from its sound part?")
    desk.drop_grants(target, vault.prove(call))
    aside = upkeep.repair(target, call.caller.name)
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


@git.command(effect=WRITE, caller=OWNER, example="--hash 3fa9c1d2 --not-sent")
def resolve(
    call: Call,
    desk: Desk,
    vault: Vault,
    hash: Hash,
    order_id: Annotated[str | None, about("The order that you found at the broker.")] = None,
    not_sent: Annotated[bool, about("You looked, and the broker has no such order.")] = False,
) -> CommitView:
    """Settle an unknown outcome that lookup cannot, after checking at the broker yourself. Nothing is sent."""
    if bool(order_id) == not_sent:
        raise BadInput("give one of --order-id and --not-sent", "look at the broker's own list of orders first")
    account, entry = desk.commit(hash)
    vault.prove(call)
    return CommitView.of(account, upkeep.resolve(account, entry.hash, order_id, call.caller.name))
