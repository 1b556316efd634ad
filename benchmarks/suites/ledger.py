"""The main job with 100,000 commits behind it, over its cost on an empty ledger."""

from benchmarks.harness import Figure, scratch
from benchmarks.heavy import ledger
from benchmarks.suites.calls import trading


def measure():
    with scratch() as empty, scratch() as heavy:
        ledger.fill(heavy.home)
        for (what, new, _), (_, old, _) in zip(trading(empty), trading(heavy), strict=True):
            yield Figure(f"{what}, heavy over empty", old / new, 1.3)
        status = "alice-uta git status"
        yield Figure("first answer from cold, heavy over empty", heavy.cold(status) / empty.cold(status), 2)
        yield Figure("gateway, heavy", heavy.gateway_megabytes(), 90, " MB")
