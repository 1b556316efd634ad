"""`python -m benchmarks.kill_nine [KILLS]`: kill the gateway at random moments under 8 callers, then count orders."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

from benchmarks.harness import SCRIPTS, scratch

CALLERS = 8


def trade(bench, done, committed, pushed, exits):
    """Push again after any failure, as an impatient owner would."""

    def call(*argv):
        run = subprocess.run(
            [SCRIPTS / "alice-uta", *argv, "--json"],
            env=bench.env,
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        exits[run.returncode] += 1
        return json.loads(run.stdout) if run.returncode == 0 else None

    while not done.is_set():
        if made := call("order", "place", "--alice-id", "sim:X", "--side", "buy", "--qty", "1", "--message", "why"):
            committed.append(made["hash"])
            if any(call("git", "push", "--hash", made["hash"], "--yes") for _ in range(2)):
                pushed.append(made["hash"])


def main(kills):
    committed, pushed, exits, done, chance = [], [], Counter(), threading.Event(), random.Random(9)
    with scratch() as bench:
        bench.call("alice-uta sim price --alice-id sim:X --price 0.01")
        callers = [threading.Thread(target=trade, args=(bench, done, committed, pushed, exits)) for _ in range(CALLERS)]
        for caller in callers:
            caller.start()
        for _ in range(kills):
            before = len(pushed)
            while len(pushed) == before:  # so that each kill meets a gateway that is trading
                time.sleep(0.002)
            time.sleep(chance.uniform(0, 0.05))
            os.kill(int((bench.home / "run/gateway.lock").read_text()), signal.SIGKILL)
            time.sleep(0.1)
        done.set()
        for caller in callers:
            caller.join()
        assert bench.call("alice-uta git verify --account sim")["ok"]
        log = {line["hash"]: line["status"] for line in bench.call("alice-uta git log --limit 1000000")["commits"]}
        steps = map(json.loads, (bench.home / "trading/sim/venue/venue.jsonl").read_text().splitlines())
        at_broker = Counter(each["order"]["client_id"][:8] for step in steps for each in step["orders"])
    doubled = sum(count > 1 for count in at_broker.values())
    lost = sum(hash not in log for hash in committed) + sum(log.get(hash) != "pushed" for hash in {*pushed, *at_broker})
    lost += sum(hash not in at_broker for hash, status in log.items() if status == "pushed")
    print(f"{kills} kills, {len(committed)} commits, {len(at_broker)} orders: {doubled} doubled, {lost} lost")
    print(f"statuses {dict(Counter(log.values()))}; exit codes {dict(exits)}")
    return bool(doubled or lost)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 200))
