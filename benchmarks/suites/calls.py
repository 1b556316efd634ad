"""The main job in a new home."""

import itertools
import time

from benchmarks.harness import Figure, scratch

STAGE = "alice-uta order place --alice-id sim:ACMECO --side buy --qty 0.01"
READ, WRITE = 1.5, 2


def trading(bench):
    """Each step of the loop: its name, its ratio and its target."""
    yield "`order place`", bench.ratio(STAGE, before=lambda: bench.call("alice-uta git reset")), WRITE
    bench.call("alice-uta git reset")
    hashes = []

    def commit():
        hashes.append(bench.call(f"{STAGE} --message why")["hash"])

    def stage():
        for pending in bench.call("alice-uta git status")["pending"]:
            bench.call(f"alice-uta git withdraw --hash {pending['hash']}")
        bench.call(STAGE)

    yield "`git commit`", bench.ratio("alice-uta git commit --message why", before=stage), WRITE
    yield "`git push`", bench.ratio(lambda: f"alice-uta git push --hash {hashes[-1]} --yes", before=commit), WRITE
    shown = itertools.cycle(hashes)
    yield "`git show`", bench.ratio(lambda: f"alice-uta git show --hash {next(shown)}"), READ
    for read in ("git status", "git diff", "git log", "account portfolio", "order list", "order trades"):
        yield f"`{read}`", bench.ratio(f"alice-uta {read}"), READ


def measure():
    for default_home in (False, True):
        where = ", default home" if default_home else ""
        with scratch(default_home=default_home) as bench:
            for what, ratio, target in trading(bench):
                yield Figure(what + where, ratio, target)
            yield Figure(f"first answer from cold{where}", bench.cold("alice-uta git status"), 60)
            time.sleep(5)
            yield Figure(f"idle gateway{where}", bench.gateway_megabytes(), 90, " MB")
