"""Binance: the spot wallet and the USDⓈ-M futures wallet, as one account. Its paper mode is demo trading."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial

import ccxt

from alice_uta.brokers.crypto import dialect
from alice_uta.brokers.crypto.dialect import Dialect, Wallet, spans, unless_missing
from alice_uta.brokers.crypto.mapping import Json, Movement
from alice_uta.brokers.remote_broker import from_millis, nonzero, number, paged, to_millis
from alice_uta.brokers.throttle import Throttle
from alice_uta.core.holdings import Position
from alice_uta.core.order_rules import Abilities
from alice_uta.core.prices import ZERO

_POSITION = ("entryPrice", "markPrice", "leverage", "liquidationPrice")
_STOP_TYPES = {"stop": "STOP_LOSS", "stop-limit": "STOP_LOSS_LIMIT"}


class Binance(Dialect):
    options = {"fetchMarkets": {"types": ["spot", "linear"]}, "fetchMargins": False}
    doubtful = ("-1006", "-1007", "-4116")
    is_tested = True

    _has_futures: bool | None = None

    def enter_test_mode(self) -> None:
        self.exchange.enable_demo_trading(True)

    def pace(self, line: Throttle, api: str, method: str, path: str, seconds: float) -> None:
        """Spot and futures each have one weight for the minute. The wallet's few requests are made once a minute."""
        if not api.startswith("sapi"):
            line.spend(seconds * dialect.MARGIN, burst=10, lane="futures" if api.startswith("fapi") else "spot")

    def is_about_keys(self, error: Exception) -> bool:
        """Once a key has worked, ccxt reports a missing permission as a ban."""
        return super().is_about_keys(error) or '"code":-2015' in str(error)

    def abilities(self, market: Json) -> Abilities:
        able, taken = super().abilities(market), market["info"]["orderTypes"]
        lacking = {kind for kind, name in _STOP_TYPES.items() if market["spot"] and name not in taken}
        return able.but(types=able.types - lacking)

    def wallet(self, *, had_perpetuals: bool) -> Wallet:
        wallet, code = Wallet({}, ZERO), self.exchange.safe_currency_code

        def add(rows: Iterable[Json], free: str, *parts: str) -> None:
            for row in rows:
                coin = code(row["asset"])
                wallet.coins[coin] = wallet.coins.get(coin, ZERO) + sum(number(row[part]) for part in parts)
                wallet.free += number(row[free]) if coin == self.cash else ZERO

        add(self.exchange.privateGetAccount({"omitZeroBalances": "true"})["balances"], "free", "free", "locked")
        if had_perpetuals or self._sees_futures():
            add(self.exchange.fapiPrivateV2GetBalance(), "availableBalance", "balance")
            wallet.perpetuals = self.perpetuals()
        return wallet

    def perpetuals(self) -> list[Position]:
        held = ((row, nonzero(row["positionAmt"])) for row in self.exchange.fapiPrivateV2GetPositionRisk())
        return [self.perpetual(row["symbol"], qty, row, _POSITION) for row, qty in held if qty]

    def not_yet_cancelled(self, symbols: Callable[[], Iterable[str]]) -> list[Json]:
        """Binance answers a cancel only once it is done."""
        return []

    def open_orders(self, symbols: Callable[[], Iterable[str]]) -> list[Json]:
        found = _tied_to_entries([self._order(row, is_spot=True) for row in self.exchange.privateGetOpenOrders()])
        if self._sees_futures():
            rows = [*self.exchange.fapiPrivateGetOpenOrders(), *self.exchange.fapiPrivateGetOpenAlgoOrders()]
            found += [self._order(row, is_spot=False) for row in rows]
        return found

    def order(self, market: Json, order_id: str, *, is_stop: bool) -> Json | None:
        if not order_id.isdecimal():
            return None
        return self._look_up(market, {"orderId": order_id}, {"algoId": order_id}, is_stop=is_stop)

    def find(self, market: Json, client_id: str) -> Json | None:
        return self._look_up(market, {"origClientOrderId": client_id}, {"clientAlgoId": client_id}, is_stop=False)

    def trades(self, since: datetime, now: datetime, symbols: Callable[[], Iterable[str]]) -> Iterator[Json]:
        for market in map(self.exchange.market, symbols()):
            rows = paged(partial(self._trades_from, market, since, now))
            yield from (self.exchange.parse_trade(row, market) for row in rows)

    def movements(self, since: datetime, now: datetime) -> Iterator[Movement]:
        def funding(start: str | None) -> tuple[list[Json], str | None]:
            query = {"incomeType": "FUNDING_FEE", "startTime": start or to_millis(since), "limit": dialect.PAGE}
            rows = self.exchange.fapiPrivateGetIncome(query)
            return rows, str(rows[-1]["time"]) if len(rows) >= dialect.PAGE else None

        if not self.is_paper:
            yield from super().movements(since, now)
        for row in paged(funding) if self._sees_futures() else ():
            symbol, at = self.market(row["symbol"], is_spot=False)["symbol"], from_millis(row["time"])
            yield Movement(
                "interest", f"funding:{symbol}:{row['tranId']}", at, row["asset"], number(row["income"]), symbol
            )

    def cancel(self, market: Json, order_id: str, *, is_stop: bool) -> None:
        super().cancel(market, order_id, is_stop=is_stop and not market["spot"])

    def _sees_futures(self) -> bool:
        """A key may be for spot alone. Spot is asked first, since a wrong key gets the same error."""
        if self._has_futures is None:
            try:
                self.exchange.fapiPrivateV2GetBalance()
                self._has_futures = True
            except ccxt.BaseError as error:
                if not self.is_about_keys(error):
                    raise
                self.exchange.privateGetAccount({"omitZeroBalances": "true"})
                self._has_futures = False
        return self._has_futures

    def _look_up(self, market: Json, plain: Json, stop: Json, *, is_stop: bool) -> Json | None:
        exchange, query = self.exchange, {"symbol": market["id"], **plain}
        reads = [partial(exchange.fapiPrivateGetOrder, query), partial(exchange.fapiPrivateGetAlgoOrder, dict(stop))]
        if market["spot"]:
            reads = [partial(exchange.privateGetOrder, query)]
        row = unless_missing(*(reversed(reads) if is_stop else reads))
        return self._order(row, is_spot=market["spot"]) if row else None

    def _trades_from(
        self, market: Json, since: datetime, now: datetime, next_id: str | None
    ) -> tuple[list[Json], str | None]:
        """Time finds the first trade, a day or a week at a go, and ids lead on from there."""
        read = self.exchange.privateGetMyTrades if market["spot"] else self.exchange.fapiPrivateGetUserTrades
        pieces = (
            [{"fromId": int(next_id)}] if next_id else [*spans(since, now, timedelta(days=1 if market["spot"] else 7))]
        )
        for piece in pieces:
            if rows := read({"symbol": market["id"], "limit": dialect.PAGE, **piece}):
                is_all = piece is pieces[-1] and len(rows) < dialect.PAGE
                return rows, None if is_all else str(max(int(row["id"]) for row in rows) + 1)
        return [], None

    def _order(self, row: Json, *, is_spot: bool) -> Json:
        order = dict(self.exchange.parse_order(row, self.market(row["symbol"], is_spot=is_spot)))
        order["reduceOnly"] = order["reduceOnly"] or row.get("closePosition") is True
        order["trailingPercent"] = row.get("callbackRate") or int(row.get("trailingDelta") or 0) / 100
        order["takesProfit"] = row.get("orderType", row.get("type", "")).startswith("TAKE_PROFIT")
        if (linked := int(row.get("orderListId", -1))) != -1:
            order["linkedBy"] = f"list:{row['symbol']}:{linked}"
        if "algoId" in row:
            order["replacedBy"] = str(row.get("actualOrderId") or "") or None
            if order["status"] == "closed":  # it has triggered, which is no fill
                order |= {"status": "open", "filled": 0}
        return order


def _tied_to_entries(orders: list[Json]) -> list[Json]:
    """In an order list that has an entry, the others are PENDING_NEW until that has filled."""
    waiting = {order["id"]: order["linkedBy"] for order in orders if order["info"]["status"] == "PENDING_NEW"}
    lists = set(waiting.values())
    entries = {
        each["linkedBy"]: each["id"] for each in orders if each.get("linkedBy") in lists and each["id"] not in waiting
    }
    return [
        {**order, "linkedBy": entries[name] if order["id"] in waiting else None}
        if (name := order.get("linkedBy")) in entries
        else order
        for order in orders
    ]
