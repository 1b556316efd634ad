"""OKX's trading account. Its paper mode is demo trading, which is the live host with a header."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from typing import Any

from alice_uta.brokers.crypto import dialect
from alice_uta.brokers.crypto.dialect import Dialect, Wallet, unless_missing
from alice_uta.brokers.crypto.mapping import Json, Movement
from alice_uta.brokers.remote_broker import from_millis, nonzero, number, paged, to_millis
from alice_uta.brokers.throttle import Throttle
from alice_uta.core.holdings import Position
from alice_uta.core.orders import Terms
from alice_uta.core.prices import HUNDRED, ZERO

_POSITION = ("avgPx", "markPx", "lever", "liqPx")
_STOP_LISTINGS = ("conditional,oco", "trigger", "move_order_stop")
_TRANSFERS, _FUNDING = "1", "8"


class Okx(Dialect):
    options = {"fetchMarkets": {"types": ["spot", "swap"]}, "createOrder": "privatePostTradeOrder"}
    doubtful = ('"50004"', '"51016"', '"51065"', '"51149"')
    is_tested = True

    _isolated: frozenset[str] = frozenset()  # as of the last read of the wallet, which every push makes

    def enter_test_mode(self) -> None:
        self.exchange.set_sandbox_mode(True)

    def pace(self, line: Throttle, api: str, method: str, path: str, seconds: float) -> None:
        line.spend(seconds * dialect.MARGIN, burst=0.9, lane=path)

    def wallet(self, *, had_perpetuals: bool) -> Wallet:
        (account,), wallet = self.exchange.privateGetAccountBalance()["data"], Wallet({}, ZERO)
        for row in account["details"]:
            coin = self.exchange.safe_currency_code(row["ccy"])
            wallet.coins[coin] = (
                number(row["eq"]) - (nonzero(row.get("upl")) or ZERO) if coin == self.cash else number(row["cashBal"])
            )
            wallet.free += (nonzero(row["availBal"]) or ZERO) if coin == self.cash else ZERO
        wallet.perpetuals = self.perpetuals()
        return wallet

    def perpetuals(self) -> list[Position]:
        held = [row for row in self.exchange.privateGetAccountPositions()["data"] if nonzero(row["pos"])]
        self._isolated = frozenset(
            row["instId"] for row in held if (row["instType"], row["mgnMode"]) == ("SWAP", "isolated")
        )
        sizes = (-abs(number(row["pos"])) if row["posSide"] == "short" else number(row["pos"]) for row in held)
        return [self.perpetual(row["instId"], qty, row, _POSITION) for row, qty in zip(held, sizes, strict=True)]

    def not_yet_cancelled(self, symbols: Callable[[], Iterable[str]]) -> list[Json]:
        """A stop is not in the order book, so its cancel is done when it is answered."""
        rows = self._list(self.exchange.privateGetTradeOrdersPending, "ordId")
        return [self._order(row) for row in rows if row["instType"] in ("SPOT", "SWAP")]

    def open_orders(self, symbols: Callable[[], Iterable[str]]) -> list[Json]:
        rows = list(self._list(self.exchange.privateGetTradeOrdersPending, "ordId"))
        for kinds in _STOP_LISTINGS:
            rows += self._list(self.exchange.privateGetTradeOrdersAlgoPending, "algoId", ordType=kinds)
        return [self._order(row) for row in rows if row["instType"] in ("SPOT", "SWAP")]

    def order(self, market: Json, order_id: str, *, is_stop: bool) -> Json | None:
        if not order_id.isdecimal():
            return None
        return self._look_up(market, {"ordId": order_id}, {"algoId": order_id}, is_stop=is_stop)

    def find(self, market: Json, client_id: str) -> Json | None:
        return self._look_up(market, {"clOrdId": client_id}, {"algoClOrdId": client_id}, is_stop=False)

    def trades(self, since: datetime, now: datetime, symbols: Callable[[], Iterable[str]]) -> Iterator[Json]:
        read = self.exchange.privateGetTradeFillsHistory
        for kind in ("SPOT", "SWAP"):
            for row in self._list(read, "billId", instType=kind, begin=to_millis(since)):
                yield self.exchange.parse_trade(row)

    def movements(self, since: datetime, now: datetime) -> Iterator[Movement]:
        read = self.exchange.privateGetAccountBillsArchive
        for kind in (_TRANSFERS, _FUNDING):
            for row in self._list(read, "billId", type=kind, begin=to_millis(since)):
                id, at = f"bill:{row['billId']}", from_millis(row["ts"])
                amount = number(row["balChg"]) + (nonzero(row.get("posBalChg")) or ZERO)
                symbol = self.market(row["instId"], is_spot=False)["symbol"] if kind == _FUNDING else None
                yield Movement("interest" if symbol else "transfer", id, at, row["ccy"], amount, symbol)

    def margin_params(self, market: Json) -> dict[str, Any]:
        """Cross and isolated positions are apart: an order in the other mode would open a second, and close nothing."""
        return {"tdMode": "isolated"} if market["id"] in self._isolated else {}

    def stop_params(self, market: Json, terms: Terms, client_id: str) -> dict[str, Any]:
        """ccxt would send a spot stop as a margin order."""
        params = {**super().stop_params(market, terms, client_id), "algoClOrdId": client_id}
        return {**params, "tdMode": "cash"} if market["spot"] else params

    def cancel(self, market: Json, order_id: str, *, is_stop: bool) -> None:
        if is_stop:
            self.exchange.privatePostTradeCancelAlgos([{"instId": market["id"], "algoId": order_id}])
        else:
            super().cancel(market, order_id, is_stop=False)

    def _look_up(self, market: Json, plain: Json, stop: Json, *, is_stop: bool) -> Json | None:
        reads = [
            partial(self.exchange.privateGetTradeOrder, {"instId": market["id"], **plain}),
            partial(self.exchange.privateGetTradeOrderAlgo, dict(stop)),
        ]
        answer = unless_missing(*(reversed(reads) if is_stop else reads))
        return self._order(answer["data"][0]) if answer else None

    def _list(self, read: Callable[[Json], Json], key: str, **query: object) -> Iterator[Json]:
        def page(after: str | None) -> tuple[list[Json], str | None]:
            rows = read({**query, "limit": dialect.PAGE, **({"after": after} if after else {})})["data"]
            return rows, rows[-1][key] if len(rows) >= dialect.PAGE else None

        return paged(page)

    def _order(self, row: Json) -> Json:
        """ccxt gives the order that a stop became the stop's id, and calls a stop filled once it has triggered."""
        order = dict(self.exchange.parse_order(row))
        if row["ordType"] not in ",".join(_STOP_LISTINGS).split(","):
            return {**order, "id": row["ordId"]}
        side = "sl" if row.get("slTriggerPx") else "tp" if row.get("tpTriggerPx") else ""
        limit = nonzero(row.get(f"{side}OrdPx" if side else "ordPx"))
        successor = next(iter(row.get("ordIdList") or ()), None) or row.get("ordId")
        return order | {
            "reduceOnly": order["reduceOnly"] or bool(row.get("closeFraction")),
            "clientOrderId": row.get("algoClOrdId") or None,
            "triggerPrice": row[f"{side}TriggerPx"] if side else order["triggerPrice"],
            "takesProfit": side == "tp",
            "price": limit if limit and limit > 0 else None,  # -1 is "at market"
            "trailingPercent": (nonzero(row.get("callbackRatio")) or ZERO) * HUNDRED,
            "status": "open" if order["status"] == "closed" else order["status"],
            "replacedBy": successor if row["state"] == "effective" else None,
        }
