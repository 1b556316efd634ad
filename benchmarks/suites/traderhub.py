"""Cached answers over bare Python, cold fetches over `from openbb import obb`, and trading beside a stuck provider.

The real providers fetch from a loopback server, so no network time is counted. A cold fetch is timed in this process,
from flags to JSON, and starts its workers. OPENBB_PYTHON names a Python that has the `openbb` metapackage.
"""

import contextlib
import os
import statistics
import sys
import threading
import time

from benchmarks.harness import Figure, scratch
from benchmarks.heavy import bars
from gateway.api import Clock
from gateway.fetching.workers import DEADLINE_SECONDS
from tests.support.desk import InProcess, Installed
from tests.support.web import Rerouted, Web
from tests.traderhub import answers
from traderhub.boards.rotation import BENCHMARK, SECTORS

FETCHED = {
    "macro board": "board get --board macro",
    "a profile": "equity profile --symbol ACME",
    "2,500 observations": "economy fred-series --id SHORT",
    "25,000 observations": "economy fred-series --id LONG",
    "a search of 5,000 ETFs": "etf search --query 'fund 42'",
    "a port's volume": "shipping port-volume --port port1114",
}


class OnThatDay(Rerouted):
    """The day that the answers were made up for."""

    def run(self, lane, function, arguments, seconds=DEADLINE_SECONDS):
        return super().run(lane, function, {**arguments, "today": answers.TODAY}, seconds)


def stock(web):
    def observations(asked):
        days = answers.days(25_000 if asked.query["series_id"] == "LONG" else 2500)
        point = {"realtime_start": "", "realtime_end": ""}
        return {"observations": [{**point, "date": str(day), "value": str(day.day)} for day in days]}

    answers.macro(web)
    answers.ports(web)
    answers.yahoo_company(web, "ACME", currency="USD", regularMarketPrice=10, marketCap=10**9)
    web.serve("https://api.stlouisfed.org/fred/series", {"seriess": [{"title": "Made up", "frequency": "Daily"}]})
    web.serve("https://api.stlouisfed.org/fred/series/observations", observations)
    funds = [{"symbol": f"F{n}", "companyName": f"Some Index Fund {n}"} for n in range(5000)]
    answers.nasdaq(web, "screener/etf", {"records": {"totalrecords": 5000, "limit": 5000, "data": {"rows": funds}}})


def cold(home, web, line):
    for kept in home.glob("cache/answers/*"):
        kept.unlink()
    return fetch(home, web, line)


def fetch(home, web, *lines):
    with contextlib.closing(InProcess(home, OnThatDay(home, web), clock=Clock())) as alice:
        start = time.perf_counter()
        for line in lines:
            assert not alice(f"traderhub {line}").get("missing")
        return time.perf_counter() - start


def beside_a_stuck_provider(bench, web):
    reached, release = threading.Semaphore(0), threading.Event()
    web.serve("https://api/v1/*", lambda _: reached.release() or release.wait(100))
    bench.call("alice-uta sim price --alice-id sim:AAPL --price 100")
    line = "alice-uta account portfolio --account sim"
    alone = bench.ratio(line)
    bench.call(f"alice config set --key traderhub.server --value http://127.0.0.1:{web.port}")
    with contextlib.closing(Installed(bench.home, bench.home.parent)) as desk, contextlib.ExitStack() as callers:
        callers.callback(release.set)
        for day in range(1, 7):
            callers.enter_context(desk.start(f"traderhub economy fx --since 2020-01-0{day}"))
        assert all(reached.acquire(timeout=60) for _ in range(6))
        return bench.ratio(line) / alone


def measure():
    with scratch() as bench, contextlib.closing(Web()) as web:
        stock(web)
        with contextlib.closing(InProcess(bench.home)) as alice:
            alice("alice secret set --name fred", secrets={"key": "made-up"})
        if python := os.environ.get("OPENBB_PYTHON"):
            whole = min(bench.seconds([python, "-c", "from openbb import obb"]) for _ in range(3))
            for what, line in FETCHED.items():
                seconds = statistics.median(cold(bench.home, web, line) for _ in range(3))
                yield Figure(f"{what}, from a cold worker, over importing obb", seconds / whole, 0.2)
        else:
            print("OPENBB_PYTHON is not set, so cold fetches are left out", file=sys.stderr)
        fetch(bench.home, web, *FETCHED.values())
        for symbol in (BENCHMARK, *SECTORS):
            bars.fill(bench.home, symbol, 5000, "1d", 0.01)
        for what, line in {**FETCHED, "rotation board": "board rotation"}.items():
            yield Figure(f"{what}, cached", bench.ratio(f"traderhub {line}"), 1.5)
        yield Figure("a portfolio beside six stuck fetches, over one alone", beside_a_stuck_provider(bench, web), 1.1)
