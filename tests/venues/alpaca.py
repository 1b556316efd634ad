"""Alpaca's trading and market data APIs."""

import uuid
from datetime import datetime, timedelta
from decimal import Decimal as D

from tests.venues.market import KEYS, Listed, Market, No, text
from tests.venues.web import Web, route

_STATUSES = {"cancelled": "canceled", "open": "new"}


class Alpaca(Web, Market):
    flags = "--broker alpaca"
    symbol = "AAPL"
    refusals = {
        "keys": (403, {"message": "forbidden."}),
        "funds": (403, {"code": 40310000, "message": "insufficient buying power"}),
        "recent": (403, {"message": "subscription does not permit querying recent SIP data"}),
        "missing": (404, {"code": 40410000, "message": "not found"}),
        "leaving": (422, {"code": 42210000, "message": "order pending cancel"}),
        "advanced": (422, {"code": 42210000, "message": "qty cannot be changed for advanced orders"}),
        "over": (422, {"code": 42210000, "message": "order is not cancelable"}),
    }

    def listings(self):
        self.is_open, self.leaving = True, {}
        stocks = [Listed("AAPL", D(100), step="0.000000001"), Listed("BRK.B", D(400)), Listed("PENNY", D("0.5"))]
        return [*stocks, Listed("BTC/USD", D(50_000), step="0.000000001", tick="1", minimum="0.0001")]

    def new_id(self):
        return str(uuid.UUID(int=next(self.ids)))

    def check_keys(self, request):
        given = request.headers.get("APCA-API-KEY-ID"), request.headers.get("APCA-API-SECRET-KEY")
        if given != (KEYS["key"], KEYS["secret"]):
            raise No("keys")

    @route("GET /v2/account")
    def account(self, _):
        equity = self.cash + sum(qty * listed.price for listed, qty in self.positions())
        amounts = {"cash": text(self.cash), "equity": text(equity), "buying_power": text(self.cash)}
        return {"id": str(uuid.UUID(int=1)), "status": "ACTIVE", "currency": "USD", **amounts}

    @route("GET /v2/positions")
    def held_now(self, _):
        return [self.position(listed, qty) for listed, qty in self.positions()]

    @route("GET /v2/clock")
    def clock(self, _):
        first, second = (stamp(self.now() + timedelta(hours=hours)) for hours in (6, 23))
        edges = (
            {"next_close": first, "next_open": second} if self.is_open else {"next_open": first, "next_close": second}
        )
        return {"timestamp": stamp(self.now()), "is_open": self.is_open, **edges}

    @route("GET /v2/assets")
    def assets(self, request):
        return [asset(each) for each in self.listed.values() if kind(each) == request["asset_class"]]

    @route("GET /v2/assets/(.+)")
    def one_asset(self, _, symbol):
        return asset(
            found(next((each for each in self.listed.values() if each.symbol.replace("/", "") == symbol), None))
        )

    @route("GET /v2/stocks/(.+)/snapshot")
    def stock_snapshot(self, _, symbol):
        price, at = float(self.listed[symbol].price), stamp(self.now() - timedelta(days=0 if self.is_open else 2))
        book = {"ap": price, "as": 1, "ax": "V", "bp": price, "bs": 1, "bx": "V", "c": ["R"], "t": at, "z": "C"}
        trade = {"c": ["@"], "i": 1, "p": price, "s": 100, "t": at, "x": "V", "z": "C"}
        return {"symbol": symbol, "latestTrade": trade, "latestQuote": book}

    @route("GET /v2/stocks/(.+)/bars")
    def stock_bars(self, request, symbol):
        """Two to a page, from the free plan. A test sets `bars` to pairs of a time and a price."""
        latest = self.now() - timedelta(minutes=15)
        first, last = (datetime.fromisoformat(request.get(name, latest.isoformat())) for name in ("start", "end"))
        if last > latest:
            raise No("recent")
        rows = [
            {"t": stamp(at), **dict.fromkeys("ohlc", price), "v": 7} for at, price in self.bars if first <= at <= last
        ]
        start = int(request.get("page_token", 0))
        following = str(start + 2) if rows[start + 2 :] else None
        return {"bars": rows[start : start + 2] or None, "symbol": symbol, "next_page_token": following}

    @route("GET /v1beta3/crypto/us/snapshots")
    def crypto_snapshot(self, request):
        price, now = float(self.listed[request["symbols"]].price), self.now()
        trade = {"i": 1, "p": price * 0.9, "s": 0.1, "t": stamp(now - timedelta(hours=1)), "tks": "B"}
        book = {"ap": price + 1, "as": 1, "bp": price - 1, "bs": 1, "t": stamp(now)}
        return {"snapshots": {request["symbols"]: {"latestTrade": trade, "latestQuote": book}}}

    @route("POST /v2/orders", places=True)
    def place(self, request):
        symbol, other = request["symbol"], "sell" if request["side"] == "buy" else "buy"
        qty = request.get("qty") or D(request["notional"]) / self.listed[symbol].price
        prices = request.get("limit_price"), request.get("stop_price")
        entry = self.accept(symbol, request["side"], qty, request["client_order_id"], *prices, sent=request.body)
        inherited = {name: request.get(name) for name in ("time_in_force", "order_class")}
        for leg in filter(None, map(request.get, ("take_profit", "stop_loss"))):
            state, prices = "held" if entry.is_open else "open", (leg.get("limit_price"), leg.get("stop_price"))
            self.accept(symbol, other, qty, self.new_id(), *prices, parent=entry, state=state, sent=inherited)
        return self.order(entry, nested=True)

    @route("GET /v2/orders")
    def orders(self, request):
        """As at Alpaca, a held stop is never among the open orders, but only under its entry."""
        tickets = self.visible()[::-1]
        if before := request.get("before_order_id"):
            tickets = tickets[tickets.index(self.ticket(before)) + 1 :]
        tickets = [each for each in tickets if not (each.pair and each.stop)]  # which is a leg of its target
        if request["status"] == "open":
            tickets = [each for each in tickets if self.status(each) in ("new", "partially_filled")]
        else:
            tickets = [each for each in tickets if not each.parent and each.listed.symbol in request["symbols"]]
        return [self.order(each, nested=True) for each in tickets[: int(request["limit"])]]

    @route("GET /v2/orders:by_client_order_id")
    def by_client_id(self, request):
        return self.order(found(self.ticket(client_id=request["client_order_id"])))

    @route("GET /v2/orders/(.+)")
    def by_id(self, request, id):
        return self.order(found(self.ticket(id)), nested=request.get("nested") == "true")

    @route("PATCH /v2/orders/(.+)", places=True)
    def replace(self, request, id):
        old = found(self.ticket(id))
        if request.get("qty") and (old.sent.get("order_class") or old.pair):
            raise No("advanced")
        terms = (
            request.get("qty", old.qty),
            request["client_order_id"],
            request.get("limit_price"),
            request.get("stop_price"),
        )
        old.successor = self.accept(
            old.listed.symbol, old.side, *terms, parent=old.parent, sent={**old.sent, "replaces": id}
        )
        old.state, old.successor.pair = "replaced", old.pair
        if old.pair:
            old.pair.pair = old.successor
        return self.order(old.successor)

    @route("DELETE /v2/orders/(.+)")
    def delete(self, _, id):
        """The other legs go too, but show as pending_cancel for two more looks."""
        if self.leaving.get(id):
            raise No("leaving")
        if not (ticket := found(self.ticket(id))).is_open:
            raise No("over")
        others = [each for each in self.tickets if each.is_open and each is not ticket]
        self.cancel(ticket)
        self.leaving |= {each.id: 2 for each in others if not each.is_open and ticket.parent}

    @route("GET /v2/account/activities")
    def activities(self, request):
        after = datetime.fromisoformat(request["after"])
        if request["category"] == "trade_activity":
            rows = [fill(trade) for trade in self.trades_between() if trade.at > after]
        else:
            rows = [booking(each) for each in self.bookings if each.at > after]
        rows = [row for row in rows if row["id"] > request.get("page_token", "")]
        return rows[: int(request["page_size"])]

    def status(self, ticket):
        if self.leaving.get(ticket.id):
            self.leaving[ticket.id] -= 1
            return "pending_cancel"
        if ticket.is_open and (ticket.parent or ticket.pair) and ticket.stop:
            return "held"
        return "partially_filled" if ticket.is_open and ticket.filled else _STATUSES.get(ticket.state, ticket.state)

    def order(self, ticket, nested=False):
        below = (each for each in self.tickets if each.parent is ticket or (each.pair is ticket and each.stop))
        sent, legs = ticket.sent, [self.order(each) for each in below if nested]
        by_prices = "_".join(name for name in ("stop", "limit") if getattr(ticket, name)) or "market"
        return {
            "id": ticket.id,
            "client_order_id": ticket.client_id or ticket.id,
            "created_at": stamp(ticket.at),
            "symbol": ticket.listed.symbol,
            "asset_class": kind(ticket.listed),
            "side": ticket.side,
            "type": sent.get("type") if sent.get("trail_percent") else by_prices,
            "order_class": "oco" if ticket.pair else sent.get("order_class") or "simple",
            "time_in_force": sent.get("time_in_force", "day"),
            "qty": None if "notional" in sent else text(ticket.qty),
            "notional": sent.get("notional"),
            "limit_price": text(ticket.limit, None),
            "stop_price": text(ticket.stop, None),
            "trail_percent": sent.get("trail_percent"),
            "extended_hours": sent.get("extended_hours", False),
            "status": self.status(ticket),
            "filled_qty": text(ticket.filled),
            "filled_avg_price": text(ticket.average, None),
            "replaces": sent.get("replaces"),
            "replaced_by": ticket.successor and ticket.successor.id,
            **({"legs": legs} if legs else {}),
        }

    def position(self, listed, qty):
        cost = self.costs[listed.symbol]
        unused = "change_today lastday_price unrealized_intraday_pl unrealized_intraday_plpc unrealized_plpc"
        return {
            **dict.fromkeys(unused.split(), "0"),
            "asset_id": str(uuid.UUID(int=2)),
            "asset_class": kind(listed),
            "asset_marginable": True,
            "exchange": "NASDAQ",
            "symbol": listed.symbol.replace("/", ""),
            "side": "long" if qty > 0 else "short",
            "qty": text(qty),
            "avg_entry_price": text(cost),
            "cost_basis": text(cost * qty),
            "current_price": text(listed.price),
            "market_value": text(listed.price * qty),
            "unrealized_pl": text((listed.price - cost) * qty),
        }


def found(thing):
    if not thing:
        raise No("missing")
    return thing


def stamp(moment):
    return f"{moment:%Y-%m-%dT%H:%M:%S.%f}123Z"


def kind(listed):
    return "crypto" if "/" in listed.symbol else "us_equity"


def asset(listed):
    steps = {"min_order_size": listed.minimum, "min_trade_increment": listed.step, "price_increment": listed.tick}
    return {
        **dict.fromkeys(("easy_to_borrow", "marginable", "shortable", "tradable"), True),
        **(steps if kind(listed) == "crypto" else {}),
        "id": str(uuid.UUID(int=2)),
        "class": kind(listed),
        "exchange": "NASDAQ",
        "symbol": listed.symbol,
        "name": f"{listed.symbol} Common",
        "status": "active",
        "fractionable": D(listed.step) < 1,
    }


def fill(trade):
    return {
        "activity_type": "FILL",
        "id": f"{trade.at:%Y%m%d%H%M%S}000::{trade.id}",
        "order_id": trade.ticket.id,
        "symbol": trade.ticket.listed.symbol,
        "side": trade.ticket.side,
        "qty": text(trade.qty),
        "price": text(trade.price),
        "transaction_time": stamp(trade.at),
        "type": "fill",
    }


def booking(booked):
    day = f"{booked.at:%Y-%m-%d}"
    row = {"id": f"{booked.at:%Y%m%d}000000000::{booked.id}", "date": day, "created_at": stamp(booked.at)}
    if kind := {"deposit": "CSD", "merger": "MA"}.get(booked.kind):
        return {**row, "activity_type": kind, "net_amount": text(booked.amount), "status": "executed"}
    shares = {"symbol": booked.what.replace("/", ""), "qty": text(booked.amount), "net_amount": "0"}
    return {**row, **shares, "activity_type": "SPLIT" if booked.kind == "split" else "CFEE", "status": "executed"}
