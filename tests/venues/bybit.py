"""Bybit's V5 API, for a unified trading account."""

import hmac
from decimal import Decimal as D

from tests.venues.market import KEYS, CryptoMarket, No, millis, text
from tests.venues.web import Web, route

_WEEK = 7 * 86_400_000


def error(code, message):
    return 200, {"retCode": code, "retMsg": message, "result": {}, "retExtInfo": {}}


class Bybit(Web, CryptoMarket):
    flags = "--broker ccxt --exchange bybit"
    symbol = "ETH/USDT"
    refusals = {
        "keys": error(10003, "API key is invalid."),
        "funds": error(170131, "Insufficient balance."),
        "missing": error(170213, "Order does not exist."),
        "wrong": error(10001, "params error"),
    }
    timeouts = (error(10000, "Server Timeout"), error(10016, "Server error."), error(170146, "Order creation timeout"))

    def check_keys(self, request):
        if "/market/" not in request.path:
            headers = request.headers
            signed = headers["X-BAPI-TIMESTAMP"] + KEYS["key"] + headers["X-BAPI-RECV-WINDOW"] + request.raw
            if headers["X-BAPI-SIGN"] != hmac.new(KEYS["secret"].encode(), signed.encode(), "sha256").hexdigest():
                raise No("keys")
        if int(request.get("endTime", 0)) - int(request.get("startTime", 0)) > _WEEK:
            raise No("wrong")

    def ok(self, **result):
        return {"retCode": 0, "retMsg": "OK", "result": result, "retExtInfo": {}, "time": millis(self.now())}

    def page(self, request, rows):
        start = int(request.get("cursor", "0").partition(":")[0])
        end = start + int(request.get("limit", 20))
        following = f"{end}%3A2" if rows[start:end] and "/market/" not in request.path else ""
        return self.ok(category=request.get("category"), list=rows[start:end], nextPageCursor=following)

    @route("GET /v5/market/instruments-info")
    def instruments(self, request):
        listed = [] if request.get("status") == "PreLaunch" else self.kind(perpetual=is_linear(request))
        return self.page(request, [self.instrument(each) for each in listed])

    @route("GET /v5/market/tickers")
    def tickers(self, request):
        listed = [self.asked(request)] if request.get("symbol") else self.kind(perpetual=is_linear(request))
        prices = ("lastPrice", "bid1Price", "ask1Price")
        return self.page(
            request, [{"symbol": self.id_of(one), **dict.fromkeys(prices, text(one.price))} for one in listed]
        )

    @route("GET /v5/account/wallet-balance")
    def wallet(self, _):
        coins = [
            {"coin": coin, "walletBalance": text(qty), "locked": "0", "totalOrderIM": ""}
            for coin, qty in self.coins().items()
        ]
        return self.ok(list=[{"accountType": "UNIFIED", "coin": coins}])

    @route("GET /v5/position/list")
    def position_list(self, request):
        rows = [
            {
                "symbol": self.id_of(listed),
                "side": "Buy" if qty > 0 else "Sell",
                "size": text(abs(qty)),
                "leverage": "50",
            }
            | {"avgPrice": text(self.costs[listed.symbol]), "markPrice": text(listed.price)}
            | {"liqPrice": text(self.costs[listed.symbol] * D("0.98"))}
            for listed, qty in self.positions(perpetual=True)
        ]
        return self.page(request, rows)

    @route("POST /v5/order/create", places=True)
    def create(self, request):
        listed, qty, stop = self.asked(request), D(request["qty"]), request.get("triggerPrice")
        if is_linear(request):
            if stop and request["triggerDirection"] != (1 if request["side"] == "Buy" else 2):
                raise No("wrong")
        elif request.get("reduceOnly") or bool(stop) != (request.get("orderFilter") == "StopOrder"):
            raise No("wrong")
        elif (request["orderType"], request["side"]) == ("Market", "Buy") and request.get("marketUnit") != "baseCoin":
            qty /= listed.price
        order = listed.symbol, request["side"].lower(), qty, request["orderLinkId"], request.get("price"), stop
        ticket = self.accept(*order, sent=request.body)
        return self.ok(orderId=ticket.id, orderLinkId=ticket.client_id)

    @route("POST /v5/order/cancel")
    def cancel_order(self, request):
        ticket = self.ticket(request["orderId"])
        is_elsewhere = (
            ticket and not is_linear(request) and bool(ticket.stop) != (request["orderFilter"] == "StopOrder")
        )
        self.cancel(None if is_elsewhere else ticket)
        return self.ok(orderId=ticket.id, orderLinkId=ticket.client_id)

    @route("GET /v5/order/(realtime|history)")
    def orders(self, request, listing):
        """The history here ignores the filters, as a mock once did to ccxt's lookup."""
        tickets = [each for each in self.visible()[::-1] if each.listed.is_perpetual == is_linear(request)]
        tickets = [each for each in tickets if each.is_open == (listing == "realtime")]
        if listing == "realtime":
            tickets = [each for each in tickets if request.get("orderId") in (None, each.id)]
            tickets = [each for each in tickets if request.get("orderLinkId") in (None, each.client_id)]
        return self.page(request, [self.order(each) for each in tickets])

    @route("GET /v5/execution/list")
    def executions(self, request):
        trades = self.trades_between(request["startTime"], request["endTime"])[::-1]
        rows = [self.execution(each) for each in trades if each.ticket.listed.is_perpetual == is_linear(request)]
        funding = [{**row, "execId": f"funding-{row['execId']}", "execType": "Funding"} for row in rows[:1]]
        return self.page(request, rows + funding * is_linear(request))

    @route("GET /v5/account/transaction-log")
    def transactions(self, request):
        kind = {"TRANSFER_IN": "deposit", "SETTLEMENT": "funding"}.get(request["type"])
        rows = [
            {"id": each.id, "type": request["type"], "currency": each.what, "change": text(each.amount)}
            | {"symbol": "ETHUSDT" * (kind == "funding"), "transactionTime": str(millis(each.at))}
            for each in self.bookings
            if each.kind == kind
        ]
        return self.page(request, rows)

    def asked(self, request):
        return self.named(request["symbol"], perpetual=is_linear(request))

    def instrument(self, listed):
        row = {"symbol": self.id_of(listed), "baseCoin": listed.coin, "quoteCoin": "USDT", "status": "Trading"}
        row["priceFilter"] = {"tickSize": listed.tick}
        if listed.is_perpetual:
            lots = {"qtyStep": listed.step, "minOrderQty": listed.step, "minNotionalValue": listed.minimum}
            return {**row, "contractType": "LinearPerpetual", "settleCoin": "USDT", "lotSizeFilter": lots}
        return {
            **row,
            "lotSizeFilter": {"basePrecision": listed.step, "minOrderQty": listed.step, "minOrderAmt": listed.minimum},
        }

    def order(self, ticket):
        statuses = {"open": "Untriggered" if ticket.stop else "New", "filled": "Filled", "cancelled": "Cancelled"}
        statuses |= {"expired": "Deactivated"}
        statuses |= {"open": "PartiallyFilled", "cancelled": "PartiallyFilledCanceled"} if ticket.filled else {}
        return {
            "orderId": ticket.id,
            "orderLinkId": ticket.client_id,
            "symbol": self.id_of(ticket.listed),
            "side": ticket.side.capitalize(),
            "orderType": "Limit" if ticket.limit else "Market",
            "orderStatus": statuses[ticket.state],
            "marketUnit": "" if ticket.limit else "baseCoin",
            "qty": text(ticket.qty),
            "price": text(ticket.limit),
            "triggerPrice": text(ticket.stop),
            "avgPrice": text(ticket.average, ""),
            "cumExecQty": text(ticket.filled),
            "cumExecValue": text(ticket.cost),
            "leavesQty": text(ticket.qty - ticket.filled if ticket.is_open else 0),
            "timeInForce": ticket.sent.get("timeInForce", "GTC" if ticket.limit else "IOC"),
            "reduceOnly": ticket.sent.get("reduceOnly", False),
            "createdTime": str(millis(ticket.at)),
            "updatedTime": str(millis(ticket.at)),
        }

    def execution(self, trade):
        row = {"symbol": self.id_of(trade.ticket.listed), "orderId": trade.ticket.id, "execId": trade.id}
        row |= {"side": trade.ticket.side.capitalize(), "execQty": text(trade.qty), "execPrice": text(trade.price)}
        row |= {"execFee": text(trade.fee), "feeCurrency": trade.fee_in}
        return {**row, "execType": "Trade", "execTime": str(millis(trade.at))}


def is_linear(request):
    return request.get("category") == "linear"
