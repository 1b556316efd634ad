"""Backing a running home up, and putting it back."""

import stat
import threading
import zipfile
from pathlib import Path

import pytest

from gateway.api import BadInput
from gateway.storage import backups
from tests.support.desk import PASSPHRASE, InProcess, place


def test_a_restored_home_is_halted_with_nothing_pending_or_granted(installed, tmp_path):
    file, research = tmp_path / "alice.zip", installed.workspace("research")
    installed.price("AAPL", 100)
    installed.trade("buy 10 AAPL")
    waiting = installed.commit("buy 5 AAPL", workspace=research)["hash"]
    installed("alice secret set --name fred", secrets={"key": "made-up-key"})
    installed(place("buy 7 AAPL"))
    installed.set_passphrase()
    installed("alice-uta grant add --workspace research --account sim --max-order-value 900 --expires 1d")
    (tmp_path / "canary").write_text("made-up-canary")
    Path(research["path"], "link").symlink_to(tmp_path / "canary")

    assert installed.fails(4, f"alice backup --file {file}", workspace=research)["code"] == "owner-only"
    assert installed(f"alice backup --file {file}")["keys_left_out"] == ["fred"]
    installed.push(waiting)
    pid = installed.pid
    assert installed.fails(4, f"alice restore --file {file} --yes", secrets={})["code"] == "needs-secret"
    assert installed.pid == pid
    refusal = installed.fails(4, f"alice restore --file {file} --yes", secrets={"passphrase": "a wrong guess"})
    assert (refusal["code"], installed.held()) == ("wrong-passphrase", {"AAPL": "15"})
    installed("alice passphrase set", secrets={"passphrase": PASSPHRASE, "new_passphrase": "a newer passphrase"})
    both = {"passphrase": "a newer passphrase", "backup_passphrase": PASSPHRASE}
    restored = installed(f"alice restore --file {file} --yes", secrets=both)

    with zipfile.ZipFile(file) as archive:
        assert not any(b"made-up-" in archive.read(name) for name in archive.namelist())
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert installed.held() == {"AAPL": "10"}
    assert installed("alice-uta git verify")["ok"]
    assert installed("alice-uta git status")["staged"] == []
    assert installed("alice-uta grant list")["grants"] == []
    assert installed("alice-uta account info --account sim")["halted"]
    assert installed.push(waiting, code=4)["error"]["code"] == "not-pending"
    assert Path(research["path"], "link").readlink() == tmp_path / "canary"
    assert Path(restored["replaced_home"], "secrets/keys.json").exists()
    assert not list(tmp_path.glob("home.restoring*"))
    installed("alice-uta account resume")
    assert installed.push(installed.commit("buy 1 AAPL", workspace=research)["hash"])["status"] == "pushed"


def test_a_backup_taken_during_trading_opens_whole(alice, tmp_path):
    alice.price("AAPL", 1)
    alice.trade("buy 1 AAPL")
    done = threading.Event()

    def trade():
        while not done.is_set():
            alice.trade("buy 1 AAPL")

    trader = threading.Thread(target=trade)
    trader.start()
    try:
        for number in range(5):
            backups.write(alice.home, tmp_path / f"{number}.zip", backups.Manifest(at=alice.clock.now()))
    finally:
        done.set()
        trader.join()

    for number in range(5):
        (tmp_path / str(number)).mkdir()
        backups.unpack(tmp_path / f"{number}.zip", tmp_path / str(number))
        copy = InProcess(tmp_path / str(number), clock=alice.clock)
        copy("alice-uta git sync --account sim")
        assert copy("alice-uta git verify --account sim")["ok"]
        assert copy.held() == {"AAPL": str(copy("alice-uta order trades")["total"])}
        copy.close()


def test_a_file_that_is_cut_short_or_missing_changes_nothing(installed, tmp_path):
    installed.price("AAPL", 100)
    file, pid = Path(installed(f"alice backup --file {tmp_path}/alice.zip")["file"]), installed.pid
    file.write_bytes(file.read_bytes()[:-200])

    assert "not a whole backup" in installed.fails(2, f"alice restore --file {file} --yes")["message"]
    assert installed.fails(3, f"alice restore --file {tmp_path}/none.zip --yes")
    assert installed.fails(2, f"alice backup --file {file}")["code"] == "needs-confirmation"
    assert installed.pid == pid


@pytest.mark.parametrize("names", [["../out"], ["{outside}/out"], ["link", "link/out"]])
def test_nothing_is_unpacked_outside_the_home(tmp_path, names):
    (tmp_path / "new").mkdir()
    with zipfile.ZipFile(tmp_path / "alice.zip", "w") as archive:
        archive.writestr("alice-backup.json", '{"at": "2027-01-05T00:00:00Z"}')
        for name in names:
            entry = zipfile.ZipInfo(name.format(outside=tmp_path))
            entry.external_attr = stat.S_IFLNK << 16
            archive.writestr(entry, str(tmp_path))

    with pytest.raises(BadInput, match="leads outside"):
        backups.unpack(tmp_path / "alice.zip", tmp_path / "new")
    assert not (tmp_path / "out").is_symlink()
