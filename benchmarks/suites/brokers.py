"""What Alice adds to a push at each loopback venue, and what a dead account costs the others.

Alice's own time is a push's, less that spent inside the SDK and the venue and in checking the passphrase.
"""

import contextlib
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

from alpaca.common.rest import RESTClient
from ccxt import Exchange

from alice_uta.brokers.ibkr.session import Session
from alice_uta.brokers.throttle import Throttle
from benchmarks.harness import Figure
from gateway.storage.vault import Vault
from tests.support.desk import InProcess
from tests.venues.accounts import VENUES, Connected

RUNS = 21
NOT_OURS = ((RESTClient, "_request"), (Exchange, "fetch2"), (Session, "ask"), (Vault, "open"))


def measure():
    with mock.patch("gateway.storage.vault.SCRYPT_COST", 16), mock.patch.object(Throttle, "spend"):
        for name in ("alpaca", "binance", "bybit", "okx", "ibkr"):
            with account(name) as at:
                own, requests = push(at)
                yield Figure(f"{name}: Alice's own time in a push", own, 10, " ms")
                yield Figure(f"{name}: requests in a push", requests, unit="")
                for index in range(200):
                    at.venue.accept(at.symbol, "buy", 1, limit=50 + index / 100)
                at("guard set --type max-position-size --value 100")
                yield Figure(f"{name}: the same, with 200 orders working", push(at)[0], unit=" ms")
        with account("alpaca") as at:
            healthy = timed(lambda: at.alice("alice-uta account portfolio"))
            at.venue.outage = "stall"
            at.alice.run("alice-uta account info --account alpaca")
            yield Figure(
                "portfolio with a dead account, over healthy",
                timed(lambda: at.alice("alice-uta account portfolio")) / healthy,
                1,
            )


@contextlib.contextmanager
def account(name):
    with tempfile.TemporaryDirectory() as home, contextlib.closing(InProcess(Path(home))) as alice:
        venue = VENUES[name](alice.clock.now).start()
        try:
            alice.set_passphrase()
            yield Connected(alice, venue, name).add()
        finally:
            venue.stop()


def push(at):
    """The median of Alice's own milliseconds, and of the requests made."""
    own, requests = [], []
    for _ in range(RUNS):
        hash, theirs = at.commit("buy 1 X")["hash"], []
        before = len(at.venue.requests)
        with contextlib.ExitStack() as patches:
            for owner, method in NOT_OURS:
                patches.enter_context(mock.patch.object(owner, method, clocked(getattr(owner, method), theirs)))
            whole = []
            clocked(at.alice.push, whole)(hash)
        own.append((whole[0] - sum(theirs)) * 1000)
        requests.append(len(at.venue.requests) - before)
    return statistics.median(own), statistics.median(requests)


def timed(work):
    seconds = []
    for _ in range(RUNS):
        clocked(work, seconds)()
    return statistics.median(seconds)


def clocked(work, seconds):
    def run(*arguments, **options):
        start = time.perf_counter()
        try:
            return work(*arguments, **options)
        finally:
            seconds.append(time.perf_counter() - start)

    return run
