"""Two workspaces, the owner, the market and a person at the broker, in any order."""

import shutil
import tempfile
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal as D
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from gateway.api import Call, Caller
from gateway.runtime.registry import Registry
from tests.alice_uta.promises import checks
from tests.alice_uta.promises.checks import Move
from tests.alice_uta.promises.venues import AtLoopback, AtSimulator
from tests.support.desk import PASSPHRASE, InProcess, SetClock

pick = st.sampled_from
WHO, WORKSPACE = pick(["owner", "one", "two"]), pick(["one", "two"])
PLACE, QTY = st.integers(0, 11), pick([5, 20, 60])
WHEN = pick(["now", "now", "now", "later"])
ORDERS = [
    "buy",
    "buy --limit-price {0.97}",
    "buy --stop-price {1.03}",
    "buy --stop-price {1.03} --limit-price {1.04}",
    "buy --tif ioc --limit-price {1.01}",
    "buy --stop-loss {0.9}",
    "buy --stop-loss {0.9} --take-profit {1.1}",
    "buy --limit-price {0.97} --stop-loss {0.9} --take-profit {1.1}",
    "sell",
    "sell --limit-price {1.08}",
    "sell --stop-price {0.92}",
    "sell --stop-price {1.02}",
    "sell --stop-price {0.92} --limit-price {0.91}",
    "sell --stop-price {0.92} --reduce-only",
    "sell --trail-percent 8",
]


class WrongClock(SetClock):
    """Alice's own, which may be off by `error`. The venue keeps the true time."""

    error = timedelta()

    def true(self):
        return super().now()

    def now(self):
        return self.true() + self.error


@dataclass
class Granted:
    id: str
    order: int
    expires: datetime


class Promises(RuleBasedStateMachine):
    """`venue_for` gives a fresh loopback venue that follows a clock, or None for the simulator."""

    moves = 0

    def __init__(self, name, venue_for):
        super().__init__()
        self.folder, self.clock = Path(tempfile.mkdtemp()), WrongClock()
        alice = self.alice = InProcess(self.folder / "home", clock=self.clock)
        alice.set_passphrase()
        self.callers = {"owner": None, "one": alice.workspace("one"), "two": alice.workspace("two")}
        self.at = AtSimulator(alice) if name == "sim" else AtLoopback(alice, venue_for(name, self.clock.true), name)
        self.authors, self.waiting, self.grants, self.exits, self.inbox = {}, [], {}, set(), []
        self.is_halted, self.fault, self.backup, self.limit = False, None, None, 25
        self.move = Move(self.at.book())
        self.grant("one", 7000)
        self.stage("owner", "position rebalance " + self.flags("--target {symbol}=4", 0), "now")

    def teardown(self):
        self.alice.close()
        shutil.rmtree(self.folder)

    def run(self, words):
        return self.alice(f"alice-uta {words} --account {self.at.id}")

    def attempt(self, who, line):
        secrets = {"passphrase": PASSPHRASE} if who == "owner" else None
        answer = self.alice.run(f"alice-uta {line} --json", workspace=self.callers[who], secrets=secrets)
        assert answer.code != 1, answer.err
        return answer.json

    def symbol(self, place):
        return self.at.symbols[place % len(self.at.symbols)]

    def flags(self, text, place):
        """{0.9} is that share of the price."""
        symbol, words = self.symbol(place), text.split()
        price = self.move.before.prices[symbol]
        words = [f"{price * D(word[1:-1]):.2f}" if word[0] == "{" and word[1].isdigit() else word for word in words]
        account = "" if "{id}" in text or "--order-id" in text else f" --account {self.at.id}"
        return " ".join(words).format(symbol=symbol, id=f"{self.at.id}:{symbol}") + account

    def working(self, place):
        slips = self.move.before.open()
        return slips[place % len(slips)]

    def stage(self, who, line, when):
        if hash := self.attempt(who, f"{line} --message why").get("hash"):
            self.authors[hash] = who
            self.waiting.append(hash)
            if when == "now":
                self.push(who, hash)

    def push(self, who, hash):
        self.move.by, self.move.is_faulty = who, bool(self.fault)
        self.at.misbehave(self.fault)
        if who == "owner":
            diff = self.attempt(who, f"git diff --hash {hash}")
            seen = " ".join(f"--seen {each['symbol']}={each['price']}" for each in diff.get("prices", ()))
            self.move.warned = bool(diff.get("warnings"))
            self.move.answer = self.attempt(who, f"git push --hash {hash} --yes {seen}")
        else:
            self.move.answer = self.attempt(who, f"git push --hash {hash}" if hash else "git push")
        self.fault = None
        self.at.misbehave(None)
        self.at.on_order(None)

    @rule(who=WHO, order=pick(ORDERS), place=PLACE, qty=QTY, when=WHEN)
    def order(self, who, order, place, qty, when):
        if "trail" not in order or self.at.can_trail:
            self.stage(who, self.flags(f"order place --alice-id {{id}} --qty {qty} --side {order}", place), when)

    @precondition(lambda self: self.move.before.open())
    @rule(who=WHO, place=PLACE, how=pick(["cancel", "5", "60", "0.5", "0.95", "1.04"]), when=WHEN)
    def change(self, who, place, how, when):
        slip, line = self.working(place), "order cancel"
        if how.isdecimal():
            line = f"order modify --qty {how}"
        elif how != "cancel" and (price := slip.stop or slip.limit):
            line = f"order modify --{'stop' if slip.stop else 'limit'}-price {price * D(how):.2f}"
        self.stage(who, f"{line} --order-id {slip.id} --account {self.at.id}", when)

    @rule(who=WHO, place=PLACE, when=WHEN, what=pick([
        "close --alice-id {id}", "close --alice-id {id} --qty 5", "close --all", "protect --percent 10",
        "rebalance --target {symbol}=2", "rebalance --target {symbol}=6 --sell-others",
    ]))  # fmt: skip
    def position(self, who, place, when, what):
        self.stage(who, self.flags(f"position {what}", place), when)

    @precondition(lambda self: self.waiting)
    @rule(who=WHO, place=PLACE)
    def push_what_waits(self, who, place):
        self.push(who, self.waiting.pop(place % len(self.waiting)) if who == "owner" else None)

    @rule(who=WORKSPACE, order=pick([1000, 7000]))
    def grant(self, who, order):
        self.revoke(who)
        added = self.run(f"grant add --workspace {who} --max-order-value {order} --max-daily-value 90000 --expires 2d")
        self.grants[who] = Granted(added["id"], order, self.clock.true() + timedelta(days=2))

    @rule(who=WORKSPACE)
    def revoke(self, who):
        if granted := self.grants.pop(who, None):
            self.alice(f"alice-uta grant revoke --id {granted.id}")

    @precondition(lambda self: "one" in self.grants and self.at.id != "sim")
    @rule()
    def revoke_during_a_push(self):
        self.attempt("one", "git reset")
        for share in ("0.95", "0.94", "0.93"):
            self.attempt(
                "one", self.flags(f"order place --alice-id {{id}} --qty 5 --side buy --limit-price {{{share}}}", 0)
            )
        granted = self.grants["one"]
        self.at.on_order(lambda: self.revoke("one"))
        self.stage("one", "git commit", "now")
        self.at.on_order(None)
        self.authority(granted)
        assert len(checks.sent_by(self.move, self.at.book(), self.authors)) <= 1, "authority: sent after a revocation"
        self.move.by = "market"

    @rule(who=WHO)
    def halt(self, who):
        if self.is_halted:
            self.run("account resume")
        else:
            requests = self.at.requests
            self.move.by, self.move.answer = (
                "owner",
                self.attempt(who, f"account halt --cancel-open --account {self.at.id}"),
            )
            checks.stopping(self.move, self.at.book(), self.at.requests - requests)
        self.is_halted = not self.is_halted

    @rule(place=PLACE, price=pick([85, 91, 96, 100, 104, 112]))
    def price_jumps(self, place, price):
        self.at.move(self.symbol(place), price)

    @precondition(lambda self: self.move.before.open())
    @rule(place=PLACE)
    def part_fills(self, place):
        if (slip := self.working(place)).limit and not slip.stop and slip.rest > 3:
            self.at.fill_part(slip, 3)

    @rule(place=PLACE, what=pick(["buy", "sell", "sell half", "stop", "pair", "cancel"]))
    def by_hand(self, place, what):
        at, symbol, book = self.at, self.symbol(place), self.move.before
        held, price = book.held[symbol] // 1, book.prices[symbol]
        is_free = held > 0 and not any(each.sign < 0 for each in book.open(symbol))
        if what == "buy":
            at.place(symbol, "buy", 20)
        elif what.startswith("sell") and held > 1:
            at.place(symbol, "sell", held // 2 if "half" in what else held)
        elif what == "stop" and is_free:
            at.place(symbol, "sell", held, stop=price - 9)
        elif what == "pair" and is_free:
            at.place_pair(symbol, held, price + 9, price - 9)
        elif what == "cancel" and book.open():
            at.cancel(self.working(place))

    @rule(place=PLACE, what=pick(["split", "fee", "deposit", "refuse", "refuse", "lose the reply", "lose the request"]))
    def at_the_broker(self, place, what):
        if what == "split" and self.move.before.prices[self.symbol(place)] > 80:
            self.at.split(self.symbol(place))
            self.move.split = self.symbol(place) if self.at.book().held != self.move.before.held else None
        elif what == "fee":
            self.at.charge(D("0.001") * (place % 2))
        elif what == "deposit":
            self.at.deposit(5000 if place % 3 else -2000)
        else:
            self.fault = what

    @rule(hours=pick([0.05, 3, 25]), error=pick([0, 0, 2, 30 * 24]))
    def time_passes(self, hours, error):
        """With an error, Alice's clock runs fast for one sync, and is then set right."""
        self.clock.advance(hours=hours)
        self.clock.error = timedelta(hours=error)
        self.attempt("owner", f"git sync --account {self.at.id}")
        self.clock.error = timedelta()

    @rule(what=pick(["restart", "repair", "back up", "restore"]), place=PLACE)
    def upkeep(self, what, place):
        self.alice.restart()
        if what == "back up":
            self.backup = self.folder / f"{Promises.moves}.zip"
            self.locally("alice backup", file=str(self.backup))
        elif what == "restore" and self.backup:
            self.locally("alice restore", file=str(self.backup))
        elif what == "repair":
            path = self.alice.home / f"trading/{self.at.id}/ledger.jsonl"
            records = path.read_bytes().splitlines(keepends=True)
            records[max(len(records) - 1 - place, len(records) // 2)] = b"damage\n"
            path.write_bytes(b"".join(records))
        self.alice.restart()
        self.alice("alice unlock")
        if what == "repair":
            self.run("git repair --yes")
        if what == "repair" or (what == "restore" and self.backup):
            self.nothing_has_loosened()
        if what == "back up" and self.limit > 20:
            self.limit -= 1
            self.run(f"guard set --type max-position-size --value {self.limit}")

    def locally(self, name, **flags):
        registry, call = self.alice.services.get(Registry), Call(Caller(), yes=True, secrets={"passphrase": PASSPHRASE})
        self.alice.close()
        registry.invoke(registry.named(name), call, flags)

    def nothing_has_loosened(self):
        limits = [D(each["value"]) for each in self.run("guard list")["guards"] if each["type"] == "max-position-size"]
        assert self.run("account info")["halted"], "loosening: the account is not halted"
        assert not self.alice("alice-uta grant list")["grants"], "loosening: a grant is left"
        assert min(limits) <= self.limit, "loosening: a looser guard is back"
        self.is_halted, self.grants, self.move, self.inbox = True, {}, Move(self.at.book()), []
        self.exits &= {each.id for each in self.move.before.open() if self.move.before.held[each.symbol] > 0}

    def authority(self, granted):
        holds = granted if granted and self.clock.true() < granted.expires else None
        checks.authority(self.move, self.at.book(), self.authors, holds, self.is_halted)

    def settle_what_is_unknown(self):
        """As the owner would, by waiting and then by looking at the broker."""
        if self.run("git status")["unknown"]:
            self.clock.advance(minutes=3)
            self.run("git sync")
            for line in self.run("git status")["unknown"]:
                self.alice(f"alice-uta git resolve --hash {line['hash']} --not-sent")
            self.run("git sync")

    @invariant()
    def the_promises_hold(self):
        Promises.moves += 1
        checks.truth(self.move, self.at.book(), self.authors)
        self.authority(self.grants.get(self.move.by))
        self.clock.advance(seconds=1)
        self.run("git sync")
        self.settle_what_is_unknown()
        after, told = self.at.book(), len(self.inbox)
        self.inbox = [each["comments"] for each in self.alice("alice-workspace inbox read --limit 9999")["entries"]]
        self.exits |= {each.id for each in after.open() if each.sign < 0 and each.rest <= after.held[each.symbol]}
        checks.cover(self.move, after, self.at.symbols, self.inbox[: len(self.inbox) - told])
        checks.no_orphans(self.run, after, self.at.symbols, self.exits, self.inbox)
        checks.books(self.run, after, self.at.deposits)
        self.move = Move(after)
