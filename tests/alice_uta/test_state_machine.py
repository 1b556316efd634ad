"""Callers, fills, amendments and restarts in any order, against the same invariants and the guards' limits."""

import random
from decimal import Decimal

import pytest

from tests.alice_uta import invariants
from tests.support.desk import place

SYMBOLS = ("AAPL", "MSFT", "IBM")
GROSS_LIMIT = 50


class Day:
    def __init__(self, alice, seed):
        self.alice, self.chance, self.acknowledged, self.pushes = alice, random.Random(seed), [], 0
        self.callers = [None, alice.workspace("one"), alice.workspace("two")]
        alice(f"alice-uta guard set --account sim --type max-gross-exposure --value {GROSS_LIMIT}")
        alice("alice-uta grant add --workspace two --account sim --max-order-value 9000 --max-daily-value 900000")
        self.prices = dict.fromkeys(SYMBOLS, 100)
        for symbol in SYMBOLS:
            alice.price(symbol, 100)

    def attempt(self, line, caller=...):
        answer = self.alice.run(
            f"{line} --json", workspace=self.chance.choice(self.callers) if caller is ... else caller
        )
        assert answer.code in (0, 2, 3, 4, 8), answer.err
        return answer.json

    def stage(self):
        pick, symbol = self.chance.choice, self.chance.choice(SYMBOLS)
        near = self.prices[symbol] + self.chance.randint(-6, 6)
        how = pick(
            ["", "", f"--limit-price {near}", f"--stop-price {near}", "--stop-loss 80 --take-profit 120", "--tif ioc"]
        )
        self.attempt(place(f"{pick(['buy', 'buy', 'sell'])} {pick([10, 40, 90, 200])} {symbol} {how}"))

    def change(self):
        if orders := self.working():
            verb = self.chance.choice(["cancel", "modify --qty 20", "modify --qty 240", "modify --limit-price 101"])
            self.attempt(f"alice-uta order {verb} --order-id {self.chance.choice(orders)['order_id']}")
        else:
            self.attempt(f"alice-uta position close --alice-id sim:{self.chance.choice(SYMBOLS)}")

    def commit_and_push(self):
        caller = self.chance.choice(self.callers)
        if hash := self.attempt("alice-uta git commit --message why", caller).get("hash"):
            self.acknowledged.append(hash)
            self.push(hash, self.chance.choice([None, caller]))
        else:
            self.attempt("alice-uta git reset", caller)

    def push_an_old_one(self):
        if self.acknowledged:
            self.push(self.chance.choice(self.acknowledged), self.chance.choice(self.callers))

    def push(self, hash, caller):
        before = self.worst_case()
        self.pushes += self.attempt(f"alice-uta git push --hash {hash} --yes", caller).get("status") == "pushed"
        after = self.worst_case()
        for symbol in SYMBOLS:
            assert after[symbol] <= max(before[symbol], 25) + Decimal("0.01")
        assert sum(after.values()) <= max(sum(before.values()), GROSS_LIMIT) + Decimal("0.01")

    def move(self):
        symbol = self.chance.choice(SYMBOLS)
        self.prices[symbol] = self.chance.choice([79, 95, 98, 100, 103, 121])
        volume = self.chance.choice(["", "--volume 25"])
        self.attempt(f"alice-uta sim price --alice-id sim:{symbol} --price {self.prices[symbol]} {volume}")
        assert all(Decimal(qty) > 0 for qty in self.alice.held().values()), "a position went short"

    def restart(self):
        self.alice.restart()

    def working(self):
        return self.alice("alice-uta order list --account sim --limit 999")["orders"]

    def worst_case(self):
        """Each symbol's percent of equity if every working buy fills at its worst."""
        value = {symbol: Decimal(self.alice.held().get(symbol, 0)) * self.prices[symbol] for symbol in SYMBOLS}
        for order in self.working():
            symbol = order["alice_id"][4:]
            if order["side"] == "buy":
                price = Decimal(order["limit_price"] or max(Decimal(order["stop_price"] or 0), self.prices[symbol]))
                value[symbol] += (Decimal(order["qty"]) - Decimal(order["filled_qty"])) * price
        equity = Decimal(self.alice("alice-uta account info --account sim")["equity"])
        return {symbol: amount / equity * 100 for symbol, amount in value.items()}


@pytest.mark.parametrize("seed", range(6))
def test_any_mix_keeps_the_invariants_and_the_limits(alice, seed):
    day = Day(alice, seed)
    weights = {
        day.stage: 8,
        day.commit_and_push: 10,
        day.change: 3,
        day.move: 4,
        day.push_an_old_one: 2,
        day.restart: 1,
    }

    for action in day.chance.choices(list(weights), list(weights.values()), k=200):
        action()

    invariants.check(alice, day.acknowledged)
    assert day.pushes >= 5
