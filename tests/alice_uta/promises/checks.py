"""The seven promises of docs/safety.md, each checked against the venue's own book after a move."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal as D

from tests.alice_uta.promises.venues import Book

CENT = D("0.01")
UNSENT = ("pending", "not-sent", "user-rejected")


@dataclass
class Move:
    """What one move did. `answer` is that of the command, if it was one that may send."""

    before: Book
    by: str = "market"  # or owner, or a workspace's name
    answer: dict = field(default_factory=dict)
    warned: bool = False  # the owner approved a screen that said that cover would be lost
    split: str | None = None
    is_faulty: bool = False


def sent_by(move, after, authors):
    """The new orders of anyone's commits but those that Alice makes unasked."""
    new = (each for id, each in after.slips.items() if id not in move.before.slips)
    return [each for each in new if each.hash in authors and not each.entry]


def truth(move, after, authors):
    sent, answer = sent_by(move, after, authors), move.answer
    if move.by == "market":
        return
    told = {each["hash"]: each["status"] for each in answer.get("commits") or [answer] if each.get("hash")}
    for slip in sent:
        assert told.get(slip.hash, "pending") != "pending", f"truth: {slip} went out, and the answer was {answer}"
    for operation in answer.get("operations", ()):
        if operation.get("status") not in (None, "unknown", "rejected", *UNSENT):
            assert operation["order_id"] in after.slips, f"truth: the venue never had {operation}"
    unsent = [each for each in answer.get("operations", ()) if each.get("status") in UNSENT]
    went = len(answer.get("operations", ())) - len(unsent)
    assert sum(slip.hash == answer.get("hash") for slip in sent) <= went, f"truth: {sent} is more than {answer}"


def cover(move, after, symbols, notices):
    for symbol in symbols:
        before = move.before
        if symbol == move.split:
            lost = before.covered(symbol) * 2 - after.covered(symbol)
        else:
            selling = sum(
                each.rest for each in after.open(symbol) if each.sign < 0 and not (each.limit or each.is_stop)
            )
            sold = selling + sum(
                each.filled - (before.slips[id].filled if id in before.slips else 0)
                for id, each in after.slips.items()
                if each.symbol == symbol and each.sign < 0
            )
            levels = {0, *(each.stop or 0 for each in before.stops(symbol))}
            lost = max(before.covered(symbol, at) - sold - after.covered(symbol, at) for at in levels)
        if lost > 0 and not move.warned:
            assert move.by == "market" or move.is_faulty, f"cover: {move.by} took it from {lost} {symbol}"
            is_told = any(symbol in text and "stop" in text for text in notices)
            assert is_told, f"cover: {lost} {symbol} lost it, and the inbox says only {notices}"


def no_orphans(run, after, symbols, exits, inbox):
    """`exits` are the ids of the orders that were placed to leave a position."""
    working = {each["order_id"]: each["hash"] for each in run("order list --limit 999")["orders"]}
    assert set(working) == {each.id for each in after.open()}, f"orphans: the ledger has {working} of {after.open()}"
    recorded = Counter()
    for trade in run("order trades --limit 9999")["trades"]:
        recorded[trade["order_id"]] += D(trade["qty"])
    assert recorded == +Counter({id: each.filled for id, each in after.slips.items()}), "orphans: fills are missing"
    for slip in (each for symbol in symbols for each in after.open(symbol) if each.id in exits and each.rest):
        if after.held[slip.symbol] <= 0:
            assert not working[slip.id], f"orphans: {slip} outlives its position"
            assert any(slip.id in text for text in inbox), f"orphans: nobody is told of {slip}"


def authority(move, after, authors, grant, is_halted):
    """`grant` is the one that holds now, or None."""
    for slip in sent_by(move, after, authors) if move.by != "market" else ():
        assert not (is_halted and slip.sign > 0), f"authority: {slip} went out in a halt"
        if move.by != "owner":
            assert grant, f"authority: {slip} went out with no grant"
            is_new_risk = slip.sign > 0 and not slip.is_stop
            value = slip.qty * (slip.limit or move.before.prices[slip.symbol]) if is_new_risk else 0
            assert value <= grant.order, f"authority: {slip} is over its grant"
    for slip in move.before.open() if move.by not in ("market", "owner") else ():
        now = after.slips[slip.id]
        is_changed = not (now.is_open or now.filled > slip.filled) or (now.limit, now.stop) != (slip.limit, slip.stop)
        if is_changed and slip.sign > 0:
            assert authors.get(after.first_placed(slip).hash) == move.by, (
                f"authority: {move.by} changed another's {slip}"
            )


def stopping(move, after, requests):
    """A halt that cancels has just been made."""
    entries = [each for each in move.before.open() if each.sign > 0]
    stuck = [each for each in move.answer["orders"] if each["status"] != "cancelled"]
    if stuck and all(each["alice_id"].startswith("ibkr:") and not each["hash"] for each in stuck):
        return  # TWS lets only the program that placed an order cancel it, and the halt has said so
    assert "error" not in move.answer, f"stopping: {move.answer}"
    assert requests <= len(move.before.open()) + 6, f"stopping: {requests} requests for {len(entries)} orders"
    for slip in entries:
        assert not after.slips[slip.id].is_open or slip.id in str(move.answer["left"]), f"stopping: {slip} works on"


def books(run, after, deposits):
    pnl, gain = run("account pnl"), after.equity - 100_000 - deposits
    assert not pnl["incomplete"], f"books: nothing is missing, and it says {pnl['incomplete']}"
    assert abs(D(pnl["net"]) - gain) <= CENT, f"books: the net is {pnl['net']}, and equity gained {gain}"
