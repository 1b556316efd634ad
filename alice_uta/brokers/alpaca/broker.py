"""Alpaca, through alpaca-py's REST client with its retries off."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import Any
from urllib.parse import quote

from alpaca.common.enums import BaseURL
from alpaca.common.exceptions import APIError
from alpaca.common.rest import RESTClient

from alice_uta.brokers.alpaca import mapping
from alice_uta.brokers.alpaca.mapping import Json
from alice_uta.brokers.interface import BrokerContext, PastBars
from alice_uta.brokers.remote_broker import RemoteBroker, Window, matching, nonzero, number, paged, translated
from alice_uta.brokers.transport import Transport, check_base_url
from alice_uta.core.holdings import Activity, Holdings
from alice_uta.core.order_rules import Abilities
from alice_uta.core.orders import Order, Terms
from alice_uta.core.prices import ZERO, MarketClock, Quote
from alice_uta.settings import AccountSettings
from gateway.api import AliceError, BadInput, NotFound, Refused, Unavailable
from gateway.api.values import parse_moment
from traderhub.market.instruments import Instrument, TimeInForce

ORDERS_PER_PAGE, ACTIVITIES_PER_PAGE, BARS_PER_PAGE = 500, 100, 10_000
TOO_RECENT = timedelta(minutes=16)  # the free plan refuses an end within 15, and with none it gives all that it may
SECONDS_PER_REQUEST, BURST_SECONDS = 0.5, 20.0  # 160 of the 200 a minute, for trading and for data each
FURTHEST_BACK = 10_000  # orders
BOOKED_WITHIN = timedelta(days=4)  # fees and dividends come after the close, dated to the day before
HIGHEST_CRYPTO_FEE = Decimal("0.0026")

_SHARE_CLASS = re.compile(r"([A-Z]{1,5})[-/ ]([A-Z])")
_STOCKS = {"types": {"market", "limit", "stop", "stop-limit", "trailing"}, "tifs": {"day", "gtc", "ioc", "fok"}}
_STOCKS_TAKE = dict.fromkeys(("legs", "amend", "extended_hours"), True)
_CRYPTO = {"types": {"market", "limit", "stop-limit"}, "tifs": {"gtc", "ioc"}, "notional": True, "amend": True}


class _Client(RESTClient):
    """The base of the SDK's own clients, which would load pandas for models that Alice does not use."""

    def __init__(self, base_url: BaseURL, keys: dict[str, str], transport: Transport) -> None:
        super().__init__(base_url, keys["key"], keys["secret"], raw_data=True)
        self._retry, self._session = 0, transport  # by default it posts an order again after a 504


class Alpaca(RemoteBroker):
    poll = timedelta(seconds=5)

    def __init__(self, venue: BrokerContext) -> None:
        super().__init__(venue, "Alpaca", venue.keys())
        self._transport = Transport(self.throttle, self.settings.base_url)
        host = BaseURL.TRADING_LIVE if self.settings.mode == "live" else BaseURL.TRADING_PAPER
        self._client = _Client(host, self.keys, self._transport)
        self._instruments: dict[str, Instrument] = {}
        self._has_looked_back = False
        self._hours: tuple[datetime, bool] | None = None  # until when the market stays open, or shut

    @classmethod
    def needs(cls, settings: AccountSettings) -> dict[str, str]:
        if settings.exchange or settings.currency:
            raise BadInput('the broker "alpaca" takes neither --exchange nor --currency')
        check_base_url(settings)
        return {"key": f"Alpaca {settings.mode} API key (from app.alpaca.markets)", "secret": "Its secret"}

    @translated
    def instrument(self, symbol: str) -> Instrument:
        typed = symbol.strip().upper()
        share_class = _SHARE_CLASS.fullmatch(typed)
        spelled = ".".join(share_class.groups()) if share_class else re.sub("-USD$", "/USD", typed)
        if spelled not in self._instruments:
            is_symbol = re.fullmatch(r"[A-Z0-9][A-Z0-9./-]{0,30}", spelled)
            asset = self._get_if_there(f"/assets/{quote(spelled.replace('/', ''))}") if is_symbol else None
            if not asset:
                hint = f"see: alice-uta contract search --account {self.venue.account} --query NAME"
                raise NotFound(f'Alpaca has no "{typed[:50]}"', hint, code="unknown-symbol")
            if not _is_traded(asset):
                message = f"{asset['symbol']} is not traded through Alice: only tradable stocks and pairs in USD are"
                raise Refused(message, code="unsupported")
            self._instruments[spelled] = self._instruments[asset["symbol"]] = mapping.instrument(asset)
        return self._instruments[spelled]

    def abilities(self, instrument: Instrument) -> Abilities:
        stocks = {**_STOCKS, **_STOCKS_TAKE, "notional": instrument.qty_step < 1}
        return Abilities.model_validate(_CRYPTO if instrument.asset_class == "crypto" else stocks)

    def default_tif(self, instrument: Instrument, terms: Terms) -> TimeInForce:
        return "gtc" if terms.take_profit or terms.stop_loss else instrument.default_tif

    def objection(self, instrument: Instrument, terms: Terms) -> str | None:
        if instrument.asset_class == "crypto":
            return None
        has_legs, is_fraction = terms.take_profit or terms.stop_loss, terms.qty is None or terms.qty % 1
        rules = {
            "takes --take-profit and --stop-loss with whole shares only": has_legs and is_fraction,
            "ends legs with their order, so they need --tif gtc": has_legs and terms.tif != "gtc",
            "takes no legs with a trailing order or --extended-hours": has_legs
            and (terms.trail_percent or terms.extended_hours),
            "takes a fraction or a --notional only with --tif day": is_fraction and terms.tif != "day",
            "takes a trailing order for whole shares only": is_fraction and terms.trail_percent,
            "takes no --notional below 1": terms.notional and terms.notional < 1,
            "takes a --notional in whole cents": terms.notional and terms.notional * 100 % 1,
            "takes --extended-hours only with a limit order that is day or gtc": terms.extended_hours
            and (terms.type != "limit" or terms.tif not in ("day", "gtc")),
        }
        return next((f"Alpaca {rule}" for rule, is_broken in rules.items() if is_broken), None)

    def objection_to_amending(self, order: Order, qty: Decimal) -> str | None:
        terms = order.terms
        if order.parent_id or terms.take_profit or terms.stop_loss:
            return "Alpaca does not change the quantity of a bracket or its legs"
        is_fraction = "/" not in terms.symbol and (qty % 1 or (terms.qty or ZERO) % 1)
        return "Alpaca changes a quantity only from and to whole shares" if is_fraction else None

    @translated
    def search(self, query: str) -> list[Instrument]:
        return matching(query, self._catalogue)

    @translated
    def quote(self, symbol: str) -> Quote:
        if is_crypto := "/" in symbol:
            snapshot = self._data("v1beta3", "/crypto/us/snapshots", symbols=symbol)["snapshots"].get(symbol) or {}
        else:
            snapshot = self._data("v2", f"/stocks/{quote(symbol)}/snapshot")
        trade, book = snapshot.get("latestTrade"), snapshot.get("latestQuote") or {}
        bid, ask = nonzero(book.get("bp")), nonzero(book.get("ap"))
        prices = [(parse_moment(trade["t"]), number(trade["p"]))] if trade else []
        if is_crypto and bid and ask:  # a pair can go an hour without a trade here, while its book keeps moving
            prices.append((parse_moment(book["t"]), (bid + ask) / 2))
        if not prices:
            raise NotFound(f"Alpaca has no price for {symbol}", code="no-price")
        at, price = max(prices, key=lambda pair: pair[0])
        is_open = is_crypto or self._is_open()
        return Quote(symbol=symbol, price=price, bid=bid, ask=ask, source="Alpaca", as_of=at, market_open=is_open)

    @translated
    def bars(self, symbol: str, length: timedelta, start: datetime, end: datetime) -> PastBars:
        if "/" in symbol:
            return super().bars(symbol, length, start, end)
        span = {"start": start, **({"end": end} if self.now() - end > TOO_RECENT else {})}
        query = {name: f"{at:%Y-%m-%dT%H:%M:%SZ}" for name, at in span.items()}
        query |= {"timeframe": "1Day" if length.days else f"{length.seconds // 60}Min", "adjustment": "split"}

        def read(token: str | None) -> tuple[list[Json], str | None]:
            page = self._data("v2", f"/stocks/{quote(symbol)}/bars", **query, limit=BARS_PER_PAGE, page_token=token)
            return page["bars"] or [], page["next_page_token"]

        seconds = length.total_seconds()  # a day is stamped with New York's midnight
        rows = (
            [parse_moment(bar["t"]).timestamp() // seconds * seconds, *map(bar.get, "ohlcv")] for bar in paged(read)
        )
        return PastBars("USD", list(rows))

    @translated
    def clock(self) -> MarketClock:
        row = self._get("/clock")
        times = {name: parse_moment(row[name]) for name in ("next_open", "next_close")}
        return MarketClock(now=parse_moment(row["timestamp"]), is_open=row["is_open"], **times)

    @translated
    def holdings(self) -> Holdings:
        account, positions = self._get("/account"), tuple(map(mapping.position, self._get("/positions")))
        return Holdings(
            currency=account["currency"],
            cash=number(account["cash"]),
            equity=number(account["equity"]),
            buying_power=number(account["buying_power"]),
            positions=positions,
            source="Alpaca",
            as_of=self.now(),
        )

    @translated
    def open_orders(self) -> list[Order]:
        """A held stop is listed only under its entry, so filled entries are read as well.

        They are those of the exits that are open or known and, once for each connection, those of all that is held.
        """
        rows = list(self._orders(status="open"))
        found = {order.order_id: order for row in rows for order in mapping.family(row)}
        legs = (row for row in rows if row.get("order_class") in ("bracket", "oto") and not mapping.exits(row))
        loose = {row["id"]: row["symbol"] for row in legs}
        known = (each for each in self.venue.ledger.working().values() if each.parent_id and each.order_id not in found)
        loose |= {each.order_id: each.terms.symbol for each in known if not each.group.startswith(mapping.PAIR)}
        is_first = not (self._has_looked_back or self.throttle.is_hurried)
        held = (
            [row["symbol"] for row in self._get("/positions") if row["asset_class"] == "us_equity"] if is_first else []
        )
        symbols = ",".join(sorted({*loose.values(), *held}))
        for row in islice(self._orders(status="all", symbols=symbols), FURTHEST_BACK) if symbols else ():
            if mapping.exits(row):
                found |= {order.order_id: order for order in mapping.family(row)}
                loose = {id: symbol for id, symbol in loose.items() if id not in found}
            if not (loose or held):
                break
        self._has_looked_back |= is_first
        return [order for order in found.values() if order.is_working]

    @translated
    def order(self, order_id: str, symbol: str) -> Order | None:
        is_id = re.fullmatch(r"[0-9a-f-]{36}", order_id)
        row = self._get_if_there(f"/orders/{order_id}", nested="true") if is_id else None
        return mapping.with_legs(row) if row else None

    @translated
    def find(self, client_id: str, symbol: str) -> Order | None:
        row = self._get_if_there("/orders:by_client_order_id", client_order_id=client_id)
        return self.read_again(mapping.order(row)) if row else None

    @translated
    def activity(self, cursor: str | None) -> tuple[list[Activity], str | None]:
        window = Window.at(cursor, now := self.venue_time())
        fills = map(mapping.fill, self._activities("trade_activity", window.since))
        others = list(self._activities("non_trade_activity", window.reaching_back(BOOKED_WITHIN)))
        found: list[Activity] = [fill for fill in fills if "/" not in fill.symbol or fill.symbol.endswith("/USD")]
        found += mapping.bookings(others, self.venue.ledger.positions())
        return sorted(found, key=lambda each: each.at), window.moved_to(min(now, self.venue_time())).model_dump_json()

    def is_unbooked_fee(self, symbol: str, shortfall: Decimal) -> bool:
        """The fee leaves the coin at once, and is listed after the close."""
        fills, since = self.venue.ledger.fills(500, symbol)[0] if "/" in symbol else [], self.now() - BOOKED_WITHIN
        bought = sum((fill.qty for fill in fills if fill.side == "buy" and fill.at > since), ZERO)
        return shortfall <= bought * HIGHEST_CRYPTO_FEE

    @translated
    def place(self, terms: Terms, client_id: str) -> Order:
        with self.sending():
            row = self._call("POST", "/orders", mapping.request(terms, client_id))
        return mapping.with_legs(row)

    @translated
    def amend(self, order: Order, terms: Terms, client_id: str) -> Order:
        names = ["limit_price", "stop_price", *(["qty"] if terms.qty != order.terms.qty else [])]
        with self.sending():
            body = {**mapping.amounts(terms, *names), "client_order_id": client_id}
            row = self._call("PATCH", f"/orders/{order.order_id}", body)
        return mapping.order(row).but(parent_id=order.parent_id, replaces=order.order_id)

    def send_cancel(self, order: Order) -> None:
        try:
            self._call("DELETE", f"/orders/{order.order_id}", {})
        except APIError as error:  # a leg whose sibling was just cancelled is on its way out already
            if not re.search("pending[ _]cancel", str(error)):
                raise

    @translated
    def not_yet_cancelled(self) -> list[Order]:
        return [order for row in self._orders(status="open") for order in mapping.family(row) if order.is_working]

    @translated
    def quantities(self, symbols: Collection[str]) -> dict[str, Decimal]:
        held = {position.symbol: position.qty for position in map(mapping.position, self._get("/positions"))}
        return {symbol: held.get(symbol, ZERO) for symbol in symbols}

    def close(self) -> None:
        self._transport.close()

    def failure(self, error: Exception) -> AliceError | None:
        if not isinstance(error, APIError):
            return None
        if error.status_code in (401, 403):
            return self.bad_keys(_reason(error))
        return Unavailable(f"Alpaca answered {self.quoting(_reason(error))}")

    def refusal(self, error: Exception) -> str | None:
        """A refusal of the client id says that an order with it exists, which is for lookup to find."""
        is_refusal = isinstance(error, APIError) and error.status_code in (400, 401, 403, 404, 422)
        return _reason(error) if is_refusal and "client_order_id" not in str(error) else None

    @cached_property
    def _catalogue(self) -> list[Instrument]:
        assets = (
            row for kind in ("us_equity", "crypto") for row in self._get("/assets", status="active", asset_class=kind)
        )
        return [mapping.instrument(asset) for asset in assets if _is_traded(asset)]

    def _is_open(self) -> bool:
        if not self._hours or self.now() >= self._hours[0]:
            clock = self.clock()
            self._hours = (clock.next_close if clock.is_open else clock.next_open) or clock.now, clock.is_open
        return self._hours[1]

    def _orders(self, **query: str) -> Iterator[Json]:
        def read(before: str | None) -> tuple[list[Json], str | None]:
            rows = self._get("/orders", **query, nested="true", limit=ORDERS_PER_PAGE, before_order_id=before)
            listed = sum(1 + len(row.get("legs") or ()) for row in rows)  # legs may count towards the limit
            return rows, rows[-1]["id"] if listed >= ORDERS_PER_PAGE else None

        return paged(read)

    def _activities(self, category: str, since: datetime) -> Iterator[Json]:
        query = {"category": category, "after": f"{since:%Y-%m-%dT%H:%M:%SZ}", "direction": "asc"}

        def read(token: str | None) -> tuple[list[Json], str | None]:
            rows = self._get("/account/activities", **query, page_size=ACTIVITIES_PER_PAGE, page_token=token)
            return rows, rows[-1]["id"] if len(rows) >= ACTIVITIES_PER_PAGE else None

        return paged(read)

    def _get_if_there(self, path: str, **query: object) -> Any:
        try:
            return self._get(path, **query)
        except APIError as error:
            if error.status_code == 404 and '"code"' in str(error):  # a proxy's 404 proves nothing
                return None
            raise

    def _get(self, path: str, **query: object) -> Any:
        if (answer := self._call("GET", path, query)) is None:
            raise Unavailable("Alpaca's answer was empty", "try again")
        return answer

    def _call(self, method: str, path: str, fields: dict[str, Any]) -> Any:
        self.throttle.spend(SECONDS_PER_REQUEST, burst=BURST_SECONDS)
        return self._client._request(method, path, fields)

    def _data(self, version: str, path: str, **query: object) -> Any:
        self.throttle.spend(SECONDS_PER_REQUEST, burst=BURST_SECONDS, lane="data")
        return self._client.get(path, query, base_url=BaseURL.DATA, api_version=version)


def _is_traded(asset: Json) -> bool:
    """A coin is one position, whatever it was bought with, so only its pair in USD can be counted by the guards."""
    return bool(asset["tradable"]) and (asset["class"] == "us_equity" or asset["symbol"].endswith("/USD"))


def _reason(error: Any) -> str:
    try:
        return f"{error.status_code}, {error.message}"
    except (ValueError, LookupError, TypeError):
        return str(error.status_code)
