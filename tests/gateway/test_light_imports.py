"""What is called most often loads nothing heavy."""

import subprocess
import sys

PUSH = """
from pathlib import Path
from threading import Thread
from tests.support.desk import InProcess
from gateway.app import START_UP
alice = InProcess(Path(sys.argv[1]))
threads = [Thread(target=begin, args=[alice.services], daemon=True) for begin in START_UP]
for thread in threads:
    thread.start()
    thread.join(0.3)  # some never return
alice.price("SPY", 100)
alice.trade("buy 1 SPY --stop-loss 90")
alice("alice-uta account portfolio")
"""


def loaded_by(script, *arguments):
    whole = f"import os, sys\n{script}\nprint(*sys.modules, flush=True)\nos._exit(0)"
    return set(subprocess.check_output([sys.executable, "-c", whole, *arguments], text=True, timeout=60).split())


def test_the_client_and_its_errands_load_no_library():
    assert "pydantic" not in loaded_by("import gateway.client.errands, gateway.client.stalls, gateway.client.launch")


def test_start_up_and_a_push_on_prices_set_by_hand_load_no_numpy(tmp_path):
    loaded = loaded_by(PUSH, str(tmp_path / "home"))

    assert "alice_uta.orders.execution" in loaded
    assert "numpy" not in loaded
