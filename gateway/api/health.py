"""What `alice doctor` reports. A domain gives a function from `Services` to findings, and `app.py` lists it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, Self

from gateway.api.errors import AliceError
from gateway.api.results import Row
from gateway.api.services import Service, Services


class Finding(Row):
    status: Literal["ok", "note", "problem"] = "ok"
    check: str
    detail: str
    fix: str | None = None

    @classmethod
    def of(cls, check: str, error: AliceError, fix: str = "") -> Self:
        return cls(status="problem", check=check, detail=error.message, fix=fix or error.hint)


class Checks(Service):
    def __init__(self, checks: Sequence[Callable[[Services], Iterable[Finding]]]) -> None:
        self.all = checks
