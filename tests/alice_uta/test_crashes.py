"""A push is broken at every step, and the ledger in every way."""

import errno
import itertools
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from alice_uta.brokers.sim.broker import Simulator
from gateway.storage import files, journal
from tests.alice_uta import invariants
from tests.support.desk import InProcess, place


class PowerCut(BaseException):
    pass


class Disk:
    """Stands between the journals and the system. It strikes at the Nth call, and knows what was synced."""

    def __init__(self, monkeypatch, home, strike_at, fault):
        self.calls, self.strike_at, self.fault, self.paths = 0, strike_at, fault, {}
        self.synced = {path: path.stat().st_size for path in home.rglob("*.jsonl")}
        monkeypatch.setattr(journal, "os", SimpleNamespace(**{**vars(os), "open": self.open, "write": self.write}))
        monkeypatch.setattr(files, "sync", self.sync)

    @property
    def struck(self):
        return self.calls >= self.strike_at

    def step(self):
        self.calls += 1
        if self.calls == self.strike_at or (self.struck and self.fault != "one error"):
            raise PowerCut if self.fault in ("kill", "power cut") else OSError(errno.ENOSPC, "No space left on device")

    def open(self, path, *flags):
        self.step()
        descriptor = os.open(path, *flags)
        self.paths[descriptor] = Path(path)
        return descriptor

    def write(self, descriptor, data):
        if self.calls + 1 == self.strike_at and self.paths[descriptor].suffix == ".jsonl":
            os.write(descriptor, data[: len(data) * 2 // 3])
        self.step()
        return os.write(descriptor, data)

    def sync(self, descriptor):
        self.step()
        self.synced[self.paths[descriptor]] = os.fstat(descriptor).st_size

    def drop_unsynced(self):
        for path, size in self.synced.items():
            os.truncate(path, min(size, path.stat().st_size))


@pytest.fixture
def ready(alice):
    """A home with a commit of a sell, a buy that counts on it, and a bracket."""
    alice.price("AAPL", 100)
    alice.trade("buy 10 AAPL")
    for order in ("sell 10 AAPL", "buy 3 ACMECO", "buy 5 AAPL --stop-loss 90"):
        alice(place(order))
    alice.hash = alice("alice-uta git commit --message three")["hash"]
    alice.close()
    return alice


def copy_of(alice, folder):
    return InProcess(Path(shutil.copytree(alice.home, folder)), clock=alice.clock)


def statuses(alice, hash):
    return [operation["status"] for operation in alice(f"alice-uta git show --hash {hash}")["operations"]]


@pytest.mark.parametrize("fault", ["one error", "full disk", "kill", "power cut"])
def test_a_push_broken_at_any_step_doubles_nothing_and_loses_nothing(ready, tmp_path, monkeypatch, fault):
    fates = set()
    for step in itertools.count(1):
        victim, code = copy_of(ready, tmp_path / f"{step}"), None
        victim("alice-uta git diff")
        victim("alice events")
        with monkeypatch.context() as patch:
            disk = Disk(patch, victim.home, step, fault)
            try:
                code = victim.run(f"alice-uta git push --hash {ready.hash} --yes").code
            except PowerCut:
                if fault == "power cut":
                    disk.drop_unsynced()
        survivor = copy_of(victim, tmp_path / f"{step} after")
        victim.close()

        sent = invariants.check(survivor, [ready.hash])
        fate = statuses(survivor, ready.hash)
        fates.add(tuple(fate))
        assert len(sent) - 1 == fate.count("filled"), "the ledger and the broker differ"
        assert code in (None, 0, 6) or (code == 5 and fate == ["pending"] * 3), "a failure that hides an order"
        assert code != 0 or fate == ["filled"] * 3, "an acknowledged push was lost"
        again = survivor.run(f"alice-uta git push --hash {ready.hash} --yes")
        assert again.code == (0 if fate == ["pending"] * 3 else 4)
        assert again.code == 0 or invariants.check(survivor) == sent, "an order went out late"
        survivor.close()
        if not disk.struck:
            break
    assert {fate.count("filled") for fate in fates} == {0, 1, 2, 3}
    assert ("pending",) * 3 in fates


def test_the_last_record_of_a_push_cut_at_any_byte_loses_no_order(alice):
    hash = alice.trade("buy 10 ACMECO")["hash"]
    path = alice.home / "trading/sim/ledger.jsonl"
    whole, head = path.read_bytes(), path.with_suffix(".head").read_bytes()

    for cut in range(whole.rindex(b"\n", 0, -1) + 2, len(whole)):
        path.write_bytes(whole[:cut])
        path.with_suffix(".head").write_bytes(head)

        assert alice.push(hash, code=4)["error"]["code"] == "not-pending"
        assert statuses(alice, hash) == ["filled"]
    assert len(invariants.check(alice)) == 1


@pytest.fixture
def reply_lost(alice, monkeypatch):
    """The broker takes an order and then goes quiet, until the patch is undone."""

    def accept_silently(*arguments, real=Simulator.place):
        real(*arguments)
        raise TimeoutError

    alice.trade("buy 5 BOLTCO")
    with monkeypatch.context() as patch:
        patch.setattr(Simulator, "place", accept_silently)
        hash = alice.commit("buy 10 ACMECO")["hash"]
        assert alice.push(hash, code=6)["operations"][0]["status"] in ("unknown", "filled")
    return hash


def test_an_unknown_outcome_is_settled_by_lookup_and_never_sent_again(alice, reply_lost):
    alice.restart()

    alice.push(reply_lost, code=4)

    assert alice(f"alice-uta git show --hash {reply_lost}")["status"] == "pushed"
    assert alice.held() == {"ACMECO": "10", "BOLTCO": "5"}


def test_where_lookup_cannot_tell_new_risk_waits_for_the_owner(alice, reply_lost, monkeypatch):
    monkeypatch.setattr(Simulator, "find", lambda *_: None)
    monkeypatch.setattr(Simulator, "lists_within", None)

    assert "unknown-outcome" in alice.trade("buy 1 MARKET", code=4)["error"]["message"]
    alice.trade("sell 5 BOLTCO")
    alice.fails(2, f"alice-uta git resolve --hash {reply_lost} --order-id sim-1")
    assert alice(f"alice-uta git resolve --hash {reply_lost} --order-id sim-2")["status"] == "pushed"
    alice.trade("buy 1 MARKET")


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: [line.replace(b'"by":"owner"', b'"by":"agent"') for line in lines],
        lambda lines: [*lines[:1], *lines[2:]],
        lambda lines: lines[:1],
    ],
    ids=["edited", "removed", "tail removed"],
)
def test_damage_stops_that_account_alone_and_repair_sends_nothing_twice(alice, damage):
    alice("alice-uta account add --id other --broker sim")
    hash = alice.trade("buy 10 ACMECO")["hash"]
    path = alice.home / "trading/sim/ledger.jsonl"
    damaged = b"".join(damage(path.read_bytes().splitlines(keepends=True)))
    path.write_bytes(damaged)

    assert alice("alice-uta git verify", code=1)["ok"] is False
    assert "git repair" in alice.fails(1, place("buy 1 ACMECO"))["hint"]
    alice.trade("buy 1 ACMECO", account="other")
    kept = alice("alice-uta git repair --account sim --yes")["kept_at"]

    assert Path(kept).read_bytes() == damaged
    alice.push(hash, code=4)
    assert statuses(alice, hash) == ["filled"]
    alice("alice-uta account resume")
    alice.trade("buy 1 ACMECO")
    assert alice.held() == {"ACMECO": "11"}
    assert alice("alice-uta git verify --account sim")["ok"]


@pytest.mark.parametrize(
    "damage",
    [lambda text: text.replace(b'"type":"intent"', b'"type":"indent"'), lambda text: text[: text.rindex(b'{"v"')]],
    ids=["edited", "tail removed"],
)
def test_a_repair_does_not_lift_a_halt_that_was_in_the_lost_part(alice, damage):
    alice.trade("buy 1 ACMECO")
    alice("alice-uta account halt --account sim")
    path = alice.home / "trading/sim/ledger.jsonl"
    path.write_bytes(damage(path.read_bytes()))

    alice("alice-uta git repair --account sim --yes")

    assert alice("alice-uta account info --account sim")["halted"]


def test_a_repair_does_not_stage_again_what_the_lost_part_pushed(alice):
    alice(place("buy 10 ACMECO"))
    alice.push(alice("alice-uta git commit --message once")["hash"])
    path = alice.home / "trading/sim/ledger.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"once"', b'"twice"'))

    alice("alice-uta git repair --account sim --yes")

    assert (alice("alice-uta git status")["staged"], alice.held()) == ([], {"ACMECO": "10"})


def test_a_disk_with_room_for_an_intent_and_not_for_the_answer_sends_nothing(alice, monkeypatch):
    hash = alice.commit("buy 10 ACMECO")["hash"]

    with monkeypatch.context() as disk:
        disk.setattr(os, "statvfs", lambda _: SimpleNamespace(f_blocks=1000, f_bavail=0, f_frsize=4096))
        assert alice.push(hash, code=5)["error"]["code"] == "write-failed"

    assert alice.held() == {}
    assert alice.push(hash)["status"] == "pushed"


def test_a_halt_names_the_account_that_it_could_not_stop(alice):
    alice.trade("buy 1 ACMECO")
    (alice.home / "trading/sim/ledger.jsonl").write_text("")

    assert "halted only paper; NOT halted: sim" in alice.fails(5, "alice-uta account halt")["message"]


def test_a_damaged_simulator_names_a_way_on_that_works(alice):
    alice.trade("buy 1 ACMECO")
    (alice.home / "trading/sim/venue/venue.jsonl").write_text("")

    assert "alice-uta account remove --account sim" in alice.fails(1, "alice-uta git verify")["hint"]
    alice("alice-uta account remove --account sim --yes")
    alice("alice-uta account add --id sim --broker sim")
    assert alice.trade("buy 1 ACMECO")["status"] == "pushed"
