"""Each venue's own book, in one shape, and what a person or the market can do there behind Alice's back."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal as D

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.brokers.interface import Rejected
from alice_uta.core.orders import Terms
from tests.alice_uta.invariants import lines
from tests.venues.accounts import Connected
from tests.venues.market import No


@dataclass(frozen=True)
class Slip:
    """An order. `hash` is that of the commit which sent it or its entry, and None for one made by hand."""

    id: str
    hash: str | None
    symbol: str
    sign: int
    qty: D
    filled: D
    limit: D | None
    stop: D | None
    trails: bool
    is_open: bool
    entry: "Slip | None"
    replaces: str | None = None  # at a venue that gives an amended order a new id

    @property
    def rest(self):
        """What it can trade now. A leg waits for its entry's fills."""
        rest = self.qty - self.filled
        return min(rest, self.entry.filled) if self.entry and self.entry.is_open else rest

    @property
    def is_stop(self):
        return bool(self.stop or self.trails)


@dataclass(frozen=True)
class Book:
    slips: dict
    held: Counter
    prices: dict
    equity: D

    def first_placed(self, slip):
        """An amendment does not change whose an order is."""
        return self.first_placed(self.slips[slip.replaces]) if slip.replaces else slip

    def open(self, symbol=None):
        return [each for each in self.slips.values() if each.is_open and symbol in (None, each.symbol)]

    def stops(self, symbol):
        return [each for each in self.open(symbol) if each.is_stop and each.sign < 0]

    def covered(self, symbol, level=0):
        """How much of a long position is stopped at this price or higher."""
        stops = (each.rest for each in self.stops(symbol) if (each.stop or 0) >= level)
        return min(sum(stops), max(self.held[symbol], 0))


class AtLoopback:
    def __init__(self, alice, venue, name):
        self.venue, self.id = venue, name
        self.symbols = ["AAPL", "BRK.B"] if venue.symbol == "AAPL" else ["ETH/USDT", "ETH/USDT:USDT"]
        self.symbols = self.symbols[: 1 if name == "generic" else 2]
        self.can_trail, self.takes_deposits = False, name != "ibkr"  # TWS's API lists no deposit
        for symbol in self.symbols:
            venue.move(symbol, 100)
        Connected(alice, venue, name).add("--mode live --yes" * (name == "binance"))  # its demo lists no deposit

    def book(self):
        def slip(ticket):
            origin = ticket.parent or ticket
            hash = origin.client_id[:8] if len(origin.client_id) == 32 else None
            entry = slip(ticket.parent) if ticket.parent and ticket.parent.sign != ticket.sign else None
            sizes = ticket.sign, ticket.qty, ticket.filled, ticket.limit, ticket.stop
            return Slip(
                ticket.id, hash, ticket.listed.symbol, *sizes, False, ticket.is_open, entry, ticket.sent.get("replaces")
            )

        venue = self.venue
        worth = (
            qty * listed.size * (listed.price - (venue.costs[listed.symbol] if listed.is_perpetual else 0))
            for listed, qty in venue.positions()
        )
        prices = {symbol: listed.price for symbol, listed in venue.listed.items()}
        return Book(
            {each.id: slip(each) for each in venue.tickets}, Counter(venue.held), prices, venue.cash + sum(worth)
        )

    @property
    def deposits(self):
        return sum(each.amount for each in self.venue.bookings if each.kind == "deposit")

    def move(self, symbol, price):
        self.venue.move(symbol, price)

    def fill_part(self, slip, qty):
        ticket = self.venue.ticket(slip.id)
        if ticket.state == "open" and self.venue.fillable(ticket) >= qty:
            self.venue.fill(ticket, qty)

    def place(self, symbol, side, qty, limit=None, stop=None):
        with suppress(No):
            self.venue.accept(symbol, side, qty, limit=limit, stop=stop)

    def place_pair(self, symbol, qty, target, stop):
        if self.id in ("alpaca", "binance") and ":" not in symbol and not self.venue.refusing:
            self.venue.accept_pair(symbol, qty, target, stop)

    def cancel(self, slip):
        self.venue.cancel(self.venue.ticket(slip.id))

    def split(self, symbol):
        if symbol in ("AAPL", "BRK.B") and self.venue.held.get(symbol):
            for ticket in self.venue.tickets:
                if ticket.is_open and ticket.listed.symbol == symbol:
                    ticket.state = "cancelled"
            self.venue.split(symbol, 2)

    def charge(self, rate):
        self.venue.fee = rate * (self.id != "alpaca")  # whose fills have no fee

    def deposit(self, amount):
        if self.takes_deposits:
            self.venue.deposit(amount)

    def misbehave(self, fault):
        """At the next order."""
        self.venue.fault = fault if fault in ("lose the reply", "lose the request") else None
        self.venue.refusing = int(fault == "refuse")

    def on_order(self, then):
        self.venue.on_order = then

    @property
    def requests(self):
        return len(self.venue.requests)


class AtSimulator:
    """Its book is read from its journal."""

    id, symbols, can_trail, deposits, requests = "sim", ("AAPL", "MSFT"), True, 0, 0

    def __init__(self, alice):
        self.alice = alice
        for symbol in self.symbols:
            self.move(symbol, 100)

    def book(self):
        orders, held, prices = {}, Counter(), {}
        for step in lines(self.alice.home / "trading/sim/venue/venue.jsonl"):
            orders |= {each["order"]["order_id"]: each["order"] for each in step["orders"]}
            dict.update(held, {symbol: D(lot["qty"]) for symbol, lot in step["lots"].items()})
            prices |= {symbol: D(each["price"]) for symbol, each in step["prices"].items()}
            cash = D(step["standing"]["cash"])

        def slip(order):
            terms, entry = order["terms"], orders.get(order.get("parent_id"))
            hash = (entry or order).get("client_id", "")[:8]
            limit, stop = (terms.get(name) and D(terms[name]) for name in ("limit_price", "stop_price"))
            sizes = 1 if terms["side"] == "buy" else -1, D(terms["qty"]), D(order["filled_qty"]), limit, stop
            rest = "trail_percent" in terms, order["status"] in ("submitted", "partial"), entry and slip(entry)
            return Slip(order["order_id"], None if hash == "by-hand" else hash, terms["symbol"], *sizes, *rest)

        equity = cash + sum(qty * prices[symbol] for symbol, qty in held.items())
        return Book({id: slip(order) for id, order in orders.items()}, held, prices, equity)

    def move(self, symbol, price, flags=""):
        self.alice(f"alice-uta sim price --alice-id sim:{symbol} --price {price} {flags}")

    def fill_part(self, slip, qty):
        self.move(slip.symbol, slip.limit, f"--volume {qty}")
        self.move(slip.symbol, slip.limit + slip.sign)

    def place(self, symbol, side, qty, limit=None, stop=None):
        terms = Terms(symbol=symbol, side=side, qty=qty, limit_price=limit, stop_price=stop, tif="gtc")
        with suppress(Rejected):
            self._broker.place(terms, "by-hand")

    def cancel(self, slip):
        self._broker.cancel(self._broker.order(slip.id, slip.symbol))

    def split(self, symbol):
        self.alice(f"alice-uta sim split --alice-id sim:{symbol} --ratio 2")

    def charge(self, rate):
        self.alice(f"alice-uta sim costs --account sim --fee-percent {rate * 100}")

    def cannot(self, *_):
        """The simulator has no linked pair, deposit or fault."""

    place_pair = deposit = misbehave = on_order = cannot

    @property
    def _broker(self):
        return self.alice.services.get(AccountRegistry).account("sim").broker
