"""Every way in which a command can fail, and the exit code of each."""

import re
from collections.abc import Callable, Iterable
from datetime import timedelta

from pydantic import ValidationError

from gateway.api.results import Result
from gateway.api.values import spell_duration


class AliceError(Exception):
    """Says what did not happen (`message`) and what to run next (`hint`). `result` is whatever did happen."""

    code = "internal"
    exit_code = 1
    retryable = False

    def __init__(self, message: str, hint: str = "", *, code: str | None = None, result: Result | None = None) -> None:
        super().__init__(message)
        self.message, self.hint, self.result = message, hint, result
        self.code = code or self.code

    def as_json(self) -> dict[str, str | bool]:
        return {"code": self.code, "message": self.message, "hint": self.hint, "retryable": self.retryable}


class Damaged(AliceError):
    code = "damaged"


class BadInput(AliceError):
    code, exit_code = "bad-input", 2


class NotFound(AliceError):
    code, exit_code = "not-found", 3


class Refused(AliceError):
    code, exit_code = "refused", 4


class Unavailable(AliceError):
    code, exit_code, retryable = "unavailable", 5, True


class RateLimited(Unavailable):
    code = "rate-limited"


class NoKey(Unavailable):
    code, retryable = "no-key", False


class UnknownSymbol(NotFound):
    code = "unknown-symbol"


class NoData(NotFound):
    code = "no-data"


class OutcomeUnknown(AliceError):
    code, exit_code = "outcome-unknown", 6


class AwaitingApproval(AliceError):
    code, exit_code = "awaiting-approval", 8


def not_asked(provider: str) -> Unavailable:
    return Unavailable(f"ALICE_OFFLINE is set, so {provider} was not asked", "unset it", code="offline")


def needs_extra(what: str, extra: str) -> Unavailable:
    hint = f'in Alice\'s checkout, run: uv tool install ".[{extra}]" (naming any other extras that you use too)'
    return Unavailable(f'{what} needs the extra "{extra}"', hint, code="needs-extra")


def did_you_mean(wrong: str, choices: Iterable[str]) -> str:
    """The tail of a message, such as `; did you mean "alpaca-paper"?`, or nothing where no choice is near."""
    import difflib

    by_key = {choice.lower().lstrip("-"): choice for choice in choices}
    key = wrong.lower().lstrip("-")[:80]
    near = difflib.get_close_matches(key, by_key, n=3, cutoff=0.65)
    near += [other for other in by_key if len(key) > 1 and key in other and other not in near]
    quoted = " or ".join(f'"{by_key[other]}"' for other in near[:3])
    return f"; did you mean {quoted}?" if near else ""


_IN_WORDS: dict[str, str] = {}


def form(pattern: str, in_words: str) -> str:
    """A field's `pattern`, with what an error says in its place: "write <in_words>"."""
    _IN_WORDS[pattern] = in_words
    return pattern


_REPR = re.compile(r"datetime\.timedelta\((?:days=(\d+))?,? ?(?:seconds=(\d+))?0?\)|Decimal\('([\d.-]+)'\)")


def _spelled(found: re.Match[str]) -> str:
    """Pydantic writes a limit as Python would."""
    days, seconds, number = found.groups()
    return number or spell_duration(timedelta(days=int(days or 0), seconds=int(seconds or 0)))


def explain(error: ValidationError, name: Callable[[str], str] = str) -> str:
    """Pydantic's findings as one line, with each field called what the user calls it."""
    findings = []
    for finding in error.errors(include_url=False)[:5]:
        field = name(".".join(str(part) for part in finding["loc"])) if finding["loc"] else ""
        cause = finding["msg"].removeprefix("Value error, ")
        cause = cause[:1].lower() + cause[1:].replace("nput should be", "t should be")
        if in_words := _IN_WORDS.get(finding.get("ctx", {}).get("pattern", "")):
            cause = f"write {in_words}"
        cause = _REPR.sub(_spelled, cause)
        if finding["type"] == "missing":
            findings.append(f"{field} is required")
        elif finding["type"] == "extra_forbidden":
            findings.append(f"{field} is not known")
        elif field and isinstance(finding["input"], str | int | float):
            findings.append(f'{field} "{str(finding["input"])[:60]}": {cause}')
        else:
            findings.append(f"{field}: {cause}" if field else cause)
    return "; ".join(findings)
