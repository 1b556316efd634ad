"""The kinds of guard: those that are built in, and those that other packages add."""

import contextlib
from functools import cache
from typing import Any

from alice_uta.core import guards
from alice_uta.core.guards import Guard


def guard_named(name: str) -> Guard[Any] | None:
    return guards.BUILT_IN.get(name) or installed_guards().get(name)


@cache
def installed_guards() -> dict[str, Guard[Any]]:
    """With those that other packages add under the entry point group `alice.guards`."""
    from importlib.metadata import entry_points

    found = {}
    for point in entry_points(group="alice.guards"):
        with contextlib.suppress(Exception):  # one that does not load is unknown, and so refuses new risk
            found[point.name] = point.load()
    return {**guards.BUILT_IN, **{name: guard for name, guard in found.items() if name not in guards.BUILT_IN}}
