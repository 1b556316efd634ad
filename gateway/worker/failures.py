"""Libraries' exceptions as Alice's errors. Classes are known by name, so that no library is imported for it."""

import re
from collections.abc import Iterator

from gateway import wire
from gateway.api.errors import AliceError, BadInput, NoData, NoKey, RateLimited, Unavailable, UnknownSymbol, not_asked
from gateway.api.values import harmless

_RATE_LIMITED = {"YFRateLimitError", "RateLimitExceeded", "DDoSProtection"}
_UNKNOWN = {"YFTzMissingError", "BadSymbol"}
_EMPTY = {"EmptyDataError", "YFPricesMissingError"}
_UNREACHABLE = {"OSError", "ClientConnectionError", "TransportError", "NetworkError"}
_QUERY = re.compile(r"\?[^\s'\"]+")  # where a key would be


def translate(provider: str, error: BaseException) -> AliceError:
    if isinstance(error, AliceError):
        return error
    causes = list(_causes(error))
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    status = next(filter(None, map(_status, causes)), None)
    said = harmless(" ".join(_QUERY.sub("", str(error)).split()))[:300] or type(error).__name__
    if status == 429 or kinds & _RATE_LIMITED:
        return for_status(provider, 429)
    if "UnauthorizedError" in kinds:
        return NoKey(f"{provider} refused the key: {said}", f"store one with: alice secret set --name {provider}")
    if status and status != 404:
        return for_status(provider, status)
    if not status and kinds & _UNREACHABLE:
        if wire.is_offline():
            return not_asked(provider)
        return Unavailable(f"{provider} could not be reached: {said}", "check the connection, then try again")
    if status or kinds & _UNKNOWN:
        return UnknownSymbol(f"{provider} does not know it: {said}", "look it up with: alice market search --query …")
    if kinds & _EMPTY:
        return NoData(f"{provider} has no data for that: {said}")
    if "ValidationError" in kinds and "QueryParams" in said:
        return BadInput(f"{provider} cannot be asked that: {said}")
    return Unavailable(f"{provider} failed: {said}", "try again later", code="provider-failed")


def for_status(provider: str, status: int) -> AliceError:
    if status == 429:
        return RateLimited(f"{provider} is limiting the rate of requests", "try again in a minute")
    return Unavailable(f"{provider} answered with HTTP {status}", "try again later", code="provider-failed")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if not isinstance(error, BaseException):
            return
        yield error
        error = error.__cause__ or error.__context__ or getattr(error, "original", None)


def _status(error: BaseException) -> int | None:
    status = getattr(error, "status", None) or getattr(getattr(error, "response", None), "status_code", None)
    return status if isinstance(status, int) and status >= 400 else None
