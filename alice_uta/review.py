"""Operations, judged against an account as it is now."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from alice_uta.account import Account
from alice_uta.core import guards
from alice_uta.core.book import Book
from alice_uta.core.commits import Operation
from alice_uta.core.guards import Context, Guard
from alice_uta.core.situation import Situation
from alice_uta.core.verdict import Refusal, Verdict, judge


@dataclass(frozen=True)
class Review:
    operations: Sequence[Operation]
    situation: Situation
    verdict: Verdict


def review(account: Account, operations: Sequence[Operation], situation: Situation | None = None) -> Review:
    situation = situation or account.situation(operation.symbol for operation in operations)
    now, day = account.now(), account.today()
    with account.ledger.reading() as book:
        tally, blocks = book.tally.on(day), list(_blocks(book))
        opening = situation.holdings.equity if tally.opening_equity is None else tally.opening_equity
        context = Context(situation.holdings, now, opening, dict(tally.orders), dict(tally.last_order))
    return Review(
        operations, situation, judge(situation, operations, account.settings.guards, guard_named, context, blocks)
    )


def _blocks(book: Book) -> Iterator[Refusal]:
    if book.halt:
        yield Refusal(
            "halt", f"{book.halt.by} halted this account{f': {book.halt.reason}' if book.halt.reason else ''}"
        )
    for entry in book.having("unknown"):
        yield Refusal("unknown-outcome", f"an order of {entry.hash} may or may not have reached the broker")


def guard_named(name: str) -> Guard[Any] | None:
    return guards.BUILT_IN.get(name) or installed_guards().get(name)


@cache
def installed_guards() -> dict[str, Guard[Any]]:
    """With those that other packages add under the entry point group `alice.guards`."""
    from importlib.metadata import entry_points

    found = {}
    for point in entry_points(group="alice.guards"):
        with contextlib.suppress(Exception):  # one that does not load is unknown, and so refuses new risk
            found[point.name] = point.load()
    return {**guards.BUILT_IN, **{name: guard for name, guard in found.items() if name not in guards.BUILT_IN}}
