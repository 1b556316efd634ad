"""TWS's socket protocol, at server version 176."""

import socketserver
import threading
from datetime import timedelta
from decimal import Decimal as D

from tests.venues.market import Listed, Market, No, text

# symbol, type, expiry, strike, right, multiplier, exchange, currency, local symbol
CONTRACTS = {
    "AAPL": ("AAPL", "STK", "", 0, "", "", "NASDAQ", "USD", "AAPL"),
    "SPY": ("SPY", "STK", "", 0, "", "", "ARCA", "USD", "SPY"),
    "BRK.B": ("BRK B", "STK", "", 0, "", "", "NYSE", "USD", "BRK B"),
    "VOD.L": ("VOD", "STK", "", 0, "", "", "LSE", "GBP", "VOD"),
    "0700.HK": ("700", "STK", "", 0, "", "", "SEHK", "HKD", "700"),
    "ESH7@CME": ("ES", "FUT", "20270319", 0, "", 50, "CME", "USD", "ESH7"),
    "AAPL270115C00150000": ("AAPL", "OPT", "20270115", 150, "C", 100, "SMART", "USD", "AAPL  270115C00150000"),
    "AAPL270115P00100000": ("AAPL", "OPT", "20270115", 100, "P", 100, "SMART", "USD", "AAPL  270115P00100000"),
    "FESXH7@EUREX:EUR": ("ESTX50", "FUT", "20270319", 0, "", 10, "EUREX", "EUR", "FESXH7"),
}
IDS = {symbol: number for number, symbol in enumerate(CONTRACTS, 265598)}
PRICES = {"VOD.L": 250, "0700.HK": 390, "ESH7@CME": 300, "AAPL270115C00150000": "1.5"}
PRICES |= {"AAPL270115P00100000": "0.5", "FESXH7@EUREX:EUR": 5000}


def blank(count):
    return [""] * count


class Tws(Market):
    """`outage` is "stall", or "cut off" for TWS's own link to IBKR."""

    flags = "--broker ibkr"
    symbol = "AAPL"
    timeouts = ()

    def listings(self):
        self.account, self.rates, self.foreign_cash = "DU1234567", {"USD": 1, "GBP": D("1.25")}, {}
        self.reverses_rows = self.has_restarted = self.is_read_only = False
        return [
            Listed(symbol, D(PRICES.get(symbol, 100)), size=D(contract[5] or 1), currency=contract[7])
            for symbol, contract in CONTRACTS.items()
        ]

    def start(self, path=None):
        handler = type("Handler", (_Handler,), {"venue": self})
        kind = socketserver.ThreadingUnixStreamServer if path else socketserver.ThreadingTCPServer
        self.server = type("Server", (kind,), {"daemon_threads": True})(
            str(path) if path else ("127.0.0.1", 0), handler
        )
        self.url = f"unix://{path}" if path else f"tcp://127.0.0.1:{self.server.server_address[1]}"
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def stop(self):
        self.server.shutdown()
        self.server.server_close()

    def orders_received(self):
        return [fields for fields in self.requests if fields[0] == "3"]

    def fee_for(self, ticket, qty, price):
        return qty * price * self.fee, "USD"

    def pay(self, listed, amount):
        self.cash -= amount / magnifier(listed) * self.rates.get(listed.currency, 0)

    def answer(self, client_id, fields):
        """The messages that answer one, with None to hang up."""
        self.requests.append(fields)
        handlers = {1: self.snapshot, 3: self.place, 4: self.cancel_order, 6: self.statement, 7: self.executions}
        handlers |= {
            9: self.details,
            16: self.open_orders,
            20: self.history,
            81: self.samples,
            91: self.rule,
            99: self.completed,
        }
        if self.outage == "cut off":
            yield error(-1, 1100, "Connectivity between IB and Trader Workstation has been lost.")
        elif fields[0] == "71":
            yield from (
                [15, 1, self.account],
                [9, 1, 1 + len(self.requests)],
                error(-1, 2104, "Market data farm is OK"),
            )
        elif self.is_read_only and fields[0] in ("16", "99"):
            yield error(-1, 321, "Error validating request. The API interface is currently in Read-Only mode.")
        elif fields[0] != "59":
            with self.lock:
                yield from list(handlers[int(fields[0])](client_id, fields))

    def place(self, client_id, fields):
        id, (action, qty, _, limit, stop, tif, _, account, _, _, reference) = fields[1], fields[16:27]
        fault, self.fault, symbol = self.fault, None, next(name for name, id in IDS.items() if str(id) == fields[2])
        if fault == "lose the request":
            yield None
            return
        if not tif or account != self.account:
            yield error(id, 321, "Error validating request")
            return
        if ticket := self.own(client_id, id):
            ticket.qty, ticket.limit, ticket.stop = (D(each) if each else None for each in (qty, limit, stop))
        else:
            try:
                sent = {"id": id, "client": client_id, "tif": tif}
                ticket = self.accept(symbol, action.lower(), qty, reference, limit, stop, sent=sent)
            except No:
                yield error(id, 201, "Order rejected - reason: insufficient funds")
                return
        if self.on_order:
            self.on_order()
        if fault == "lose the reply":
            yield None
        if fault == "inactive":
            ticket.state = "inactive"
            yield from (*self.listed_order(ticket), error(id, 201, "Order rejected - reason: no trading permission"))
            return
        if fault == "false cancel":
            yield error(id, 10349, "Order TIF was set to DAY based on order preset.")
            yield [3, id, "Cancelled", 0, qty, 0, ticket.id, 0, 0, client_id, "", 0]
        yield from self.listed_order(ticket)

    def cancel_order(self, client_id, fields):
        try:
            self.cancel(ticket := self.own(client_id, fields[2]))
            yield from (error(fields[2], 202, "Order Canceled - reason:"), self.listed_order(ticket)[1])
        except No:
            yield error(fields[2], 10148, "OrderId that needs to be cancelled cannot be cancelled")

    def own(self, client_id, id):
        return next(
            (each for each in self.tickets if (each.sent.get("client"), each.sent.get("id")) == (client_id, id)), None
        )

    def open_orders(self, *_):
        yield from (message for ticket in self.visible() if ticket.is_open for message in self.listed_order(ticket))
        yield [53, 1]

    def listed_order(self, ticket):
        id, client, status = ticket.sent.get("id", 0), ticket.sent.get("client", 0), self.status(ticket)
        order = [5, id, *naming(ticket.listed, "SMART"), *self.terms(ticket, ticket.qty), client, ticket.id]
        order += [*blank(9 + 29 + 7), 0, 0, 0, *blank(8), 0, "", "", "", status, *blank(16), 0, *blank(24)]
        progress = [text(ticket.filled), text(ticket.qty - ticket.filled), text(ticket.average)]
        return [order, [3, id, status, *progress, ticket.id, 0, 0, client, "", 0]]

    def completed(self, *_):
        """As at TWS, a filled order's quantity is 0."""
        for ticket in self.visible():
            if not ticket.is_open and not self.has_restarted:
                order = [
                    101,
                    *naming(ticket.listed, "SMART"),
                    *self.terms(ticket, ticket.qty - ticket.filled),
                    ticket.id,
                ]
                order += [*blank(8 + 23 + 5), 0, 0, 0, *blank(7), 0, "", "", self.status(ticket), "", "", 0]
                yield [*order, *blank(6), text(ticket.filled), *blank(7), self.status(ticket), *blank(5)]
        yield [102]

    def terms(self, ticket, qty):
        kind = " ".join(name for name, price in (("STP", ticket.stop), ("LMT", ticket.limit)) if price) or "MKT"
        prices, tif = (text(ticket.limit, "0.0"), text(ticket.stop, "0.0")), ticket.sent.get("tif", "GTC")
        return [ticket.side.upper(), text(qty), kind, *prices, tif, "", self.account, "", 0, ticket.client_id]

    def status(self, ticket):
        over = "Cancelled" if ticket.state == "expired" else ticket.state.capitalize()
        return ("PreSubmitted" if ticket.stop else "Submitted") if ticket.is_open else over

    def executions(self, _, fields):
        trades = self.trades_between()
        for trade in trades:
            ticket = trade.ticket
            so_far = [each for each in self.trades if each.ticket is ticket and each.id <= trade.id]
            total, side = sum(each.qty for each in so_far), "BOT" if ticket.side == "buy" else "SLD"
            head = [
                11,
                fields[2],
                0,
                *naming(ticket.listed, "SMART"),
                f"{trade.id}.01",
                f"{trade.at:%Y%m%d %H:%M:%S} UTC",
            ]
            head += [self.account, "ISLAND", side, text(trade.qty), text(trade.price), ticket.id, 0, 0, text(total)]
            yield [*head, text(sum(each.qty * each.price for each in so_far) / total), ticket.client_id, *blank(4)]
        yield [55, 1, fields[2]]
        yield from ([59, 1, f"{trade.id}.01", text(trade.fee), "USD", "", "", ""] for trade in trades)

    def statement(self, _, fields):
        if fields[2] == "0":
            return
        cash = {"USD": self.cash, **self.foreign_cash}
        cash["BASE"] = equity = sum(amount * self.rates.get(code, 0) for code, amount in cash.items())
        for listed, qty in self.positions():
            price, cost = (each / magnifier(listed) for each in (listed.price, self.costs[listed.symbol]))
            equity += qty * price * listed.size * self.rates.get(listed.currency, 0)
            yield [7, 8, *naming(listed), qty, price, qty * price * listed.size, cost * listed.size, 0, 0, self.account]
        rows = [("NetLiquidation", equity, "USD"), ("BuyingPower", self.cash, "USD"), ("AccountReady", "true", "")]
        rows += [("CashBalance", amount, code) for code, amount in cash.items()]
        rows += [("ExchangeRate", rate, code) for code, rate in {**self.rates, "BASE": 1}.items()]
        yield from ([6, 2, *row, self.account] for row in (rows[::-1] if self.reverses_rows else rows))
        yield [54, 1, self.account]

    def details(self, _, fields):
        id, (number, symbol, kind, *_, exchange, _, currency, local) = fields[2], fields[3:14]
        for name, (
            its_symbol,
            its_kind,
            expiry,
            strike,
            right,
            multiplier,
            home,
            its_currency,
            its_local,
        ) in CONTRACTS.items():
            is_named = kind == its_kind and (symbol == its_symbol or local == its_local)
            if number == str(IDS[name]) or (
                is_named and exchange in ("SMART", home) and currency in ("", its_currency)
            ):
                days = (self.now() + timedelta(days=offset) for offset in range(-1, 3))
                hours = ";".join(f"{day:%Y%m%d}:0000-{day + timedelta(days=1):%Y%m%d}:0000" for day in days)
                routes = home if its_kind == "FUT" else f"SMART,{home}"
                row = [
                    10,
                    id,
                    its_symbol,
                    its_kind,
                    expiry,
                    strike,
                    right,
                    home,
                    its_currency,
                    its_local,
                    "",
                    its_symbol,
                ]
                row += [IDS[name], 0.01, multiplier, "LMT,MKT", routes, magnifier(self.listed[name]), 0, f"{name} INC"]
                row += [
                    home if its_kind == "STK" else "",
                    *blank(4),
                    "UTC",
                    hours,
                    hours,
                    "",
                    "",
                    0,
                    1,
                    "",
                    "",
                    "26,26",
                ]
                yield from ([*row, "", "COMMON", 0.0001, 0.0001, 100], [52, 1, id])
                return
        yield error(id, 200, "No security definition has been found for the request")

    def rule(self, _, fields):
        yield [93, fields[1], 2, 0, 0.0001, 1, 0.01]

    def samples(self, _, fields):
        found = [
            (IDS[name], *contract) for name, contract in CONTRACTS.items() if contract[0].startswith(fields[2].upper())
        ]
        rows = (
            [id, symbol, kind, home, currency, 0, f"{symbol} INC", ""]
            for id, symbol, kind, *_, home, currency, _ in found
        )
        yield [79, fields[1], len(found), *(field for row in rows for field in row)]

    def history(self, _, fields):
        """A test sets `bars` to pairs of a stamp and a price."""
        cells = (cell for stamp, price in self.bars for cell in (stamp, *[price] * 4, 7, price, 1))
        none = error(fields[1], 162, "Historical Market Data Service error message:HMDS query returned no data")
        yield [17, fields[1], "", "", len(self.bars), *cells] if self.bars else none

    def snapshot(self, _, fields):
        id, listed = fields[2], next(self.listed[name] for name, id in IDS.items() if str(id) == fields[3])
        if not fields[10]:
            yield error(id, 321, "Error validating request. Please enter exchange")
            return
        yield error(id, 10167, "Requested market data is not subscribed. Displaying delayed market data.")
        yield from ([1, 6, id, tick, listed.price, 100, 0] for tick in (66, 67, 68))
        yield from ([46, 6, id, 88, int(self.now().timestamp()) - 900], [57, 1, id])


def magnifier(listed):
    return 100 if listed.currency == "GBP" else 1


def naming(listed, exchange=None):
    *first, home, currency, local = CONTRACTS[listed.symbol]
    return [IDS[listed.symbol], *first, exchange or home, currency, local, first[0]]


def error(id, code, message):
    return [4, 2, id, code, message, ""]


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        try:
            self.converse()
        except ConnectionError:
            return

    def converse(self):
        assert self.rfile.read(4) == b"API\0"
        self.receive()
        if self.venue.outage != "stall":
            self.send([[176, "20270105 15:00:00 UTC"]])
        client_id = None
        while fields := self.receive():
            client_id = client_id or fields[2]
            if self.venue.outage != "stall":
                messages = list(self.venue.answer(client_id, fields))
                if None in messages:
                    return
                self.send(messages)

    def receive(self):
        size = int.from_bytes(self.rfile.read(4))
        return self.rfile.read(size).decode().split("\0")[:-1] if size else None

    def send(self, messages):
        bodies = ("".join(f"{field}\0" for field in message).encode() for message in messages)
        self.wfile.write(b"".join(len(body).to_bytes(4) + body for body in bodies))
