"""Many libraries read an error page as an empty answer, so the HTTP statuses beneath them are watched."""

import contextlib
import time
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from typing import Any

from gateway.worker.failures import for_status
from gateway.worker.jobs import resolve

_trouble = (0.0, 0)  # when this lane's provider last answered 429 or 5xx, and with which
_refused = ContextVar[dict[str, int]]("refused")  # the same for one job, by address, until a retry gets through


@contextlib.contextmanager
def statuses_heeded(provider: str, *, whole: bool = False) -> Iterator[None]:
    """A failure in here is put down to such a status, if there was one meanwhile.

    With `whole`, so is a success: an answer that was put together from several pages would lack one in silence.
    """
    _watch()
    started, refused = time.monotonic(), dict[str, int]()
    token = _refused.set(refused)
    try:
        yield
    except Exception:
        if _trouble[0] >= started:
            raise for_status(provider, _trouble[1]) from None
        raise
    finally:
        _refused.reset(token)
    if whole and refused:
        raise for_status(provider, min(refused.values()))


def _note(address: object, status: int) -> None:
    global _trouble
    refused = _refused.get({})
    refused.pop(str(address), None)
    if status == 429 or status >= 500:
        _trouble, refused[str(address)] = (time.monotonic(), status), status


@cache
def _watch() -> None:
    response, adapter = resolve("aiohttp:ClientResponse"), resolve("requests.adapters:HTTPAdapter")
    curl = resolve("curl_cffi.requests:Session")
    start, build, request = response.start, adapter.build_response, curl.request

    async def started(self: Any, connection: Any) -> Any:
        answer = await start(self, connection)
        _note(self.url, self.status)
        return answer

    def built(self: Any, sent: Any, raw: Any) -> Any:
        _note(sent.url, raw.status)
        return build(self, sent, raw)

    def requested(self: Any, *arguments: Any, **options: Any) -> Any:
        answer = request(self, *arguments, **options)
        _note(answer.url, answer.status_code)
        return answer

    response.start, adapter.build_response, curl.request = started, built, requested
