"""One job: call a function, and turn its answer or its failure into JSON."""

import pkgutil
import threading
from typing import Any

from pydantic_core import to_json

from gateway.api import errors
from gateway.worker.failures import translate

_importing = threading.Lock()  # two threads that import one tangled package can each see half of it


def resolve(name: str) -> Any:
    with _importing:
        return pkgutil.resolve_name(name)


def perform(lane: str, job: int, function: str, arguments: dict[str, Any]) -> bytes:
    try:
        return to_json({"job": job, "value": resolve(function)(**arguments)}, inf_nan_mode="null", fallback=_plain)
    except Exception as cause:
        error = translate(lane, cause)
        kind = next(kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
        return to_json({"job": job, "error": {**error.as_json(), "kind": kind.__name__}})


def _plain(value: Any) -> Any:
    """numpy's numbers and arrays."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
