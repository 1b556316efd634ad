"""The issue verbs with one issue and with 1,000 in 50 workspaces, and what the idle gateway costs."""

import os
import subprocess
import time
from itertools import count
from pathlib import Path

from benchmarks.harness import Figure, scratch
from benchmarks.heavy import issues

IDLE_SECONDS = 30


def measure():
    for size, workspaces in ((1, 1), (1000, 50)):
        with scratch() as bench:
            issues.fill(bench.home, size, workspaces)
            assert not any(row["error"] for row in bench.call(f"alice-workspace issue list --limit {size}")["issues"])
            time.sleep(2)  # the gateway's start-up work
            yield Figure(f"issue list, {size:,}", bench.ratio("alice-workspace issue list"), 2)
            yield Figure(f"issue show, {size:,}", bench.ratio("alice-workspace issue show --id watch-0"), 1.5)
            titles = count()
            update = "alice-workspace issue update --id watch-0 --title T{}"
            yield Figure(f"issue update, {size:,}", bench.ratio(lambda: update.format(next(titles))), 2)  # noqa: B023
            if size > 1:
                yield Figure("idle gateway, of a core", idle_percent(bench), 1, "%")
                yield Figure("idle gateway", bench.gateway_megabytes(), 90, " MB")


def idle_percent(bench):
    pid = bench.call("alice gateway status")["pid"]
    before = cpu_seconds(pid)
    time.sleep(IDLE_SECONDS)
    return 100 * (cpu_seconds(pid) - before) / IDLE_SECONDS


def cpu_seconds(pid):
    if (stat := Path(f"/proc/{pid}/stat")).exists():  # on Linux, ps gives whole seconds
        return sum(map(int, stat.read_text().rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")
    minutes, seconds = subprocess.check_output(["ps", "-o", "time=", "-p", str(pid)], text=True).split(":")
    return 60 * int(minutes) + float(seconds)
