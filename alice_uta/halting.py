"""Stopping an account. It needs no passphrase, no broker and no lock, so it works whatever else is wrong."""

from alice_uta import staging
from alice_uta.account import Account
from alice_uta.core import records
from alice_uta.core.orders import Order
from alice_uta.core.worst_case import entries, steps
from alice_uta.execution import execute
from alice_uta.reconciliation import sync


def halt(account: Account, by: str, reason: str | None) -> None:
    with account.ledger.reading() as book:
        if book.halt:
            return
        account.ledger.append(records.Halted(at=account.clock.now(), by=by, reason=reason))
    account.announce("account.halted", by, reason=reason)


def resume(account: Account, by: str) -> None:
    with account.ledger.reading() as book:
        if not book.halt:
            return
        account.ledger.append(records.Resumed(at=account.clock.now(), by=by))
    account.announce("account.resumed", by)


def cancel_entries(account: Account, by: str) -> list[Order]:
    """Cancel what could add risk, and leave what protects a position. Returns those orders as they then stand.

    Each gets a commit of its own, so that one failure does not spare the rest.
    """
    with account.exclusive():
        sync(account)
        targets = entries(account.situation(()))
        for order in targets:
            if order.order_id in account.ledger.working():
                entry, situation = staging.commit(
                    account, "alice", f"[halt] by {by}", [staging.cancelling(account, order)]
                )
                approval = records.Approved(
                    at=account.clock.now(), day=account.today(), hash=entry.hash, digest=entry.digest, by=by
                )
                execute(account, entry, approval, list(steps(situation, entry.commit.operations)))
        return [account.ledger.order(order.order_id) or order for order in targets]
