from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter
from alice_uta.commands.git import git
from alice_uta.core.prices import Mode
from alice_uta.orders import repair as ledgers
from alice_uta.views.base import AccountsResult, riskiest
from gateway.api import READ, AliceError, Call, Damaged, Row, Unavailable


class Checked(Row):
    account: str
    mode: Mode
    ok: bool
    records: int | None
    problems: tuple[str, ...]


class Verified(AccountsResult):
    ok: bool
    accounts: list[Checked]


@git.command(effect=READ, example="--account sim")
def verify(call: Call, registry: AccountRegistry, account: AccountFilter = None) -> Verified:
    """Check every record against the hash chain, and the ledger against the broker. Exits 1 if either is off."""
    rows, unreached, hint = [], [], ""
    for one in registry.accounts(account):
        call.channel.progress(f"verifying {one.id}")
        count, problems = None, []
        try:
            count = one.ledger.verify()
            problems = list(ledgers.disagreements(one))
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
