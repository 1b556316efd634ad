"""The last checks before a commit is sent, under the account's lock and on fresh prices."""

from collections.abc import Iterator, Mapping
from decimal import Decimal

from alice_uta.account import Account
from alice_uta.core import records
from alice_uta.core.commits import Entry
from alice_uta.core.grants import Grant, worth
from alice_uta.core.instruments import HUNDRED, ZERO
from alice_uta.core.verdict import Refusal
from alice_uta.execution import execute
from alice_uta.pending import still_pending, waiting
from alice_uta.reconciliation import equity_mark, sync
from alice_uta.review import Review, review
from alice_uta.settings import Grants
from gateway.api import AwaitingApproval, Damaged, Refused, Workspace, plain
from gateway.api.values import rounded
from gateway.storage import files

ROOM_BYTES = 8 << 20  # for the broker's answers to the largest commit, with their index and events

Prices = Mapping[str, Decimal]


class PriceMoved(AwaitingApproval):
    code = "price-moved"


class NotGranted(Exception):
    """No grant covers the commit. Its arguments say why each did not."""


def show(account: Account, entry: Entry) -> Review:
    """Review a commit for the owner, and remember the prices that they saw."""
    shown = review(account, entry.commit.operations)
    _remember_prices(account, entry.hash, shown)
    return shown


def push(account: Account, hash: str, *, by: str, override: str | None = None, seen: Prices | None = None) -> Entry:
    """For the owner, whose authority the caller has checked.

    `seen` is the prices that they said yes to. Without it, those of the last screen that showed the commit stand in.
    """
    with account.exclusive():
        entry, fresh = _fresh_review(account, hash)
        require_clear(account, entry, fresh, override)
        now = prices_of(fresh)
        if moves := list(_moves(account, {**now, **entry.shown} if seen is None else seen, now)):
            _remember_prices(account, hash, fresh)
            message = f"nothing was sent: since you were shown {hash}, {' and '.join(moves)}"
            raise PriceMoved(message, f"to approve it at the new price: alice-uta git push --hash {hash}")
        overridden = tuple({refusal.guard for refusal in fresh.verdict.refusals})
        return _execute(account, entry, fresh, by=by, overrides=overridden)


def push_on_grant(account: Account, hash: str, workspace: Workspace) -> Entry:
    def held() -> list[Grant]:
        mine = (workspace.key, account.id, account.mode)
        return [
            each for each in account.config.get(Grants).grants if (each.workspace_key, each.account, each.mode) == mine
        ]

    if not held():
        raise NotGranted
    with account.exclusive():
        entry, fresh = _fresh_review(account, hash)
        require_clear(account, entry, fresh, None)
        day, reasons = account.today(), []
        with account.ledger.reading() as book:
            used = dict(book.tally.on(day).granted)
        for grant in held():
            if objections := list(grant.objections(fresh.verdict.steps, used.get(grant.id, ZERO), account.clock.now())):
                reasons.append(f"grant {grant.id} does not apply: {'; '.join(dict.fromkeys(objections))}")
            else:
                return _execute(
                    account, entry, fresh, by=workspace.name, grant=grant.id, value=worth(fresh.verdict.steps)
                )
        raise NotGranted(*reasons)


def require_clear(account: Account, entry: Entry, reviewed: Review, override: str | None) -> None:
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
        "price": f"see: alice-uta contract quote --alice-id {account.id}:SYMBOL",
    }.get(refusal.guard, f"see: alice-uta guard list --account {account.id}")


def _fresh_review(account: Account, hash: str) -> tuple[Entry, Review]:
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
    return entry, review(account, commit.operations)


def _execute(
    account: Account,
    entry: Entry,
    fresh: Review,
    *,
    by: str,
    overrides: tuple[str, ...] = (),
    grant: str | None = None,
    value: Decimal | None = None,
) -> Entry:
    approval = records.Approved(
        at=account.clock.now(),
        day=account.today(),
        hash=entry.hash,
        digest=entry.digest,
        by=by,
        overrides=overrides,
        grant=grant,
        value=value,
    )
    return execute(account, entry, approval, fresh.verdict.steps, mark=equity_mark(account, fresh.situation.holdings))


def prices_of(reviewed: Review) -> dict[str, Decimal]:
    return {
        step.operation.symbol: step.quote.price
        for step in reviewed.verdict.steps
        if step.quote and step.operation.kind != "cancel"
    }


def _remember_prices(account: Account, hash: str, shown: Review) -> None:
    with account.ledger.reading() as book:
        entry = book.pending.get(hash)
        if entry and entry.shown != prices_of(shown):
            account.ledger.append(records.Shown(hash=hash, prices=prices_of(shown)))


def _moves(account: Account, seen: Prices, now: Prices) -> Iterator[str]:
    seen = {symbol.upper(): price for symbol, price in seen.items()}
    for symbol, price in now.items():
        if (then := seen.get(symbol.upper())) == price:
            continue
        if not then:
            yield f"{symbol} is at {plain(price)}, and you saw no price for it"
        elif abs(move := (price - then) / then * HUNDRED) > account.trading.price_tolerance_percent:
            yield f"{symbol} has moved {rounded(move, 1):+}%, from {plain(then)} to {plain(price)}"
