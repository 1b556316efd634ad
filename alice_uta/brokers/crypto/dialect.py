"""Any ccxt venue, through its unified methods: spot balances, and plain market and limit orders.

A subclass says what one venue does beyond that, or where ccxt reads it wrongly.
"""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, ClassVar

import ccxt

from alice_uta.brokers.crypto import mapping
from alice_uta.brokers.crypto.mapping import Json, Movement
from alice_uta.brokers.remote_broker import from_millis, nonzero, number, paged, to_millis
from alice_uta.brokers.throttle import Throttle
from alice_uta.core.holdings import Position
from alice_uta.core.order_rules import Abilities
from alice_uta.core.orders import Terms
from alice_uta.core.prices import ZERO
from gateway.api import Refused, plain

PAGE = 100
MARGIN = 1.25  # on the time that each request is reckoned to cost
SECONDS_PER_WRITE = 0.15
WITH_STOPS = Abilities.model_validate(
    {"types": {"market", "limit", "stop", "stop-limit"}, "tifs": {"gtc", "ioc", "fok"}}
)

_SILENT = logging.Logger("ccxt", logging.CRITICAL)  # its debug lines hold each request's keys
_REFUSALS = (ccxt.InvalidOrder, ccxt.InsufficientFunds, ccxt.BadRequest, ccxt.OperationRejected, ccxt.NotSupported)
_BUY_BY_COST = ("btse", "indodax", "luno", "toobit")  # which ccxt does not declare; Luno reads the size as a sum
_DOUBT = re.compile(r"time[d ]*out|duplicat|unknown error|status unknown|try again", re.IGNORECASE)


@dataclass
class Wallet:
    """`coins` leave out what perpetuals have gained or lost so far."""

    coins: dict[str, Decimal]
    free: Decimal
    perpetuals: list[Position] = field(default_factory=list)


class Dialect:
    options: ClassVar[dict[str, Any]] = {}
    doubtful: ClassVar[tuple[str, ...]] = ()  # codes that ccxt raises as refusals, though the order may exist
    is_tested = False

    def __init__(self, exchange_id: str, keys: dict[str, str], *, is_paper: bool) -> None:
        credentials = {"apiKey": keys.get("key"), "secret": keys.get("secret"), "password": keys.get("password")}
        options = {"maxRetriesOnFailure": 0, "warnOnFetchOpenOrdersWithoutSymbol": False, **self.options}
        self.exchange: Any = getattr(ccxt, exchange_id)({**credentials, "options": options, "logger": _SILENT})
        self.is_paper, self.cash = is_paper, ""
        if self.is_tested:
            self.exchange.has["fetchCurrencies"] = False
        if is_paper:
            self.enter_test_mode()

    def enter_test_mode(self) -> None:
        """Fails closed: some venues accept the switch and keep their live address.

        Another, which ccxt derives from a second venue, inherits test addresses that are not its own.
        """
        exchange = self.exchange
        live, test = _addresses(exchange.urls["api"]), _addresses(exchange.urls.get("test"))
        if test and not live & test and type(exchange).__base__ is ccxt.Exchange:
            exchange.set_sandbox_mode(True)
        if live & _addresses(exchange.urls["api"]):
            message = f"{exchange.name} has no test mode that Alice can be sure of, so it has no paper account"
            raise Refused(message, "to watch a real account, add: --mode live --read-only", code="no-test-mode")

    def pace(self, line: Throttle, api: str, method: str, path: str, seconds: float) -> None:
        line.spend(seconds, burst=0)

    def is_about_keys(self, error: Exception) -> bool:
        return isinstance(error, ccxt.AuthenticationError)

    def is_refusal(self, error: Exception) -> bool:
        said, is_no = str(error), isinstance(error, _REFUSALS) or self.is_about_keys(error)
        may_exist = isinstance(error, ccxt.DuplicateOrderId) or _DOUBT.search(said)
        return is_no and not (may_exist or any(code in said for code in self.doubtful))

    def abilities(self, market: Json) -> Abilities:
        if self.is_tested:
            return WITH_STOPS.but(reduce_only=not market["spot"])
        return Abilities() if self.exchange.has["createMarketOrder"] else Abilities(types=frozenset({"limit"}))

    def buys_by_cost(self) -> bool:
        exchange = self.exchange
        declared = ((exchange.features or {}).get("spot") or {}).get("createOrder", {}).get("marketBuyRequiresPrice")
        asks = exchange.handle_option("createOrder", "createMarketBuyOrderRequiresPrice", False)
        return not self.is_tested and bool(declared or asks or exchange.id in _BUY_BY_COST)

    def wallet(self, *, had_perpetuals: bool) -> Wallet:
        balance = self.exchange.fetch_balance()
        coins = {coin: number(total) for coin, total in balance["total"].items() if total}
        return Wallet(coins, nonzero(balance["free"].get(self.cash)) or ZERO)

    def open_orders(self, symbols: Callable[[], Iterable[str]]) -> list[Json]:
        """`symbols` are those that may have changed, for a venue that lists one at a time."""
        return self._for_all(self.exchange.fetch_open_orders, symbols)

    def not_yet_cancelled(self, symbols: Callable[[], Iterable[str]]) -> list[Json]:
        """The open orders of the kinds whose cancel the venue accepts before it has done it."""
        return self.open_orders(symbols)

    def perpetuals(self) -> list[Position]:
        return []

    def order(self, market: Json, order_id: str, *, is_stop: bool) -> Json | None:
        if not self.exchange.has["fetchOrder"]:
            return next((row for row in self._recent(market) if row["id"] == order_id), None)
        return unless_missing(lambda: self.exchange.fetch_order(order_id, market["symbol"]))

    def find(self, market: Json, client_id: str) -> Json | None:
        return next((row for row in self._recent(market) if row["clientOrderId"] == client_id), None)

    def trades(self, since: datetime, now: datetime, symbols: Callable[[], Iterable[str]]) -> Iterable[Json]:
        def read(symbol: str | None = None) -> list[Json]:
            def page(start: str | None) -> tuple[list[Json], str | None]:
                """The size of a page is not known, so the list ends when one brings nothing later."""
                rows = self.exchange.fetch_my_trades(symbol, first := int(start or to_millis(since)))
                last = max((row["timestamp"] for row in rows), default=first)
                may_be_full = last == first and len(rows) > 1  # of one millisecond's trades, which hide all later
                return rows, str(last + may_be_full) if last > first or may_be_full else None

            return list(paged(page))

        return self._for_all(read, symbols) if self.exchange.has["fetchMyTrades"] else []

    def movements(self, since: datetime, now: datetime) -> Iterator[Movement]:
        for sign, ability in ((1, "fetchDeposits"), (-1, "fetchWithdrawals")):
            try:
                rows = getattr(self.exchange, ability)(None, to_millis(since)) if self.exchange.has[ability] else []
            except ccxt.BaseError as error:
                if not (isinstance(error, ccxt.ArgumentsRequired | ccxt.NotSupported) or self.is_about_keys(error)):
                    raise
                continue  # many keys may trade and not see transfers; coins that moved are then taken in as drift
            for row in rows:
                if row["status"] == "ok":
                    fee = nonzero((row["fee"] or {}).get("cost")) if sign < 0 else None
                    amount, at = sign * (number(row["amount"]) + (fee or ZERO)), from_millis(row["timestamp"])
                    yield Movement("transfer", f"{ability}:{row['id'] or row['txid']}", at, row["currency"], amount)

    def place(self, market: Json, terms: Terms, client_id: str) -> Json:
        """A market order is given no price, which some venues would read as a sum to spend."""
        kind, price = ("limit", plain(terms.limit_price)) if terms.limit_price else ("market", None)
        params: dict[str, Any] = {"clientOrderId": client_id}
        params |= {"timeInForce": terms.tif.upper()} if price and self.is_tested else {}
        params |= {"reduceOnly": True} if terms.reduce_only else {}
        params |= self.margin_params(market)
        params |= self.stop_params(market, terms, client_id) if terms.stop_price else {}
        qty = plain(terms.qty or ZERO)
        return dict(self.exchange.create_order(terms.symbol, kind, terms.side, qty, price, params))

    def margin_params(self, market: Json) -> dict[str, Any]:
        return {}

    def stop_params(self, market: Json, terms: Terms, client_id: str) -> dict[str, Any]:
        return {"stopLossPrice": plain(terms.stop_price or ZERO)}

    def cancel(self, market: Json, order_id: str, *, is_stop: bool) -> None:
        self.exchange.cancel_order(order_id, market["symbol"], {"trigger": True} if is_stop and self.is_tested else {})

    def market(self, market_id: str, *, is_spot: bool) -> Json:
        return dict(self.exchange.safe_market(market_id, None, None, "spot" if is_spot else "swap"))

    def perpetual(self, market_id: str, qty: Decimal, row: Json, fields: tuple[str, str, str, str]) -> Position:
        """`fields` name the row's entry price, mark, leverage and liquidation price."""
        market = self.market(market_id, is_spot=False)
        cost, price, leverage, liquidation = (nonzero(row.get(name)) for name in fields)
        return Position(
            symbol=market["symbol"],
            qty=qty,
            avg_cost=cost,
            price=price,
            asset_class="perpetual",
            currency=(market["settle"] if market["swap"] else None) or "",
            multiplier=mapping.multiplier(market),
            leverage=leverage,
            liquidation_price=liquidation,
        )

    def _recent(self, market: Json) -> Iterator[Json]:
        yield from self.exchange.fetch_open_orders(market["symbol"])
        if self.exchange.has["fetchClosedOrders"]:
            yield from self.exchange.fetch_closed_orders(market["symbol"])

    def _for_all(self, read: Callable[..., list[Json]], symbols: Callable[[], Iterable[str]]) -> list[Json]:
        try:
            return read()
        except ccxt.ArgumentsRequired:
            return [row for symbol in symbols() for row in read(symbol)]


def unless_missing(*reads: Callable[[], Json]) -> Json | None:
    """The first that the venue knows."""
    for read in reads:
        try:
            return read()
        except ccxt.OrderNotFound:
            continue
    return None


def spans(since: datetime, now: datetime, longest: timedelta) -> Iterator[dict[str, int]]:
    """A stretch of time, in pieces that a venue will list. The last reaches past now, as its clock may be ahead."""
    start, width = to_millis(since), int(longest.total_seconds() * 1000)
    for piece in range(start, to_millis(now + timedelta(minutes=1)), width):
        yield {"startTime": piece, "endTime": piece + width - 1}


def _addresses(urls: object) -> set[str]:
    if isinstance(urls, dict):
        return {address for url in urls.values() for address in _addresses(url)}
    return {urls} if isinstance(urls, str) and urls.startswith("http") else set()
