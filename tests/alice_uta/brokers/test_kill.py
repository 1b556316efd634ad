"""Through the installed binaries: each venue accepts an order, and the gateway is killed before it hears so."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from gateway.api import Clock
from tests.support.desk import PASSPHRASE, InProcess
from tests.support.outside import ROOT
from tests.venues.accounts import SECRETS, Connected

NAMES = ["alpaca", "binance", "bybit", "okx", "ibkr"]


def test_after_a_lost_reply_and_kill_nine_each_venue_has_one_order_and_the_ledger_finds_it(
    installed, venues, unhurried
):
    setup = InProcess(installed.home, clock=Clock())
    setup.set_passphrase()
    accounts = [Connected(setup, venues(name, Clock().now), name).add() for name in NAMES]
    hashes = [at.commit("buy 10 X --limit-price 95")["hash"] for at in accounts]
    setup.close()
    installed.passphrase = PASSPHRASE
    installed("alice unlock")
    pid = installed.pid
    accepted = threading.Barrier(len(accounts), lambda: os.kill(pid, signal.SIGKILL))
    for at in accounts:
        at.venue.fault, at.venue.on_order = "lose the reply", lambda: accepted.wait(60)

    with ThreadPoolExecutor(len(hashes)) as pool:
        pushes = pool.map(
            lambda hash: installed.run(f"alice-uta git push --hash {hash} --yes", secrets=SECRETS), hashes
        )
        assert all(push.code != 0 for push in pushes)
    assert not accepted.broken
    for at in accounts:
        at.move(95)
    installed("alice unlock")

    filled, deadline = 0, time.monotonic() + 120
    while filled < len(accounts) and time.monotonic() < deadline:  # nothing here asks for a sync
        time.sleep(1)
        filled = installed("alice events --type order.filled")["total"]

    assert (filled, installed.pid != pid) == (len(accounts), True)
    for at, hash in zip(accounts, hashes, strict=True):
        (operation,) = installed(f"alice-uta git show --hash {hash}")["operations"]
        assert (operation["status"], operation["order_id"]) == ("filled", at.venue.tickets[0].id)
        installed.push(hash, code=4)
        assert len(at.venue.orders_received()) == len(at.venue.tickets) == 1


def test_no_sdk_is_loaded_until_its_account_is_used(connect, alice):
    for name in ("alpaca", "okx"):
        connect(name)
    alice.close()
    script = f"""
import sys
from pathlib import Path
from alice_uta.orders.syncing import Syncing
from gateway.runtime.jobs import Scheduler
from tests.support.desk import InProcess
alice = InProcess(Path({str(alice.home)!r}))
alice.services.get(Syncing).begin()
alice.services.get(Scheduler).settle()
for line in ("account list", "git log", "order history", "account portfolio", "git status"):
    alice(f"alice-uta {{line}}")
sdks = {{"alpaca", "ccxt", "ib_async", "pandas"}}
print(sorted(sdks & set(sys.modules)))
alice("alice unlock", secrets={{"passphrase": {PASSPHRASE!r}}})
alice("alice-uta account info --account alpaca")
print(sorted(sdks & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["[]", "['alpaca']"], done.stderr
