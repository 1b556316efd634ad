"""What a test needs from outside the repository. Its absence skips the test, and in CI fails it."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CLIENTS = ROOT / ".ci/clients/node_modules/.bin"


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def fixture(name):
    path = ROOT.parent / "shared/fixtures" / name
    if not path.exists():
        missing(f"../shared/fixtures/{name}")
    return path


def program(name):
    found = shutil.which(name, path=f"{CLIENTS}:{os.environ['PATH']}")
    if not found:
        missing(f"{name}, which .ci/run installs")
    return Path(found)
