"""Many callers at once, a push beside slow research, and the gateway after 100,000 calls."""

import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from benchmarks.harness import BARE_PYTHON, Figure, argv_of, scratch
from benchmarks.heavy import bars
from benchmarks.recipes import COMMIT

CALLERS, CALLS = 16, 100_000
MIX = (
    *("alice-uta git status", "alice-uta account portfolio", "alice-uta git log --limit 10", "alice-uta order list"),
    *("alice-workspace issue list", "alice-workspace inbox read", "alice think calc --expression 6*7"),
    *("alice rss grep --pattern rates", "alice-uta contract quote --alice-id sim:ACMECO"),
    "alice-uta sim price --alice-id sim:AAPL --price 190",
)
SLOW = "alice analysis backtest --symbol HEAVY --interval 1m --entry 'rsi(close, 14) < 45' --exit 'rsi(close, 14) > 55'"


def per_second(bench, argvs, count):
    start = time.perf_counter()
    with ThreadPoolExecutor(CALLERS) as pool:
        list(pool.map(bench.seconds, itertools.islice(itertools.cycle(argvs), count)))  # a failure is raised here
    return count / (time.perf_counter() - start)


def push(bench):
    return bench.ratio(lambda: f"alice-uta git push --hash {bench.call(COMMIT)['hash']} --yes")


def push_beside_research(bench):
    done = Event()

    def research():
        while not done.is_set():
            bench.call(SLOW)

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(research)
        try:
            return push(bench)
        finally:
            done.set()
            busy.result()


def held(bench):
    time.sleep(1)
    return bench.gateway_megabytes(), len(os.listdir(f"/proc/{bench.call('alice gateway status')['pid']}/fd"))


def measure():
    mix = [argv_of(line) for line in MIX]
    with scratch() as bench:
        bars.fill(bench.home)
        yield Figure("`git push`, alone", push(bench), 2)
        yield Figure("`git push`, beside backtests of 1,000,000 bars", push_beside_research(bench), 2)
    with scratch() as bench:
        per_second(bench, mix, 500)
        share = sum(per_second(bench, mix, 500) / per_second(bench, [BARE_PYTHON], 500) for _ in range(4)) / 4
        yield Figure(f"{CALLERS} callers, throughput of bare Python's", 100 * share, 60, "%", at_least=True)
        megabytes, files = held(bench)
        per_second(bench, mix, CALLS)
        later_megabytes, later_files = held(bench)
        yield Figure(f"memory gained in {CALLS:,} calls", later_megabytes - megabytes, 10, " MB")
        yield Figure(f"open files gained in {CALLS:,} calls", later_files - files, 0, "")
