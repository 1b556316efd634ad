"""Binance's spot, USDⓈ-M futures and wallet APIs."""

import hmac
from decimal import Decimal as D

from tests.venues.market import KEYS, CryptoMarket, No, millis, text
from tests.venues.web import Web, route

_STATUSES = {"open": "NEW", "filled": "FILLED", "cancelled": "CANCELED", "triggered": "FINISHED"}
_STATUSES |= {"expired": "EXPIRED"}
_DAY = 86_400_000


class Binance(Web, CryptoMarket):
    flags = "--broker ccxt --exchange binance"
    symbol = "ETH/USDT"
    refusals = {
        "keys": (401, {"code": -2015, "msg": "Invalid API-key, IP, or permissions for action."}),
        "funds": (400, {"code": -2010, "msg": "Account has insufficient balance for requested action."}),
        "missing": (400, {"code": -2013, "msg": "Order does not exist."}),
        "unneeded": (400, {"code": -1106, "msg": "Parameter sent when not required."}),
        "span": (400, {"code": -1127, "msg": "More than 24 hours between startTime and endTime."}),
    }
    timeouts = (
        (400, {"code": -1006, "msg": "An unexpected response was received from the message bus."}),
        (408, {"code": -1007, "msg": "Timeout waiting for response from backend server."}),
    )

    def listings(self):
        self.allows_futures = True
        return super().listings()

    def becomes_another(self, ticket):
        return ticket.listed.is_perpetual

    def check_keys(self, request):
        if request.path.endswith(("exchangeInfo", "24hr")):
            return
        signed, _, signature = request.raw.rpartition("&signature=")
        is_signed = signature == hmac.new(KEYS["secret"].encode(), signed.encode(), "sha256").hexdigest()
        if (
            request.headers["X-MBX-APIKEY"] != KEYS["key"]
            or not is_signed
            or (is_futures(request) > self.allows_futures)
        ):
            raise No("keys")

    @route("GET /api/v3/exchangeInfo", "GET /fapi/v1/exchangeInfo")
    def exchange_info(self, request):
        return {"symbols": [self.market(each) for each in self.kind(perpetual=is_futures(request))]}

    @route("GET /api/v3/ticker/24hr", "GET /fapi/v1/ticker/24hr")
    def ticker(self, request):
        def row(listed):
            book = (
                {}
                if listed.is_perpetual
                else {"bidPrice": text(listed.price), "askPrice": text(listed.price), "bidQty": "1"}
            )
            return {
                "symbol": self.id_of(listed),
                "lastPrice": text(listed.price),
                "closeTime": millis(self.now()),
                **book,
            }

        return row(self.asked(request)) if request.get("symbol") else list(map(row, self.kind(perpetual=False)))

    @route("GET /api/v3/account")
    def account(self, _):
        balances = [{"asset": coin, "free": text(qty), "locked": "0.00000000"} for coin, qty in self.coins().items()]
        return {"accountType": "SPOT", "balances": balances}

    @route("GET /fapi/v2/balance")
    def futures_balance(self, _):
        return [{"asset": "USDT", "balance": "0.00000000", "availableBalance": "0.00000000"}]

    @route("GET /fapi/v2/positionRisk")
    def position_risk(self, _):
        return [
            {
                "symbol": self.id_of(listed),
                "positionAmt": text(qty),
                "entryPrice": text(self.costs[listed.symbol]),
                "markPrice": text(listed.price),
                "liquidationPrice": text(self.costs[listed.symbol] * D("0.98")),
                "leverage": "50",
                "positionSide": "BOTH",
            }
            for listed, qty in self.positions(perpetual=True)
        ]

    @route("POST /api/v3/order", "POST /fapi/v1/order", "POST /fapi/v1/algoOrder", places=True)
    def place(self, request):
        if (request.get("reduceOnly") and not is_futures(request)) or (
            request.get("timeInForce") and not request.get("price")
        ):
            raise No("unneeded")
        client_id = request.get("clientAlgoId" if is_algo(request) else "newClientOrderId")
        prices = request.get("price"), request.get("triggerPrice" if is_algo(request) else "stopPrice")
        order = self.asked(request).symbol, request["side"].lower(), request["quantity"], client_id, *prices
        return self.order(self.accept(*order, sent=request.fields))

    @route("GET /api/v3/order", "GET /fapi/v1/order", "GET /fapi/v1/algoOrder")
    def query(self, request):
        return self.order(self.sought(request))

    @route("DELETE /api/v3/order", "DELETE /fapi/v1/order", "DELETE /fapi/v1/algoOrder")
    def delete(self, request):
        self.cancel(ticket := self.sought(request))
        return {"algoId": int(ticket.id), "code": "200", "msg": "success"} if is_algo(request) else self.order(ticket)

    @route("GET /api/v3/openOrders", "GET /fapi/v1/openOrders", "GET /fapi/v1/openAlgoOrders")
    def open_orders(self, request):
        return [self.order(each) for each in self.listing(request) if each.is_open]

    @route("GET /api/v3/allOrders")
    def all_orders(self, request):
        return [self.order(each) for each in self.listing(request)]

    @route("GET /api/v3/myTrades", "GET /fapi/v1/userTrades")
    def my_trades(self, request):
        start, end = int(request.get("startTime", 0)), int(request.get("endTime", 0))
        if end - start > _DAY * (7 if is_futures(request) else 1):
            raise No("span")
        trades = [each for each in self.trades_between(start, end) if each.ticket.listed is self.asked(request)]
        rows = [self.trade(each) for each in trades if int(each.id) >= int(request.get("fromId", 0))]
        return rows[: int(request.get("limit", 2))]

    @route("GET /fapi/v1/income")
    def income(self, _):
        return [
            {"symbol": "ETHUSDT", "incomeType": "FUNDING_FEE", "income": text(each.amount), "asset": "USDT"}
            | {"time": millis(each.at), "tranId": int(each.id)}
            for each in self.bookings
            if each.kind == "funding"
        ]

    @route("GET /sapi/v1/capital/deposit/hisrec")
    def deposits(self, _):
        return [
            {"id": each.id, "amount": text(each.amount), "coin": each.what, "status": 1, "insertTime": millis(each.at)}
            for each in self.bookings
            if each.kind == "deposit"
        ]

    @route("GET /sapi/v1/capital/withdraw/history", "GET /sapi/v1/capital/config/getall")
    def nothing(self, _):
        return []

    def asked(self, request):
        return self.named(request["symbol"], perpetual=is_futures(request))

    def listing(self, request):
        tickets = (each for each in self.visible() if each.listed.is_perpetual == is_futures(request))
        tickets = (each for each in tickets if request.get("symbol") in (None, self.id_of(each.listed)))
        return [each for each in tickets if bool(each.stop and each.listed.is_perpetual) == is_algo(request)]

    def sought(self, request):
        names = ("algoId", "clientAlgoId") if is_algo(request) else ("orderId", "origClientOrderId")
        for ticket in self.listing(request):
            if ticket.id == request.get(names[0]) or ticket.client_id == request.get(names[1]):
                return ticket
        raise No("missing")

    def market(self, listed):
        row = {"symbol": self.id_of(listed), "status": "TRADING", "baseAsset": listed.coin, "quoteAsset": "USDT"}
        row["filters"] = [
            {"filterType": "PRICE_FILTER", "tickSize": listed.tick, "minPrice": listed.tick},
            {"filterType": "LOT_SIZE", "stepSize": listed.step, "minQty": listed.step},
            {"filterType": "NOTIONAL", "minNotional": listed.minimum},
        ]
        if not listed.is_perpetual:
            return {
                **row,
                "orderTypes": ["LIMIT", "MARKET", "STOP_LOSS", "STOP_LOSS_LIMIT"],
                "isSpotTradingAllowed": True,
            }
        perpetual = {"contractType": "PERPETUAL", "marginAsset": "USDT", "deliveryDate": 4133404800000}
        return {**row, **perpetual, "orderTypes": ["LIMIT", "MARKET", "STOP", "STOP_MARKET"]}

    def order(self, ticket):
        status = "PARTIALLY_FILLED" if ticket.is_open and ticket.filled else _STATUSES[ticket.state]
        kind = ticket.sent.get("type", "LIMIT" if ticket.limit else "MARKET")
        row = {"symbol": self.id_of(ticket.listed), "side": ticket.side.upper(), "price": text(ticket.limit)}
        row["timeInForce"] = ticket.sent.get("timeInForce", "GTC")
        if ticket.listed.is_perpetual:
            row |= {"positionSide": "BOTH", "reduceOnly": ticket.sent.get("reduceOnly") == "true"}
            if ticket.stop:
                row |= {"algoId": int(ticket.id), "clientAlgoId": ticket.client_id, "algoType": "CONDITIONAL"}
                row |= {"orderType": kind, "quantity": text(ticket.qty), "triggerPrice": text(ticket.stop)}
                actual = ticket.successor.id if ticket.successor else ""
                return {**row, "algoStatus": status, "actualOrderId": actual, "createTime": millis(ticket.at)}
        row["cumQuote" if ticket.listed.is_perpetual else "cummulativeQuoteQty"] = text(ticket.cost)
        row |= {"orderId": int(ticket.id), "clientOrderId": ticket.client_id, "status": status, "type": kind}
        row |= {"origQty": text(ticket.qty), "executedQty": text(ticket.filled), "stopPrice": text(ticket.stop)}
        if not ticket.listed.is_perpetual:
            row["orderListId"] = int(min(ticket.id, ticket.pair.id)) % 1000 if ticket.pair else -1
        return {**row, "time": millis(ticket.at)}

    def trade(self, trade):
        ticket = trade.ticket
        row = {"symbol": self.id_of(ticket.listed), "id": int(trade.id), "orderId": int(ticket.id)}
        row |= {"price": text(trade.price), "qty": text(trade.qty), "time": millis(trade.at)}
        row |= {"commission": text(trade.fee), "commissionAsset": trade.fee_in}
        if ticket.listed.is_perpetual:
            return {**row, "side": ticket.side.upper(), "maker": False, "positionSide": "BOTH"}
        return {**row, "isBuyer": ticket.side == "buy", "isMaker": False, "orderListId": -1}


class BinanceUs(Binance):
    """The same spot API, reached through the code that serves every untested venue."""

    flags = "--broker ccxt --exchange binanceus --mode live --yes"


def is_futures(request):
    return request.path.startswith("/fapi")


def is_algo(request):
    return "algo" in request.path.lower()
