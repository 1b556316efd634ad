from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import pytest

from alice_uta.brokers import catalog
from alice_uta.brokers.sim.broker import Simulator
from alice_uta.core.holdings import Adjustment, CashFlow, Fill, Holdings, Position, Split
from alice_uta.core.prices import Quote
from alice_uta.reports import snapshots
from gateway.api import Unavailable
from traderhub.market.actions import Action
from traderhub.market.feed import Feed
from traderhub.market.instruments import Instrument


class Venue:
    """An outside account whose statement the test writes."""

    def __init__(self, clock):
        self.clock, self.currency, self.cash = clock, "USD", Decimal(10_000)
        self.positions, self.prices, self.activities = {}, {}, []
        self.failures, self.reads, self.flags = 0, 0, {}

    def report(self, model, **fields):
        self.activities.append(model(id=f"a{len(self.activities)}", at=self.clock.now(), **fields))

    def fill(self, side, qty, symbol, price, **more):
        self.report(Fill, order_id=f"o{len(self.activities)}", side=side, qty=qty, symbol=symbol, price=price, **more)

    def flow(self, kind, amount, **more):
        self.report(CashFlow, kind=kind, amount=amount, **more)
        self.cash += Decimal(amount)

    def adjust(self, reason, qty, symbol, price):
        self.report(Adjustment, reason=reason, qty=qty, symbol=symbol, price=price)

    def split(self, symbol, ratio):
        self.report(Split, symbol=symbol, ratio=ratio)

    def hold(self, qty, symbol, price, **more):
        self.positions[symbol] = Position(symbol=symbol, qty=qty, price=price, avg_cost=None, **more)
        self.prices[symbol] = price


class Scripted(Simulator):
    modes = ("paper", "live")
    venues = {}

    @property
    def script(self):
        return self.venues[self.venue.account]

    def holdings(self):
        script = self.script
        script.reads += 1
        if script.failures:
            script.failures -= 1
            raise Unavailable("the broker answered 403")
        positions = [each for each in script.positions.values() if each.qty]
        equity = script.cash + sum(each.value or 0 for each in positions)
        balance = {"cash": script.cash, "equity": equity, "buying_power": script.cash, "currency": script.currency}
        return Holdings(**balance, **script.flags, positions=positions, source="script", as_of=script.clock.now())

    def activity(self, cursor):
        return self.script.activities[int(cursor or 0) :], str(len(self.script.activities))

    def instrument(self, symbol):
        return Instrument(symbol=symbol.upper(), qty_step="0.001" if "/" in symbol else 1)

    def quote(self, symbol):
        return Quote(symbol=symbol, price=self.script.prices[symbol], source="script", as_of=self.script.clock.now())


@pytest.fixture
def outside(alice, monkeypatch):
    """Adds an account, and returns its statement."""
    monkeypatch.setitem(catalog.BUILT_IN, "scripted", f"{__name__}:Scripted")
    monkeypatch.setattr(Scripted, "venues", {})
    monkeypatch.setattr(snapshots, "RETRY_AFTER", timedelta())

    def add(id, mode="paper"):
        Scripted.venues[id] = Venue(alice.clock)
        alice(f"alice-uta account add --id {id} --broker scripted --mode {mode} --yes")
        return Scripted.venues[id]

    return add


@pytest.fixture
def public(alice):
    """The public market: what the test puts in `rates` and `splits`, and nothing else."""
    known = SimpleNamespace(rates={}, splits={})

    def look_up(table, key):
        if key not in table:
            raise Unavailable("the source did not answer")
        return table[key]

    def unavailable(*_):
        raise Unavailable("the source did not answer")

    feed = alice.services.get(Feed)
    feed.quotes = feed.daily = feed.bars_since = unavailable
    feed.rate = lambda one, other: SimpleNamespace(price=Decimal(look_up(known.rates, f"{one}/{other}")))
    feed.actions_since = lambda symbol, _: [Action.split(on, Fraction(n)) for on, n in look_up(known.splits, symbol)]
    return known


@pytest.fixture
def at(alice):
    """Sets a price and trades at it, as the owner or for a workspace. Returns the commit's hash."""

    def trade(price, order, workspace=None):
        alice.price(order.split()[2], price)
        hash = alice.commit(order, workspace=workspace)["hash"]
        alice.push(hash)
        return hash

    return trade


def picked(rows, *fields):
    return [tuple(row[field] for field in fields) for row in rows]
