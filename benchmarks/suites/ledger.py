"""The main job with 100,000 commits behind it, over its cost on an empty ledger."""

from benchmarks.harness import Figure, scratch
from benchmarks.heavy.home import heavy
from benchmarks.suites.calls import trading


def measure():
    with scratch() as empty, heavy() as full:
        for (what, new, _), (_, old, _) in zip(trading(empty), trading(full), strict=True):
            yield Figure(f"{what}, heavy over empty", old / new, 1.3)
        status = "alice-uta git status"
        yield Figure("first answer from cold, heavy over empty", full.cold(status) / empty.cold(status), 2)
        yield Figure("gateway, heavy", full.gateway_megabytes(), 90, " MB")
