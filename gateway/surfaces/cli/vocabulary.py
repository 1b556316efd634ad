"""How like one word is to another, by meaning and then by spelling. A guess is only ever named, and never run."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import TypeVar

T = TypeVar("T")

SAME, SYNONYM, MISSPELLED, UNLIKE = 3, 2, 1, 0

# Each line is one idea, as Alice and other tools spell it. A word may have several meanings.
FLAGS = """
since start from begin after start-date from-date days
until as-of to end before end-date to-date date
symbol alice-id symbols ticker tickers instrument pair
account alice-id account-id
id account name hash order-id run
hash commit sha
limit count n last top rows max periods
qty quantity shares size amount
notional amount value dollars
tif time-in-force
stop-loss sl
take-profit tp
message reason comments text body description prompt comment note msg content
title name subject
query pattern q search keyword
script expression expr formula
file doc path
image file png
out output o
json format
interval timeframe resolution period
by every group-by
cron schedule when
type kind
yes confirm
"""
VERBS = """
list ls read feeds
list search
search grep find
show get info read view status details profile
add create new
remove delete rm forget revoke
update set modify edit configure
place buy sell submit
push approve
portfolio position positions holdings
info balance cash
quote price
bars history candles ohlcv
log history
trades fills
rss news
calc eval
restart start
restart stop
"""


def likeness(typed: str, word: str, ideas: str) -> int:
    typed, word = (text.lower().lstrip("-").replace("_", "-")[:80] for text in (typed, word))
    if typed == word:
        return SAME
    if any({typed, word} <= set(idea.split()) for idea in ideas.splitlines() if typed in idea):
        return SYNONYM
    is_part = typed in word.split("-") or (len(typed) > 2 and word.startswith(typed))
    return MISSPELLED if is_part or SequenceMatcher(None, typed, word).ratio() > 0.72 else UNLIKE


def likeliest(scored: Iterable[tuple[T, float]]) -> list[T]:
    """Those with the best score above 0, unless they are so many that naming them would not help."""
    pairs = [pair for pair in scored if pair[1] > 0]
    best = max((score for _, score in pairs), default=0)
    found = [each for each, score in pairs if score == best]
    return found if len(found) <= 3 else []


def asking(names: Iterable[str]) -> str:
    quoted = " or ".join(f'"{name}"' for name in names)
    return quoted and f"; did you mean {quoted}?"
