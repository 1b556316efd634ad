"""The plain strings that a regular expression cannot match without, so that an index can stand in for a scan.

Only syntax that is well understood yields strings. The rest yields none, which costs time and never a match.
"""

import re
import string
from itertools import product
from typing import NamedTuple

EDGE = "\0"  # stands for \b; no item holds this character
MAX_STRINGS = 128

Strings = frozenset[str]

_TOKEN = re.compile(
    r"""\(\?: | \(\?P?<\w+> | \(\? | \\Q
      | (?:[*+?] | \{(?:0|[1-9]\d*)(?:,(?:0|[1-9]\d*)?)?\}) \??
      | \[\^?\]?(?:\[:\^?[a-z]+:\] | \\. | [^\]])*\]
      | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\. | .""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_REPEAT = re.compile(r"([*+?])\??|\{(\d+)(,?)(\d*)\}\??")
_ESCAPES = {r"\d": string.digits, r"\s": " ", r"\b": EDGE, r"\w": string.ascii_lowercase + string.digits + "_"}
_NOTHING = frozenset([""])


class Clues(NamedTuple):
    """A line that matches holds a string of each set. If `exact`, there is one set, and that is all it takes."""

    needs: tuple[Strings, ...] = ()
    exact: bool = False


class _Folding(dict[int, str]):
    def __missing__(self, point: int) -> str:
        forms = (chr(point).casefold(), chr(point).lower(), chr(point))
        folded = self[point] = next(form for form in forms if len(form) == 1)
        return folded


_FOLDING = _Folding()


def fold(text: str) -> str:
    """One case, letter for letter, as RE2 compares them."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


def clues_in(pattern: str) -> Clues:
    """`pattern` is one that RE2 has accepted."""
    tokens = _TOKEN.findall(pattern)
    if "(?" in tokens or r"\Q" in tokens or EDGE in pattern or tokens.count("(") + tokens.count("(?:") > 50:
        return Clues()
    return _choice(tokens[::-1], outermost=True)


def _choice(tokens: list[str], *, outermost: bool = False) -> Clues:
    branches = [_sequence(tokens, outermost)]
    while tokens and tokens.pop() == "|":
        branches.append(_sequence(tokens, outermost))
    if len(branches) == 1:
        return branches[0]
    if not all(branch.needs for branch in branches):
        return Clues()
    best = (max(branch.needs, key=lambda strings: min(map(len, strings))) for branch in branches)
    return Clues((frozenset().union(*best),), all(branch.exact for branch in branches))


def _sequence(tokens: list[str], outermost: bool) -> Clues:
    parts: list[Clues] = []
    while tokens and tokens[-1] not in ("|", ")"):
        atom = _atom(tokens)
        if not (tokens and (repeat := _REPEAT.fullmatch(tokens[-1]))):
            parts.append(atom)
            continue
        tokens.pop()
        least, most = _bounds(repeat)
        if outermost and (not parts or not tokens or tokens[-1] == "|"):
            most = least  # at either end of a pattern, further repeats match no further line
        parts += _repeated(atom, least, most)
    return _joined(parts)


def _atom(tokens: list[str]) -> Clues:
    token = tokens.pop()
    if token.startswith("("):
        return _choice(tokens)
    if token in _ESCAPES:
        characters = _ESCAPES[token]
    elif token.startswith("["):
        characters = _members(token[1:-1])
    elif token.startswith("\\"):
        characters = token[1] if token[1] in string.punctuation else ""
    else:
        characters = "" if token in ".^$" else token
    return Clues((frozenset(fold(characters)),), exact=True) if characters else Clues()


def _members(listed: str) -> str:
    if listed.startswith("^") or "\\" in listed or "[" in listed:
        return ""
    spans = [(ord(low), ord(high or low)) for low, high in re.findall(r"(.)(?:-(.))?", listed, re.DOTALL)]
    if sum(high - low + 1 for low, high in spans) > MAX_STRINGS:
        return ""
    return "".join(chr(point) for low, high in spans for point in range(low, high + 1))


def _bounds(repeat: re.Match[str]) -> tuple[int, int | None]:
    sign, least, comma, most = repeat.groups()
    if sign:
        return int(sign == "+"), 1 if sign == "?" else None
    return int(least), int(most) if most else None if comma else int(least)


def _repeated(atom: Clues, least: int, most: int | None) -> list[Clues]:
    if atom == Clues((frozenset(" "),), exact=True) and least <= 1 and most != 0:
        most = 1  # a line never has two spaces in a row
    if least == most:
        return [atom] * least if least <= 8 else [atom, Clues()]
    if atom.exact and (least, most) == (0, 1):
        return [Clues((atom.needs[0] | _NOTHING,), exact=True)]
    return [atom, Clues(), atom] if least else [Clues()]


def _joined(parts: list[Clues]) -> Clues:
    needs: list[Strings] = []
    run, exact = _NOTHING, True
    for part in parts:
        if not part.exact:
            needs += [run, *part.needs]
            run, exact = _NOTHING, False
        elif len(run) * len(part.needs[0]) > MAX_STRINGS and run != _NOTHING:
            needs.append(run)
            run, exact = part.needs[0], False
        else:
            run = frozenset(left + right for left, right in product(run, part.needs[0]))
    if exact:
        return Clues((run,), exact=True)
    return Clues(tuple(dict.fromkeys(strings for strings in (*needs, run) if "" not in strings)))
