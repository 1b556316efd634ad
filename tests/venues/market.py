"""What every loopback venue keeps: prices, orders, fills and balances. It shares no code with Alice."""

import itertools
import threading
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal as D

KEYS = {"key": "made-up-key-7Hq2", "secret": "made-up-secret-Zx81", "password": "made-up-word-Lm44"}


class No(Exception):
    """A refusal: "funds", "keys" or "missing"."""


@dataclass
class Listed:
    symbol: str  # as Alice spells it
    price: D
    step: str = "1"
    tick: str = "0.01"
    minimum: str = "0"
    size: D = D(1)
    currency: str = "USD"

    @property
    def is_perpetual(self):
        return "/" in self.symbol and ":" in self.symbol

    @property
    def is_spot(self):
        return "/" in self.symbol and not self.is_perpetual

    @property
    def coin(self):
        return self.symbol.partition("/")[0]


@dataclass(eq=False)
class Ticket:
    id: str
    listed: Listed
    side: str
    qty: D
    at: datetime
    client_id: str = ""
    limit: D | None = None
    stop: D | None = None
    state: str = "open"  # or held, filled, cancelled, expired, replaced, triggered
    filled: D = D(0)
    cost: D = D(0)
    parent: "Ticket | None" = None
    successor: "Ticket | None" = None
    hidden: bool = False
    pair: "Ticket | None" = None  # the other half of a one-cancels-other order
    reduces: bool = False
    sent: dict = field(default_factory=dict)

    @property
    def is_open(self):
        return self.state in ("open", "held")

    @property
    def average(self):
        return self.cost / self.filled if self.filled else None

    @property
    def sign(self):
        return 1 if self.side == "buy" else -1


@dataclass
class Trade:
    id: str
    ticket: Ticket
    qty: D
    price: D
    at: datetime
    fee: D
    fee_in: str


@dataclass
class Booking:
    id: str
    kind: str  # deposit, funding, split or coin fee
    what: str
    amount: D
    at: datetime


class Market:
    """`fault` strikes the next order: "lose the reply", "504", "429", "lose the request", or a venue's own."""

    currency = "USD"

    def __init__(self, now):
        self.lock, self.ids = threading.RLock(), itertools.count(1234567890123456789)
        self.reset(now)

    def reset(self, now):
        self.now, self.listed = now, {each.symbol: each for each in self.listings()}
        self.tickets, self.trades, self.bookings, self.requests = [], [], [], []
        self.cash, self.held, self.costs = D(100_000), {}, {}
        self.fault, self.outage, self.lists_late, self.repeats_fills = None, None, False, False
        self.fee, self.fee_coin, self.on_order = D(0), None, None
        self.failing, self.refusing = (), 0  # the paths that answer 500, and how many more orders are refused

    def listings(self):
        raise NotImplementedError

    def new_id(self):
        return str(next(self.ids))

    def becomes_another(self, ticket):
        """Whether a stop, once triggered, goes on as a new order."""
        return False

    def fee_for(self, ticket, qty, price):
        if self.fee_coin:
            coin = self.listed[f"{self.fee_coin}/{self.currency}"]
            return qty * price * ticket.listed.size * self.fee / coin.price, self.fee_coin
        if "/" in ticket.listed.symbol and not ticket.listed.is_perpetual and ticket.side == "buy":
            return qty * self.fee, ticket.listed.coin
        return qty * price * ticket.listed.size * self.fee, self.currency

    def accept(self, symbol, side, qty, client_id="", limit=None, stop=None, **more):
        with self.lock:
            listed, (qty, limit, stop) = self.listed[symbol], (D(str(n)) if n else None for n in (qty, limit, stop))
            if side == "buy" and not listed.is_perpetual and qty * (limit or listed.price) > self.cash:
                raise No("funds")
            if side == "sell" and listed.is_spot and qty > self.held.get(symbol, 0):
                raise No("funds")
            if self.refusing:
                self.refusing -= 1
                raise No("funds")
            ticket = Ticket(self.new_id(), listed, side, qty, self.now(), client_id, limit, stop, **more)
            ticket.hidden = self.lists_late
            ticket.reduces = ticket.reduces or str(ticket.sent.get("reduceOnly")).lower() == "true"
            self.tickets.append(ticket)
            self.match(ticket)
            return ticket

    def accept_pair(self, symbol, qty, target, stop):
        """A one-cancels-other exit, as a person makes it at the broker."""
        first, second = self.accept(symbol, "sell", qty, limit=target), self.accept(symbol, "sell", qty, stop=stop)
        first.pair, second.pair = second, first
        return first, second

    def match(self, ticket):
        price = ticket.listed.price
        if ticket.state != "open" or (ticket.stop and ticket.sign * (price - ticket.stop) < 0):
            return
        if not (qty := self.fillable(ticket)):
            ticket.state = "expired"
        elif ticket.stop and self.becomes_another(ticket):
            refusing, self.refusing, ticket.state = self.refusing, 0, "triggered"
            ticket.successor = self.accept(ticket.listed.symbol, ticket.side, qty, limit=ticket.limit)
            ticket.successor.parent, self.refusing = ticket, refusing
        elif not ticket.limit or ticket.sign * (ticket.limit - price) >= 0:
            self.fill(ticket, qty, price)

    def fillable(self, ticket):
        """A reduce-only order, and a sale of coins, take no more than is held."""
        rest, held = ticket.qty - ticket.filled, self.held.get(ticket.listed.symbol, 0)
        is_bound = ticket.reduces or (ticket.listed.is_spot and ticket.side == "sell")
        return min(rest, max(-ticket.sign * held, 0)) if is_bound else rest

    def fill(self, ticket, qty, price=None):
        with self.lock:
            listed, qty, price = ticket.listed, D(qty), price or ticket.limit or ticket.listed.price
            fee, fee_in = self.fee_for(ticket, qty, price)
            self.trades.append(Trade(self.new_id(), ticket, qty, price, self.now(), fee, fee_in))
            ticket.filled, ticket.cost = ticket.filled + qty, ticket.cost + qty * price
            before, change = self.held.get(listed.symbol, 0), ticket.sign * qty
            if listed.is_perpetual and before * change < 0:
                closed = min(abs(before), qty) * -ticket.sign
                self.cash += closed * (price - self.costs[listed.symbol]) * listed.size
            if before * (before + change) < 0:
                self.costs[listed.symbol] = price
            elif before * change >= 0:
                self.costs[listed.symbol] = (before * self.costs.get(listed.symbol, 0) + change * price) / (
                    before + change
                )
            self.held[listed.symbol] = before + change
            self.pay(listed, 0 if listed.is_perpetual else change * price * listed.size)
            self.credit(fee_in, -fee)
            if ticket.filled == ticket.qty:
                ticket.state = "filled"
                for other in self.tickets:
                    if other.parent is ticket and other.state == "held":
                        other.state = "open"
                    elif other.is_open and (other is ticket.pair or (ticket.parent and other.parent is ticket.parent)):
                        other.state = "cancelled"

    def pay(self, listed, amount):
        self.cash -= amount

    def credit(self, coin, amount):
        if coin == self.currency:
            self.cash += amount
        else:
            self.held[f"{coin}/{self.currency}"] = self.held.get(f"{coin}/{self.currency}", 0) + amount

    def cancel(self, ticket):
        if not ticket or not ticket.is_open:
            raise No("missing")
        for other in self.tickets:
            if other.is_open and (other in (ticket, ticket.pair) or other.parent in (ticket, ticket.parent or ticket)):
                other.state = "cancelled"

    def move(self, symbol, price):
        with self.lock:
            self.listed[symbol].price = D(price)
            for ticket in list(self.tickets):
                self.match(ticket)

    def hold(self, symbol, qty, cost=None):
        """A position from long ago, or one that changed with no trace."""
        self.held[symbol], self.costs[symbol] = D(qty), D(cost or self.listed[symbol].price)

    def book(self, kind, what, amount):
        self.bookings.append(Booking(self.new_id(), kind, what, D(amount), self.now()))

    def deposit(self, amount, coin=None):
        self.book("deposit", coin or self.currency, amount)
        self.credit(coin or self.currency, D(amount))

    def fund(self, amount):
        """Funding on the perpetual in ETH, positive if it is received."""
        self.book("funding", self.currency, amount)
        self.cash += D(amount)

    def split(self, symbol, ratio):
        self.book("split", symbol, -self.held[symbol])
        self.book("split", symbol, self.held[symbol] * ratio)
        self.held[symbol] *= ratio
        self.costs[symbol] /= ratio
        self.listed[symbol].price /= ratio

    def reveal(self):
        self.lists_late = False
        for ticket in self.tickets:
            ticket.hidden = False

    def ticket(self, id=None, client_id=None):
        matches = (each for each in self.visible() if each.id == id or (client_id and each.client_id == client_id))
        return next(matches, None)

    def visible(self):
        return [ticket for ticket in self.tickets if not ticket.hidden]

    def trades_between(self, start=0, end=None):
        end = end or millis(self.now() + timedelta(days=1))
        trades = [each for each in self.trades if not each.ticket.hidden and int(start) <= millis(each.at) <= int(end)]
        return [*trades, *trades[-1:]] if self.repeats_fills else trades

    def positions(self, *, perpetual=None):
        held = ((self.listed[symbol], qty) for symbol, qty in self.held.items() if qty and symbol in self.listed)
        return [(listed, qty) for listed, qty in held if perpetual in (None, listed.is_perpetual)]


class CryptoMarket(Market):
    currency = "USDT"
    contract_size = 1

    def listings(self):
        return [
            Listed("ETH/USDT", D(100), step="0.001", minimum="10"),
            Listed("XRP/USDT", D(2), minimum="1", tick="0.0001"),
            Listed("ADA/USDT", D(3), minimum="10"),
            Listed("BNB/USDT", D(500), step="0.001"),
            Listed("ETH/USDT:USDT", D(100), step="0.01", minimum="20"),
            Listed("XRP/USDT:USDT", D(2), size=D(self.contract_size), tick="0.0001"),
        ]

    def coins(self):
        return {self.currency: self.cash} | {s.partition("/")[0]: qty for s, qty in self.held.items() if ":" not in s}

    def named(self, id, *, perpetual):
        return next(each for each in self.listed.values() if self.id_of(each) == id and each.is_perpetual == perpetual)

    def id_of(self, listed):
        return f"{listed.coin}USDT"

    def kind(self, *, perpetual):
        return [each for each in self.listed.values() if each.is_perpetual == perpetual]


def millis(moment):
    return int(moment.timestamp() * 1000)


def text(number, otherwise="0"):
    return format(number, "f") if number else otherwise
