"""Runs a test again inside a network namespace that has loopback alone, for clients that would call home."""

import functools
import os
import subprocess
import sys

from tests.support.outside import ROOT, missing, program


def loopback_only(test):
    @functools.wraps(test)
    def isolated(**fixtures):
        if os.environ.get("ALICE_TEST_ISOLATED"):
            return test(**fixtures)
        unshare = [program("unshare"), "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
        if subprocess.run([*unshare, "true"], capture_output=True).returncode:
            missing("permission to make a network namespace")
        node = os.environ["PYTEST_CURRENT_TEST"].rpartition(" ")[0]
        pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:xdist", node]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        done = subprocess.run(
            [*unshare, "sh", "-c", '"$0" link set lo up && exec "$@"', program("ip"), *pytest],
            cwd=ROOT,
            env={**environment, "ALICE_TEST_ISOLATED": "1"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        if " passed" not in done.stdout:
            missing(done.stdout.strip().splitlines()[-2])
        return None

    return isolated
