"""Marks on the fields of settings, for what a new value must keep to: `Annotated[int, Within(1, 64)]`.

Unlike a field's own limits they do not stop a stored value from loading. `alice doctor` names such a value.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from gateway.api.errors import did_you_mean
from gateway.api.services import Services
from gateway.api.values import parse_duration, plain, spell_duration
from gateway.api.workspaces import MAIN, Workspaces


@dataclass(frozen=True)
class Within:
    """Both ends count. Those of a span are written as one is typed, such as "5m". On a table, it is for each value."""

    least: int | str
    most: int | str

    def doubts(self, value: Any, _: Services) -> Iterator[str]:
        for each in value.values() if isinstance(value, dict) else [value]:
            is_span = isinstance(each, timedelta)
            least, most = (parse_duration(end) if is_span else Decimal(end) for end in (self.least, self.most))
            if not least <= each <= most:
                given = spell_duration(each) if is_span else plain(Decimal(each))
                yield f"{given} is not from {self.least} to {self.most}"


@dataclass(frozen=True)
class Among:
    """The value names something that exists. So does each of a list, and each key of a table."""

    what: str
    known: Callable[[Services], Collection[str]]

    def doubts(self, value: str | Collection[str], services: Services) -> Iterator[str]:
        known = self.known(services) if value else ()
        for name in [value] if isinstance(value, str) else value:
            if name not in known:
                yield f'there is no {self.what} "{name[:60]}"{did_you_mean(name, known)}'


WORKSPACES = Among(
    "workspace",
    lambda services: {MAIN, *(name for each in services.get(Workspaces).all() for name in (each.name, each.id))},
)


def doubts(settings: BaseModel, key: str, services: Services, before: Any = None) -> Iterator[str]:
    """Each with its setting's key. With `before`, only those about what has changed since then."""
    for name, field in type(settings).model_fields.items():
        value, was = getattr(settings, name), getattr(before, name, None)
        if value is None or value == was:
            continue
        for mark in (each for each in field.metadata if isinstance(each, Within | Among)):
            old = set(mark.doubts(was, services)) if was is not None else set()
            yield from (f"{key}.{name}: {doubt}" for doubt in mark.doubts(value, services) if doubt not in old)
        if isinstance(value, BaseModel):
            yield from doubts(value, f"{key}.{name}", services, was)
        for inner, each in value.items() if isinstance(value, dict) else ():
            if isinstance(each, BaseModel):
                yield from doubts(each, f"{key}.{name}.{inner}", services, was and was.get(inner))
