"""A scratch home, and timings in it."""

import contextlib
import json
import os
import shlex
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
import timeit
from dataclasses import dataclass
from pathlib import Path

SCRIPTS = Path(sysconfig.get_path("scripts"))
BARE_PYTHON = [sys.executable, "-c", "pass"]


@dataclass
class Figure:
    what: str
    value: float
    target: float | None = None
    unit: str = "×"
    at_least: bool = False

    def __str__(self):
        if self.target is None:
            return f"| {self.what} | {self.value:.2f}{self.unit} | | |"
        met = self.value >= self.target if self.at_least else self.value <= self.target
        return f"| {self.what} | {self.value:.2f}{self.unit} | {self.target:g}{self.unit} | {'' if met else 'missed'} |"


class Bench:
    def __init__(self, folder, *, default_home=False):
        self.folder = folder
        self.env = {
            "PATH": f"{SCRIPTS}:{os.environ['PATH']}",
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "ALICE_OFFLINE": "1",
        }
        if not default_home:
            self.env["ALICE_HOME"] = str(folder / "home")
        self.home = Path(self.call("alice gateway status")["home"])

    def call(self, line):
        """The JSON of a call, untimed."""
        return json.loads(self._run([*argv_of(line), "--json"]))

    def seconds(self, argv):
        start = time.perf_counter()
        self._run(argv)
        return time.perf_counter() - start

    def _run(self, argv):
        secrets = b'{"key": "made-up"}' * ("--secrets-stdin" in argv)
        done = subprocess.run(argv, env=self.env, cwd=self.folder, input=secrets, capture_output=True)
        assert done.returncode == 0, f"{argv}: {(done.stderr or done.stdout).decode()}"
        return done.stdout

    def ratio(self, line, *, runs=41, before=None, after=None):
        """The median of a call's time over bare Python's just before it. `line` may be a function that gives one."""
        ratios = []
        for _ in range(runs):
            if before:
                before()
            argv = argv_of(line() if callable(line) else line)
            bare = self.seconds(BARE_PYTHON)
            ratios.append(self.seconds(argv) / bare)
            if after:
                after()
        return statistics.median(ratios)

    def ratio_of(self, work, *, runs=41):
        """The same for a function, such as a request."""
        pairs = [(self.seconds(BARE_PYTHON), timeit.timeit(work, number=1)) for _ in range(runs)]
        return statistics.median(ours / bare for bare, ours in pairs)

    def cold(self, line):
        return self.ratio(line, runs=9, before=self.stop)

    def stop(self):
        self.call("alice gateway stop")

    def gateway_megabytes(self):
        pid = self.call("alice gateway start")["pid"]
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


@contextlib.contextmanager
def scratch(**options):
    with tempfile.TemporaryDirectory(prefix="alice-bench-") as folder:
        bench = Bench(Path(folder), **options)
        try:
            yield bench
        finally:
            bench.stop()


def argv_of(line):
    binary, *rest = shlex.split(line)
    return [str(SCRIPTS / binary), *rest]
