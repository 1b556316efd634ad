"""Checking a ledger, repairing one, and settling by hand what lookup cannot."""

from collections.abc import Iterator
from pathlib import Path

from alice_uta import intake, staging
from alice_uta.account import Account
from alice_uta.core import records
from alice_uta.core.commits import Entry, Outcome
from alice_uta.pending import waiting
from alice_uta.reconciliation import Differences, sync
from gateway.api import AliceError, BadInput, NotFound, Page, Refused, plain
from gateway.storage.journal import BrokenJournal


def disagreements(account: Account) -> Iterator[str]:
    """Between the fold of the ledger and the broker, once the ledger has heard what the broker has to say."""
    with account.exclusive():
        sync(account, with_positions=True)
        listed = {order.order_id for order in account.broker.open_orders()}
        holdings = account.broker.holdings()
        with account.ledger.reading() as book:
            working, unknown = set(book.working), book.having("unknown")
    yield from (f"the outcome of {entry.hash} is unknown" for entry in unknown)
    yield from (
        f"order {order_id} is working in the ledger, and the broker does not list it" for order_id in working - listed
    )
    yield from (f"the broker lists order {order_id}, which the ledger has as finished" for order_id in listed - working)
    for symbol, drift in intake.drift(account, holdings).items():
        theirs = holdings.qty(symbol)
        yield f"the ledger's fills come to {plain(theirs - drift)} {symbol}, and the broker holds {plain(theirs)}"


def is_damaged(account: Account) -> bool:
    try:
        account.ledger.verify()
    except BrokenJournal:
        return True
    return False


def repair(account: Account, by: str) -> Path | None:
    """Returns where the damaged ledger now is, or None if it was sound."""
    now, path = account.clock.now(), account.ledger.journal.path

    def note(damage: BrokenJournal) -> records.Repaired:
        text = path.read_bytes() if path.exists() else b""
        was_halted = text.rfind(b'"type":"halted"') > text.rfind(b'"type":"resumed"') or _announced_halted(account)
        halt = records.Halted(at=now, by=by, reason="it was halted before the repair") if was_halted else None
        return records.Repaired(at=now, by=by, cause=damage.cause, halt=halt)

    with account.exclusive():
        aside = account.ledger.repair(f"damaged-{now:%Y%m%dT%H%M%S%f}", note)
        if aside:
            account.announce("ledger.repaired", by, kept=str(aside))
            staging.unstage_all(account)
            waiting(account)
        return aside


def _announced_halted(account: Account) -> bool:
    """The event log knows of a halt that went with a removed tail."""
    try:
        events, _ = account.events.history("account", Page(None))
    except AliceError:
        return True
    own = (event.type.partition(".")[2] for event in events if event.data.get("account") == account.id)
    return next((what for what in own if what in ("halted", "resumed", "added")), None) == "halted"


def resolve(account: Account, hash: str, order_id: str | None, by: str) -> Entry:
    """The owner has looked: the operation became `order_id`, or with None it never arrived."""
    with account.exclusive():
        sync(account)
        entry = account.ledger.entry(hash)
        assert entry
        if entry.status != "unknown":
            raise Refused(
                f"{hash} is {entry.status}, with nothing to resolve", f"see: alice-uta git show --hash {hash}"
            )
        index = [outcome.status for outcome in entry.outcomes].index("unknown")
        terms, differences = entry.commit.operations[index].terms, Differences(account)
        if order_id:
            order = account.broker.order(order_id, terms.symbol)
            if not order:
                raise NotFound(f'the broker has no order "{order_id}" in {terms.symbol}', "check the id at the broker")
            if (order.terms.symbol, order.terms.side) != (terms.symbol, terms.side):
                raise BadInput(f'order {order_id} is "{order.terms}", and the operation was "{terms}"')
            differences.see(order, hash)
        differences.settle(
            entry,
            index,
            Outcome(status="sent" if order_id else "not-sent", order_id=order_id, reason=f"resolved by {by}"),
        )
        differences.record(as_sync=True)
        return account.ledger.entry(hash) or entry
