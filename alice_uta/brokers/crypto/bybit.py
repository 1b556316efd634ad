"""Bybit's unified trading account. Its paper mode is demo trading."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from alice_uta.brokers.crypto import dialect
from alice_uta.brokers.crypto.dialect import Dialect, Wallet, spans
from alice_uta.brokers.crypto.mapping import Json, Movement
from alice_uta.brokers.interface import Rejected
from alice_uta.brokers.remote_broker import from_millis, nonzero, number, paged
from alice_uta.brokers.throttle import Throttle
from alice_uta.core.holdings import Position
from alice_uta.core.orders import Terms
from alice_uta.core.prices import ZERO
from gateway.api import plain

_LONGEST_PAGE = 50
_WEEK = timedelta(days=7)
_POSITION = ("avgPrice", "markPrice", "leverage", "liqPrice")
_TRADES = ("Trade", "AdlTrade", "BustTrade", "BlockTrade")  # funding is listed among executions too


class Bybit(Dialect):
    options = {
        "fetchMarkets": {"types": ["spot", "linear"]},
        "enableUnifiedAccount": True,
        "enableUnifiedMargin": False,
        "unifiedMarginStatus": 6,
    }
    doubtful = ('"retCode":10000', '"retCode":10016', "110072", "170141", "170146", "170147", "170007")
    is_tested = True

    def enter_test_mode(self) -> None:
        self.exchange.enable_demo_trading(True)

    def pace(self, line: Throttle, api: str, method: str, path: str, seconds: float) -> None:
        line.spend(seconds * dialect.MARGIN, burst=0.9, lane=path)

    def wallet(self, *, had_perpetuals: bool) -> Wallet:
        (account,) = self.exchange.privateGetV5AccountWalletBalance({"accountType": "UNIFIED"})["result"]["list"]
        wallet = Wallet({}, ZERO)
        for row in account["coin"]:
            coin, held = self.exchange.safe_currency_code(row["coin"]), _sum(row, "walletBalance")
            wallet.coins[coin] = held - _sum(row, "spotBorrow")
            if coin == self.cash:
                wallet.free = held - _sum(row, "locked", "totalOrderIM", "totalPositionIM")
        wallet.perpetuals = self.perpetuals()
        return wallet

    def perpetuals(self) -> list[Position]:
        rows = self._list(self.exchange.privateGetV5PositionList, category="linear", settleCoin=self.cash)
        held = ((row, -size if row["side"] == "Sell" else size) for row in rows if (size := nonzero(row["size"])))
        return [self.perpetual(row["symbol"], qty, row, _POSITION) for row, qty in held]

    def open_orders(self, symbols: Callable[[], Iterable[str]]) -> list[Json]:
        read = self.exchange.privateGetV5OrderRealtime
        spot, linear = self._list(read, category="spot"), self._list(read, category="linear", settleCoin=self.cash)
        return [*(self._order(row, is_spot=True) for row in spot), *(self._order(row, is_spot=False) for row in linear)]

    def order(self, market: Json, order_id: str, *, is_stop: bool) -> Json | None:
        return self._look_up(market, "orderId", order_id)

    def find(self, market: Json, client_id: str) -> Json | None:
        return self._look_up(market, "orderLinkId", client_id)

    def trades(self, since: datetime, now: datetime, symbols: Callable[[], Iterable[str]]) -> Iterator[Json]:
        for category in ("spot", "linear"):
            for piece in spans(since, now, _WEEK):
                for row in self._list(self.exchange.privateGetV5ExecutionList, category=category, **piece):
                    if row["execType"] in _TRADES:
                        market = self.market(row["symbol"], is_spot=category == "spot")
                        yield self.exchange.parse_trade({**row, "feeCoin": row.get("feeCurrency")}, market)

    def movements(self, since: datetime, now: datetime) -> Iterator[Movement]:
        read = self.exchange.privateGetV5AccountTransactionLog
        for kind in ("TRANSFER_IN", "TRANSFER_OUT", "SETTLEMENT"):
            for row in (row for piece in spans(since, now, _WEEK) for row in self._list(read, type=kind, **piece)):
                id, at, amount = f"{kind}:{row['id']}", from_millis(row["transactionTime"]), number(row["change"])
                symbol = self.market(row["symbol"], is_spot=False)["symbol"] if kind == "SETTLEMENT" else None
                yield Movement("interest" if symbol else "transfer", id, at, row["currency"], amount, symbol)

    def stop_params(self, market: Json, terms: Terms, client_id: str) -> dict[str, Any]:
        """A spot trigger has no direction: one that the price has passed would wait for it to come back."""
        stop = terms.stop_price or ZERO
        if not market["spot"]:
            return {"triggerPrice": plain(stop), "triggerDirection": "ascending" if terms.sign > 0 else "descending"}
        if terms.sign * (stop - number(self.exchange.fetch_ticker(terms.symbol)["last"])) <= 0:
            raise Rejected(f"it was not sent: the price is past the stop of {plain(stop)} already")
        return {"triggerPrice": plain(stop)}

    def _look_up(self, market: Json, key: str, value: str) -> Json | None:
        """ccxt's own lookup sends a parameter that Bybit ignores, and takes the first row without checking it."""
        query = {"category": "spot" if market["spot"] else "linear", "symbol": market["id"], key: value}
        for read in (self.exchange.privateGetV5OrderRealtime, self.exchange.privateGetV5OrderHistory):
            if rows := [row for row in read(query)["result"]["list"] if row[key] == value]:
                return self._order(max(rows, key=lambda row: int(row["updatedTime"])), is_spot=market["spot"])
        return None

    def _list(self, read: Callable[[Json], Json], **query: object) -> Iterator[Json]:
        size = min(dialect.PAGE, _LONGEST_PAGE)

        def page(cursor: str | None) -> tuple[list[Json], str | None]:
            result = read({**query, "limit": size, **({"cursor": cursor} if cursor else {})})["result"]
            return result["list"], result["nextPageCursor"] if len(result["list"]) >= size else None

        return paged(page)

    def _order(self, row: Json, *, is_spot: bool) -> Json:
        """A trigger direction of 1 is a rise, and 2 a fall."""
        order = dict(self.exchange.parse_order(row, self.market(row["symbol"], is_spot=is_spot)))
        in_its_favour = int(row.get("triggerDirection") or 0) == (1 if row["side"] == "Sell" else 2)
        return order | {"takesProfit": in_its_favour or "TakeProfit" in row.get("stopOrderType", "")}


def _sum(row: Json, *names: str) -> Decimal:
    return sum((nonzero(row.get(name)) or ZERO for name in names), ZERO)
