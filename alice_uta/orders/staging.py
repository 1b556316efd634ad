"""Staging and committing. Nothing here sends anything to a broker."""

import contextlib
from collections.abc import Iterator, Sequence
from decimal import Decimal

from alice_uta.accounts.account import Account
from alice_uta.core import records
from alice_uta.core.account_state import AccountState, conflicts
from alice_uta.core.commits import HASH_LENGTH, Commit, LogEntry, Operation
from alice_uta.core.cover import linked_to, room_for
from alice_uta.core.order_rules import fit, require_untriggered
from alice_uta.core.orders import Order, Terms
from alice_uta.core.preview import cover_losses
from alice_uta.core.prices import ZERO, Quote
from gateway.api import BadInput, NotFound, Refused, plain
from traderhub.market.instruments import Instrument, TimeInForce

MAX_OPERATIONS = 500
MAX_PENDING = 2000  # for each author, so that a looping agent cannot bury the owner


def placing(account: Account, terms: Terms, tif: TimeInForce | None, staged: Sequence[Operation] = ()) -> Operation:
    """`terms` are as typed. With no `tif`, the usual one is filled in. `staged` is what will go before it."""
    instrument = account.broker.instrument(terms.symbol)
    wanted = terms.but(symbol=instrument.symbol, tif=tif or account.broker.default_tif(instrument, terms))
    if not tif and wanted.is_stop and _reduces(account, wanted, staged):
        with contextlib.suppress(Refused):  # where the venue keeps it for no longer than a day
            return _placing(account, instrument, wanted.but(tif="gtc"))
    return _placing(account, instrument, wanted)


def _placing(account: Account, instrument: Instrument, terms: Terms) -> Operation:
    quote = _quote(account, instrument)
    operation = Operation(kind="place", terms=_fitted(account, instrument, terms, quote))
    require_untriggered(operation.terms, quote)
    return operation


def _reduces(account: Account, terms: Terms, staged: Sequence[Operation]) -> bool:
    is_opened = any(each.symbol == terms.symbol and each.terms.side != terms.side for each in staged)
    entries = (each.terms for each in account.ledger.working().values() if each.terms.type == "market")
    is_opened = is_opened or any(each.symbol == terms.symbol and each.side != terms.side for each in entries)
    held = ZERO if terms.reduce_only or is_opened else account.broker.quantities([terms.symbol])[terms.symbol]
    return terms.reduce_only or is_opened or terms.sign * held < 0


def amending(account: Account, order: Order, **changes: Decimal | None) -> Operation:
    _require_working(account, order)
    changes = {name: value for name, value in changes.items() if value is not None}
    if not changes:
        raise BadInput("nothing to change", "give --qty, --limit-price or --stop-price")
    for name in changes:
        if getattr(order.terms, name) is None:
            message = f"order {order.order_id} is a {order.terms.type} order, with no {name.replace('_', ' ')}"
            raise BadInput(message, "cancel it and place another")
    instrument = account.broker.instrument(order.terms.symbol)
    if not account.broker.abilities(instrument).amend:
        raise Refused(
            f"this venue cannot amend orders in {instrument.symbol}", "cancel it and place another", code="unsupported"
        )
    quote = _quote(account, instrument)
    terms = _fitted(account, instrument, order.terms.but(notional=None, **changes), quote)
    if terms.stop_price != order.terms.stop_price:
        require_untriggered(terms, quote)
    if terms.qty and terms.qty != order.terms.qty and (why := account.broker.objection_to_amending(order, terms.qty)):
        raise Refused(f"{why}; nothing was staged", "cancel it and place another", code="unsupported")
    return Operation(kind="modify", terms=terms, order_id=order.order_id, before=order.terms)


def cancelling(account: Account, order: Order) -> Operation:
    _require_working(account, order)
    return Operation(kind="cancel", terms=order.terms, order_id=order.order_id)


def falling_with(account: Account, order: Order) -> list[Order]:
    """The others that a venue cancels along with this one, where that leaves shares without their exit."""
    is_linked = account.broker.cancels_legs_together and (order.parent_id or order.filled_qty)
    return linked_to(order, account.ledger.working()) if is_linked else []


def check_again(account: Account, operation: Operation, quote: Quote) -> None:
    """Raise what staging would raise at this price. An order that is only resized is not judged by its prices."""
    terms, before = operation.terms, operation.before
    if operation.kind == "cancel" or (before and terms.but(qty=None) == before.but(qty=None)):
        return
    _fitted(account, account.broker.instrument(terms.symbol), terms, quote)
    if not before or terms.stop_price != before.stop_price:
        require_untriggered(terms, quote)


def closing(account: Account, symbol: str, qty: Decimal | None, state: AccountState | None = None) -> list[Operation]:
    """The close, after whatever keeps the position's working exits from opening the opposite one."""
    instrument = account.broker.instrument(symbol)
    held = (state.holdings if state else account.broker.holdings()).qty(instrument.symbol)
    if not held:
        raise NotFound(f"{account.id} has no position in {instrument.symbol}", "see: alice-uta account portfolio")
    terms = Terms(
        symbol=instrument.symbol,
        side="sell" if held > 0 else "buy",
        qty=qty or abs(held),
        tif=instrument.default_tif,
        reduce_only=account.broker.abilities(instrument).reduce_only,
    )
    working = (state.working if state else account.ledger.working()).values()
    exits = [order for order in working if (order.terms.symbol, order.terms.side) == (terms.symbol, terms.side)]
    close = Operation(kind="close", terms=_fitted(account, instrument, terms, _quote(account, instrument)))
    too_large = room_for(exits, abs(held) - (qty or abs(held)))
    return [*(each for order, rest in too_large for each in cutting_down(account, order, rest)), close]


def cutting_down(account: Account, order: Order, rest: Decimal) -> Iterator[Operation]:
    """What cannot be amended is placed again. A leg, or an order from outside, has more to it than its terms say."""
    if not rest:
        yield cancelling(account, order)
        return
    broker, total = account.broker, order.filled_qty + rest
    instrument = broker.instrument(order.terms.symbol)
    if broker.abilities(instrument).amend and not broker.objection_to_amending(order, total):
        yield amending(account, order, qty=total)
        return
    if order.parent_id or not account.ledger.commit_behind(order.order_id):
        message = f"order {order.order_id} ({order.terms}) cannot be cut down to what would be left; nothing was staged"
        raise Refused(message, "cancel it first, and place a new exit for the rest", code="unsupported")
    yield cancelling(account, order)
    try:
        yield _placing(account, instrument, order.terms.but(qty=rest))
    except Refused as refusal:
        if refusal.code != "too-small":
            raise


def stage(account: Account, author: str, operations: Sequence[Operation], state: AccountState) -> None:
    _check(account, state, account.ledger.staged(author), operations)
    account.ledger.append(records.Staged(by=author, operations=tuple(operations)))


def unstage(account: Account, author: str, index: int | None = None) -> list[Operation]:
    with account.ledger.reading() as recorded:
        staged = recorded.staged.get(author, ())
        dropped = list(staged if index is None else staged[index : index + 1])
        if dropped:
            account.ledger.append(records.Unstaged(by=author, index=index))
        return dropped


def unstage_all(account: Account) -> int:
    """For a ledger that has lost its end, where what is staged may have been pushed since. Returns how much went."""
    with account.ledger.reading() as recorded:
        return sum(len(unstage(account, author)) for author in list(recorded.staged))


def commit(
    account: Account, author: str, message: str, state: AccountState, only: Sequence[Operation] = ()
) -> LogEntry:
    """Commit what the author has staged or, leaving that as it is, `only` these operations."""
    operations = tuple(only) or account.ledger.staged(author)
    _check(account, state, (), operations)
    prices = {op.symbol: quote.price for op in operations if (quote := state.quotes.get(op.symbol))}
    draft = Commit(
        account=account.id,
        mode=account.mode,
        author=author,
        at=account.clock.now(),
        message=message,
        operations=operations,
        prices=prices,
        uncovers={loss.symbol: loss.weakened for loss in cover_losses(state, operations)},
        market_time=None if account.time.is_real else state.holdings.as_of,
    )
    made, digest = account.with_unique_hash(draft)
    with account.ledger.reading() as recorded:
        if not operations or (not only and recorded.staged.get(author) != operations):
            raise Refused("what is staged changed during the commit, so none was made", "see: alice-uta git status")
        if (
            len(recorded.pending) >= MAX_PENDING
            and sum(e.commit.author == author for e in recorded.pending.values()) >= MAX_PENDING
        ):
            raise Refused(
                f"{author} has {MAX_PENDING} commits waiting already", "withdraw some: alice-uta git withdraw"
            )
        account.ledger.append(records.Committed(digest=digest, commit=made, from_stage=not only))
        entry = recorded.pending[digest[:HASH_LENGTH]]
    account.announce("commit.created", author, hash=entry.hash, message=message[:200])
    return entry


def _check(
    account: Account, state: AccountState, earlier: Sequence[Operation], operations: Sequence[Operation]
) -> None:
    if account.settings.read_only:
        raise Refused(
            f"{account.id} is read-only, so nothing was staged", "see: alice-uta account list", code="read-only"
        )
    together = [*earlier, *operations]
    if len(together) > MAX_OPERATIONS:
        raise Refused(f"a commit holds at most {MAX_OPERATIONS} operations", "commit what is staged first")
    known = set(conflicts(state, earlier))
    if found := [conflict for conflict in conflicts(state, together) if conflict not in known]:
        raise Refused("; ".join(found), "see what is staged: alice-uta git status", code="conflict")


def _quote(account: Account, instrument: Instrument) -> Quote | None:
    return account.quotes([instrument.symbol]).get(instrument.symbol)


def _fitted(account: Account, instrument: Instrument, terms: Terms, quote: Quote | None) -> Terms:
    fitted = fit(terms, instrument, account.broker.abilities(instrument), quote)
    if objection := account.broker.objection(instrument, fitted):
        raise Refused(f"{objection}; nothing was staged", "see: alice-uta order place --help", code="unsupported")
    return fitted


def _require_working(account: Account, order: Order) -> None:
    if not order.is_working:
        terms, hint = order.terms, "see: alice-uta order list"
        if order.remaining:
            flags = f"--alice-id {account.alice_id(terms.symbol)} --side {terms.side} --qty {plain(order.remaining)}"
            hint = f"for the rest: alice-uta order place {flags}"
        raise Refused(
            f"order {order.order_id} is {order.status}, with {plain(order.filled_qty)} filled", hint, code="conflict"
        )
