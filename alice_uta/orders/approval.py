"""The last checks before a commit is sent, under the account's lock and on fresh prices."""

from decimal import Decimal

from alice_uta.accounts.account import Account
from alice_uta.core import records
from alice_uta.core.commits import LogEntry
from alice_uta.core.grants import worth
from alice_uta.core.prices import ZERO
from alice_uta.core.verdict import Refusal
from alice_uta.orders import exits
from alice_uta.orders.authority import Authority, Prices, grants_of, moves, objections
from alice_uta.orders.execution import execute
from alice_uta.orders.pending import still_pending, waiting
from alice_uta.orders.review import Review, review_commit
from alice_uta.reconcile.differences import equity_mark, sync
from gateway.api import AwaitingApproval, Damaged, Refused, Workspace, plain
from gateway.storage import files

ROOM_BYTES = 8 << 20  # for the broker's answers to the largest commit, with their index and events


class PriceMoved(AwaitingApproval):
    code = "price-moved"


class NotGranted(Exception):
    """No grant covers the commit. Its arguments say why each did not."""


def push(account: Account, hash: str, *, by: str, override: str | None = None, seen: Prices | None = None) -> LogEntry:
    """For the owner, whose authority the caller has checked.

    `seen` is the prices that they said yes to. Without it, they approve the prices at which the commit was made.
    """
    with account.exclusive():
        entry, fresh = _fresh_review(account, hash)
        require_clear(account, entry, fresh, override)
        now, approved = prices_of(fresh), entry.commit.prices if seen is None else seen
        if moved := list(moves(account, approved, now)):
            since = f"{hash} was made" if seen is None else f"you were shown {hash}"
            flags = " ".join(f"--seen {symbol}={plain(price)}" for symbol, price in list(now.items())[:10])
            hint = f"look again, with: alice-uta git push --hash {hash}; or from a script add: --yes {flags}"
            raise PriceMoved(f"nothing was sent: since {since}, {' and '.join(moved)}", hint)
        overridden = tuple({refusal.guard for refusal in fresh.verdict.refusals})
        return _execute(entry, Authority(account, fresh, approved, overrides=overridden), by)


def push_on_grant(account: Account, hash: str, workspace: Workspace) -> LogEntry:
    if not grants_of(account, workspace):
        raise NotGranted
    with account.exclusive():
        entry, fresh = _fresh_review(account, hash)
        require_clear(account, entry, fresh, None)
        day, reasons = account.today(), []
        for grant in grants_of(account, workspace):
            with account.ledger.reading() as recorded:
                used = recorded.tally.on(day).granted.get(grant.id, ZERO)
            if found := objections(account, grant, fresh, used):
                reasons.append(f"grant {grant.id} does not apply: {found}")
            else:
                return _execute(entry, Authority(account, fresh, prices_of(fresh), grant, used), workspace.name)
        raise NotGranted(*reasons)


def require_clear(account: Account, entry: LogEntry, reviewed: Review, override: str | None) -> None:
    refusals = [each for each in reviewed.verdict.refusals if not (each.rule and each.guard == override)]
    if refusals:
        account.announce(
            "commit.refused", hash=entry.hash, author=entry.commit.author, guards=[each.guard for each in refusals]
        )
        message = f"{entry.hash} was refused, and nothing was sent: {'; '.join(map(str, refusals))}"
        raise Refused(message, remedy(account, refusals[0], entry.hash), code="guard")


def remedy(account: Account, refusal: Refusal, hash: str = "HASH") -> str:
    if rule := refusal.rule:
        scope = f"--account {account.id} --type {rule.type}" + (f" --symbol {rule.symbol}" if rule.symbol else "")
        return (
            f"the owner can change it (alice-uta guard set {scope} --value VALUE), "
            f"or pass it once (alice-uta git push --hash {hash} --override {rule.type})"
        )
    return {
        "halt": f"the owner can run: alice-uta account resume --account {account.id}",
        "unknown-outcome": "run alice-uta git sync; if that cannot tell, the owner can run: alice-uta git resolve",
        "conflict": "withdraw the commit and stage it again",
        "order": "withdraw the commit, and stage it again for today's price",
        "funds": f"make it smaller, or sell something first; see: alice-uta account info --account {account.id}",
        "price": f"see: alice-uta contract quote --alice-id {account.id}:SYMBOL",
    }.get(refusal.guard, f"see: alice-uta guard list --account {account.id}")


def _fresh_review(account: Account, hash: str) -> tuple[LogEntry, Review]:
    waiting(account)
    entry = still_pending(account, hash)
    commit = entry.commit
    if commit.digest() != entry.digest or commit.account != account.id:
        raise Damaged(f"{hash} does not match its digest, so nothing was sent", "see: alice-uta git verify")
    if commit.mode != account.mode:
        raise Refused(
            f"{hash} was made for {commit.mode} money, and {account.id} is now {account.mode}", "stage it again"
        )
    if account.settings.read_only:
        raise Refused(f"{account.id} is read-only, so nothing was sent", code="read-only")
    files.require_room(account.folder, ROOM_BYTES)
    sync(account)
    if any(account.ledger.order_sent_as(entry.client_id(index)) for index in range(len(commit.operations))):
        raise Refused(f"the broker has an order of {hash} already, so nothing was sent", "see: alice-uta order history")
    return entry, review_commit(account, entry, account.state(each.symbol for each in commit.operations))


def _execute(entry: LogEntry, authority: Authority, by: str) -> LogEntry:
    account, fresh, grant = authority.account, authority.reviewed, authority.grant
    approval = records.Approved(
        at=account.clock.now(),
        day=account.today(),
        hash=entry.hash,
        digest=entry.digest,
        by=by,
        overrides=authority.overrides,
        grant=grant and grant.id,
        value=grant and worth(fresh.verdict.steps),
    )
    mark = equity_mark(account, fresh.state.holdings)
    pushed = execute(account, entry, approval, fresh.verdict.steps, authority.lapse, mark=mark)
    exits.tend(account)
    return pushed


def prices_of(reviewed: Review) -> dict[str, Decimal]:
    return {
        step.operation.symbol: step.quote.price
        for step in reviewed.verdict.steps
        if step.quote and step.operation.kind != "cancel"
    }
