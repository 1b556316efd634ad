"""Users' regular expressions. RE2 runs them, in time that grows only with the text."""

from functools import lru_cache

import re2

from alice_cli.news.index.regex_literals import EDGE, Clues, clues_in
from alice_cli.news.index.words import is_answerable
from gateway.api.errors import BadInput

MAX_PATTERN = 1000

_MAX_NEEDS = 4


class Pattern:
    """Ignores case. It is put to a title or a text as one line, with single spaces between its words."""

    def __init__(self, typed: str) -> None:
        if len(typed) > MAX_PATTERN:
            raise BadInput(f"the pattern is over the limit of {MAX_PATTERN} characters", "shorten it")
        options, source = re2.Options(), typed.encode(errors="replace")
        options.case_sensitive, options.never_capture, options.log_errors = False, True, False
        try:
            self._regex = re2.compile(source, options)
            alone = re2.Set.SearchSet(options)  # says only whether, which costs far less than where
            alone.Add(source)
            alone.Compile()
        except re2.error as error:
            cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
            hint = r"put \ before a sign that is meant as itself, and write .* for anything; there is no look-around"
            raise BadInput(f'"{typed[:80]}" is not a regular expression ({cause[:120]})', hint) from None
        self.matches = alone.Match
        self.clues = _worth_asking(clues_in(source.decode()))

    def span_in(self, line: str) -> tuple[int, int] | None:
        data = line.encode()
        found = self._regex.search(data)
        if not found:
            return None
        start, end = (len(data[:place].decode(errors="ignore")) for place in found.span())
        return start, end


@lru_cache(maxsize=8)
def compiled(typed: str) -> Pattern:
    """Raises BadInput, which names the fault."""
    return Pattern(typed)


def _worth_asking(clues: Clues) -> Clues:
    """What the index can look up, most telling first."""
    if clues.exact and all(map(is_answerable, clues.needs[0])):
        return clues
    needs = [frozenset(map(_loosened, phrases)) for phrases in clues.needs]
    needs = [phrases for phrases in needs if "" not in phrases]
    needs.sort(key=lambda phrases: (-min(map(len, phrases)), len(phrases)))
    return Clues(tuple(needs[:_MAX_NEEDS]))


def _loosened(phrase: str) -> str:
    return phrase if is_answerable(phrase) else " ".join(phrase.replace(EDGE, "").split())
