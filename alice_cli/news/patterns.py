"""Users' regular expressions. RE2 runs them, in time that grows only with the text."""

import re
from functools import lru_cache

import re2

from gateway.api.errors import BadInput

MAX_PATTERN = 1000

_ESCAPE = re.compile(r"\\.", re.DOTALL)
_AS_LINE_ANCHOR = {r"\A": "^", r"\z": "$", r"\Z": "$"}


class Pattern:
    """Ignores case, and never matches across lines, so one search can run over the lines of many items."""

    def __init__(self, typed: str) -> None:
        options = re2.Options()
        options.case_sensitive, options.never_nl, options.never_capture, options.log_errors = False, True, True, False
        if len(typed) > MAX_PATTERN:
            raise BadInput(f"the pattern is over the limit of {MAX_PATTERN} characters", "shorten it")
        self.source = _ESCAPE.sub(lambda escape: _AS_LINE_ANCHOR.get(escape[0], escape[0]), typed)
        try:
            self.regex = re2.compile(f"(?m){self.source}".encode(errors="replace"), options)
        except re2.error as error:
            cause = error.args[0].decode(errors="replace").replace("(?m)", "")
            hint = r"put \ before a sign that is meant as itself; look-around and back-references are not offered"
            raise BadInput(f'"{typed[:80]}" is not a regular expression ({cause[:120]})', hint) from None

    def span_in(self, line: str) -> tuple[int, int] | None:
        data = line.encode()
        found = self.regex.search(data)
        if not found:
            return None
        start, end = (len(data[:place].decode(errors="ignore")) for place in found.span())
        return start, end


@lru_cache(maxsize=8)
def compiled(typed: str) -> Pattern:
    """Raises BadInput, which names the fault."""
    return Pattern(typed)
