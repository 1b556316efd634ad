"""Everything heavy in one home. It takes minutes to make, so ALICE_BENCH_HEAVY may name a folder that keeps it."""

import contextlib
import functools
import os
import shutil
import tempfile
from pathlib import Path

from benchmarks.harness import scratch
from benchmarks.heavy import issues, ledger, news, snapshots

_temporary = tempfile.TemporaryDirectory(prefix="alice-heavy-")


@functools.cache
def _original():
    home = Path(os.environ.get("ALICE_BENCH_HEAVY") or Path(_temporary.name, "home"))
    if not home.exists():
        for part in (ledger, snapshots, news):
            part.fill(home)
    return home


@contextlib.contextmanager
def heavy():
    with scratch() as bench:
        shutil.copytree(_original(), bench.home, dirs_exist_ok=True)
        issues.fill(bench.home)
        yield bench
