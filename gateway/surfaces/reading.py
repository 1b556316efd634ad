"""How a value reads to a person, on a terminal or on the page: its digits grouped, and its tone."""

import re
from typing import Literal

from gateway.surfaces.formats import NUMBER

Tone = Literal["good", "bad", "waiting", "over", "practice", "danger", ""]

TIME = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d):\d\d(?:\.\d+)?(Z|[+-]\d\d:\d\d)")

_WORDS: dict[Tone, str] = {
    "good": "buy filled pushed ok pass done running approved",
    "bad": "sell rejected user-rejected refused failed problem halted error invalid paused",
    "waiting": "pending submitted partial not-sent note stale expired overridden locked missed capped backing-off",
    "over": "cancelled withdrawn synced",
    "practice": "sim paper",
    "danger": "live unknown",
}
_TONES = {word: tone for tone, words in _WORDS.items() for word in words.split()}
_SIGNED = re.compile("pnl|change|return|realized")
_UNGROUPED = re.compile("hash|head|id$|symbol|year$|^port$|cik|code|value_text")


def is_amount(name: str, value: str) -> bool:
    """Whether a field's value is a number to weigh, and not a label made of digits."""
    return bool(NUMBER.fullmatch(value)) and not _UNGROUPED.search(name)


def grouped(amount: str) -> str:
    if not re.match(r"[+-]?[1-9]\d{3,20}\b", amount):
        return amount
    return re.sub(r"\d{4,}", lambda digits: f"{int(digits[0]):,}", amount, count=1)


def tone(name: str, value: str) -> Tone:
    if is_amount(name, value) and _SIGNED.search(name) and value.strip("+-0.%"):
        return "bad" if value.startswith("-") else "good"
    return _TONES.get(value, "")
