"""What every trading result states."""

import heapq
from collections.abc import Callable, Iterable
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import Annotated, Any, TypeVar

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import Survey
from alice_uta.core.prices import Mode
from gateway.api import Listing, Page, Result, about
from gateway.api.values import rounded

T = TypeVar("T")

_RISK: tuple[Mode, ...] = ("sim", "paper", "live")


class AccountResult(Result):
    account: str
    mode: Mode


# For a result that draws on several accounts, each of whose rows has its own mode.
OverallMode = Annotated[Mode, about("The most real money among the accounts that this shows.")]
Incomplete = Annotated[tuple[str, ...], about("The accounts that are left out, and why.")]


class AccountsResult(Result):
    mode: OverallMode
    incomplete: Incomplete = ()


class AccountsListing(AccountsResult, Listing):
    pass


def riskiest(modes: Iterable[Mode], otherwise: Iterable[Account] = ()) -> Mode:
    """Of the rows that are shown or, with none, of the first account that was asked."""
    return max(modes, key=_RISK.index, default=next((account.mode for account in otherwise), "sim"))


def framing(survey: Survey[Any], rows: Iterable[Any]) -> dict[str, Any]:
    """The `mode` and `incomplete` of a result."""
    return {
        "mode": riskiest((row.mode for row in rows), (account for account, _ in survey.answers)),
        "incomplete": survey.failures,
    }


def newest_first(
    survey: Survey[tuple[list[T], int]], time: Callable[[T], datetime], page: Page
) -> tuple[list[tuple[Account, T]], int]:
    """One page of several accounts' histories, and their total."""
    histories = [[(account, item) for item in items] for account, (items, _) in survey.answers]
    merged = heapq.merge(*histories, key=lambda pair: time(pair[1]), reverse=True)
    return list(islice(merged, page.offset, page.end)), sum(total for _, (_, total) in survey.answers)


def figure(statistic: float | None) -> Decimal | None:
    return None if statistic is None else Decimal(repr(statistic))


def percent(share: float | None) -> Decimal | None:
    return figure(share and share * 100)


def unit_price(price: Decimal | None) -> Decimal | None:
    """One that came of a division."""
    return price and rounded(price, 12)
