"""Commits that wait for the owner, and the ways in which one stops waiting without being pushed."""

from typing import Literal

from alice_uta.accounts.account import Account
from alice_uta.core import records
from alice_uta.core.commits import LogEntry
from gateway.api import Refused


def waiting(account: Account) -> list[LogEntry]:
    """Oldest first. Those that have expired are recorded as such on the way."""
    now, expiry = account.clock.now(), account.trading.approval_expiry
    oldest, newest = now - expiry, now + expiry
    with account.ledger.reading() as recorded:
        lapsed = {}
        for entry in recorded.pending.values():
            if entry.number <= recorded.void_up_to:
                lapsed[entry.hash] = "the ledger was repaired, and this may have been pushed in the part that was lost"
            elif not oldest < entry.commit.at < newest:  # one from the future was made under a wrong clock
                lapsed[entry.hash] = "nobody approved it in time"
        account.ledger.append(
            *(
                records.Dropped(type="expired", at=now, hash=hash, by="alice", reason=why)
                for hash, why in lapsed.items()
            )
        )
        pending = list(recorded.pending.values())
    for hash in lapsed:
        account.announce("commit.expired", hash=hash)
    return pending


def still_pending(account: Account, hash: str) -> LogEntry:
    """Call inside `ledger.reading()`, so that it stays so until the record that depends on it is appended."""
    entry = account.ledger.entry(hash)
    assert entry
    if entry.status != "pending":
        fate = "being pushed" if entry.status == "pushing" else f"{entry.status} (by {entry.decided_by or 'alice'})"
        message = f"{hash} is out of date: it is {fate}, so nothing was done now"
        raise Refused(message, f"see: alice-uta git show --hash {hash}", code="not-pending")
    return entry


def drop(account: Account, hash: str, how: Literal["rejected", "withdrawn"], by: str, reason: str | None) -> LogEntry:
    with account.ledger.reading():
        entry = still_pending(account, hash)
        account.ledger.append(records.Dropped(type=how, at=account.clock.now(), hash=hash, by=by, reason=reason))
    if how == "rejected":
        account.snapshots_owed.append("rejection")
    account.announce(f"commit.{how}", by, hash=hash, author=entry.commit.author, reason=reason)
    return account.ledger.entry(hash) or entry


def request(account: Account, hash: str) -> None:
    """Ask the owner. Asking again says nothing more."""
    with account.ledger.reading():
        entry = still_pending(account, hash)
        if entry.requested:
            return
        account.ledger.append(records.Requested(at=account.clock.now(), hash=hash))
    account.announce(
        "commit.requested", entry.commit.author, hash=hash, digest=entry.digest, message=entry.commit.message[:200]
    )
