"""OKX's V5 API."""

import base64
import hmac
from decimal import Decimal as D

from tests.venues.market import KEYS, CryptoMarket, No, millis, text
from tests.venues.web import Web, route

_STATES = {"open": "live", "filled": "filled", "cancelled": "canceled", "triggered": "effective"}
_STATES |= {"expired": "canceled"}


def ok(*rows):
    return {"code": "0", "msg": "", "data": list(rows)}


def failed(code, message):
    return 200, {"code": "1", "msg": "All operations failed", "data": [{"ordId": "", "sCode": code, "sMsg": message}]}


class Okx(Web, CryptoMarket):
    flags = "--broker ccxt --exchange okx"
    symbol = "ETH/USDT"
    contract_size = 10
    refusals = {
        "keys": (401, {"code": "50111", "msg": "Invalid OK-ACCESS-KEY"}),
        "funds": failed("51008", "Order failed. Insufficient USDT balance in account."),
        "missing": (200, {"code": "51603", "msg": "Order does not exist", "data": []}),
        "wrong": failed("51000", "Parameter error"),
    }
    timeouts = (failed("51149", "Order timed out."), (400, {"code": "50004", "msg": "API endpoint request timeout"}))

    def listings(self):
        self.margin_mode = "cross"
        return super().listings()

    def id_of(self, listed):
        return f"{listed.coin}-USDT{'-SWAP' * listed.is_perpetual}"

    def becomes_another(self, ticket):
        return True

    def check_keys(self, request):
        if "/public/" not in request.path and "/market/" not in request.path:
            headers, joint = request.headers, "?" * bool(request.query)
            signed = headers["OK-ACCESS-TIMESTAMP"] + request.method + request.path + joint + request.raw
            signature = base64.b64encode(hmac.digest(KEYS["secret"].encode(), signed.encode(), "sha256")).decode()
            given = tuple(headers[f"OK-ACCESS-{name}"] for name in ("KEY", "PASSPHRASE", "SIGN"))
            if given != (KEYS["key"], KEYS["password"], signature):
                raise No("keys")

    @route("GET /api/v5/public/instruments")
    def instruments(self, request):
        return ok(*map(self.instrument, self.kind(perpetual=request["instType"] == "SWAP")))

    @route("GET /api/v5/market/tickers?")
    def tickers(self, request):
        listed = [self.asked(request)] if request.get("instId") else self.kind(perpetual=False)
        now, prices = str(millis(self.now())), ("last", "bidPx", "askPx")
        return ok(*({**self.naming(one), "ts": now, **dict.fromkeys(prices, text(one.price))} for one in listed))

    @route("GET /api/v5/account/balance")
    def balance(self, _):
        gains = {
            "USDT": sum(
                q * (one.price - self.costs[one.symbol]) * one.size for one, q in self.positions(perpetual=True)
            )
        }
        details = [
            {"ccy": coin, "cashBal": text(qty), "availBal": text(qty)}
            | {"eq": text(qty + gains.get(coin, 0)), "upl": text(gains.get(coin), "")}
            for coin, qty in self.coins().items()
        ]
        return ok({"details": details})

    @route("GET /api/v5/account/positions")
    def held_now(self, _):
        rows = (
            {**self.naming(listed), "pos": text(qty), "posSide": "net", "lever": "50", "markPx": text(listed.price)}
            | {"avgPx": text(self.costs[listed.symbol]), "liqPx": text(self.costs[listed.symbol] * D("0.98"))}
            | {"mgnMode": self.margin_mode}
            for listed, qty in self.positions(perpetual=True)
        )
        return ok(*rows)

    @route("POST /api/v5/trade/order(-algo|)", places=True)
    def place(self, request, algo):
        listed, qty, price = self.asked(request), D(request["sz"]), request.get("slOrdPx" if algo else "px", "-1")
        if not listed.is_perpetual:
            if request.get("reduceOnly") or request["tdMode"] != "cash":
                raise No("wrong")
            if (request["side"], price) == ("buy", "-1") and request.get("tgtCcy") != "base_ccy":
                qty /= listed.price
        client_id, limit = request["algoClOrdId" if algo else "clOrdId"], None if price == "-1" else price
        ticket = self.accept(
            listed.symbol, request["side"], qty, client_id, limit, request.get("slTriggerPx"), sent=request.body
        )
        return ok({"algoId" if algo else "ordId": ticket.id, "sCode": "0", "sMsg": ""})

    @route("GET /api/v5/trade/order(-algo|)")
    def details(self, request, algo):
        return ok(self.order(self.sought(request, algo)))

    @route("POST /api/v5/trade/cancel-(?:order|(algos))")
    def cancel_order(self, request, algo):
        self.cancel(ticket := self.sought(request.body[0] if algo else request, algo))
        return ok({"algoId" if algo else "ordId": ticket.id, "sCode": "0", "sMsg": ""})

    @route("GET /api/v5/trade/orders(-algo|)-pending")
    def pending(self, request, algo):
        tickets = [each for each in self.visible() if each.is_open and bool(each.stop) == bool(algo)]
        rows = map(self.order, tickets if "conditional" in request.get("ordType", "conditional") else [])
        return page(request, rows, "algoId" if algo else "ordId")

    @route("GET /api/v5/trade/fills-history")
    def fills(self, request):
        rows = map(self.trade, self.trades_between(request["begin"]))
        return page(request, (row for row in rows if row["instType"] == request["instType"]), "billId")

    @route("GET /api/v5/account/bills-archive")
    def bills(self, request):
        kind = {"1": "deposit", "8": "funding"}[request["type"]]
        rows = (
            {"billId": each.id, "ccy": each.what, "balChg": text(each.amount), "posBalChg": "0"}
            | {"instId": "ETH-USDT-SWAP" * (kind == "funding"), "ts": str(millis(each.at))}
            for each in self.bookings
            if each.kind == kind
        )
        return page(request, rows, "billId")

    def asked(self, request):
        return self.named(request["instId"], perpetual=request["instId"].endswith("SWAP"))

    def sought(self, request, algo):
        ticket = self.ticket(
            request.get("algoId" if algo else "ordId"), request.get("algoClOrdId" if algo else "clOrdId")
        )
        if not ticket or bool(ticket.stop) != bool(algo):
            raise No("missing")
        return ticket

    def naming(self, listed):
        return {"instId": self.id_of(listed), "instType": "SWAP" if listed.is_perpetual else "SPOT"}

    def instrument(self, listed):
        row = {
            **self.naming(listed),
            "state": "live",
            "lotSz": listed.step,
            "minSz": listed.step,
            "tickSz": listed.tick,
        }
        if listed.is_perpetual:
            return {
                **row,
                "uly": f"{listed.coin}-USDT",
                "settleCcy": "USDT",
                "ctVal": text(listed.size),
                "ctType": "linear",
            }
        return {**row, "baseCcy": listed.coin, "quoteCcy": "USDT"}

    def order(self, ticket):
        row = {
            **self.naming(ticket.listed),
            "side": ticket.side,
            "sz": text(ticket.qty),
            "cTime": str(millis(ticket.at)),
        }
        row["state"] = "partially_filled" if ticket.is_open and ticket.filled else _STATES[ticket.state]
        row["reduceOnly"] = str(ticket.sent.get("reduceOnly", False)).lower()
        if ticket.stop:
            row |= {"algoId": ticket.id, "algoClOrdId": ticket.client_id, "ordType": "conditional"}
            row |= {"slTriggerPx": text(ticket.stop), "slOrdPx": text(ticket.limit, "-1"), "tpTriggerPx": ""}
            return {**row, "ordId": "", "ordIdList": [ticket.successor.id] if ticket.successor else []}
        row |= {"ordId": ticket.id, "clOrdId": ticket.client_id, "algoId": ticket.parent.id if ticket.parent else ""}
        row |= {"ordType": ticket.sent.get("ordType", "limit" if ticket.limit else "market"), "tgtCcy": "base_ccy"}
        return {
            **row,
            "px": text(ticket.limit, ""),
            "accFillSz": text(ticket.filled),
            "avgPx": text(ticket.average, ""),
        }

    def trade(self, trade):
        row = {**self.naming(trade.ticket.listed), "tradeId": trade.id, "billId": trade.id, "ordId": trade.ticket.id}
        row |= {"side": trade.ticket.side, "fillSz": text(trade.qty), "fillPx": text(trade.price)}
        return {**row, "fee": text(-trade.fee), "feeCcy": trade.fee_in, "ts": str(millis(trade.at))}


def page(request, rows, key):
    older = (row for row in rows if int(row[key]) < int(request.get("after", 10**20)))
    return ok(*sorted(older, key=lambda row: -int(row[key]))[: int(request["limit"])])
