"""Each home here was stored by an earlier Alice, with what it answered then. Answers may gain fields, and lose none."""

import json
import tarfile
from datetime import datetime
from pathlib import Path

import pytest

from tests.support.desk import PASSPHRASE, InProcess, StoppedClock


def as_then(now, then):
    """What is answered now, without the fields that are new."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_then(now.get(name), value) for name, value in then.items()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return now


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("*.tar.gz")), ids=lambda path: path.name)
def test_a_stored_home_opens_whole_and_carries_on(path, tmp_path):
    with tarfile.open(path) as archive:
        archive.extractall(tmp_path, filter="tar")
    answers = json.loads((tmp_path / "answers.json").read_text().replace("FOLDER", str(tmp_path)))
    (fund,) = answers["reads"]["alice-uta account portfolio --account replay"]["positions"]
    fund["asset_class"] = "etf"  # 0.1 called SPY a stock
    alice = InProcess(tmp_path / "home", clock=StoppedClock(datetime.fromisoformat(answers["at"])))
    try:
        for line, then in answers["reads"].items():
            assert as_then(alice(line), then) == then, line
        alice.passphrase = PASSPHRASE
        (pending,) = alice("alice-uta git status --account sim")["pending"]
        assert alice.push(pending["hash"])["operations"][0]["status"] == "filled"
        assert all(alice(f"alice-uta git verify --account {id}")["ok"] for id in ("sim", "replay"))
        assert alice("alice-uta sim advance --account replay --to 2023-01-27")["bars"] == 5
        alice("alice unlock")
        assert "locked" not in {account["status"] for account in alice("alice-uta account list")["accounts"]}
    finally:
        alice.close()
