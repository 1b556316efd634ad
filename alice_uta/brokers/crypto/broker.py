"""A crypto venue as a broker. One coin is the account's cash, and every other is a position in its pair with that."""

import threading
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

import ccxt

from alice_uta.brokers.crypto import dialect, mapping
from alice_uta.brokers.crypto.binance import Binance
from alice_uta.brokers.crypto.bybit import Bybit
from alice_uta.brokers.crypto.dialect import Dialect, Wallet
from alice_uta.brokers.crypto.mapping import Json
from alice_uta.brokers.crypto.okx import Okx
from alice_uta.brokers.interface import BrokerContext, Rejected
from alice_uta.brokers.remote_broker import (
    LISTED_WITHIN,
    RemoteBroker,
    Window,
    from_millis,
    matching,
    nonzero,
    translated,
)
from alice_uta.brokers.transport import Transport, check_base_url
from alice_uta.core.holdings import Activity, Fill, Holdings, Position
from alice_uta.core.order_rules import Abilities
from alice_uta.core.orders import Order, Terms
from alice_uta.core.prices import ONE, ZERO, MarketClock, Quote
from alice_uta.settings import AccountSettings
from gateway.api import AliceError, BadInput, NotFound, Refused, Unavailable, did_you_mean, plain
from traderhub.market.instruments import Instrument

DIALECTS: dict[str, type[Dialect]] = {"binance": Binance, "bybit": Bybit, "okx": Okx}
LONGEST_HISTORY = timedelta(days=89)
MARKETS_KEPT = timedelta(hours=12)
MOVEMENTS_KEPT = timedelta(minutes=1)
DUST = Decimal("1e-7")

_SECRETS = {"apiKey": ("key", "API key"), "secret": ("secret", "secret"), "password": ("password", "API passphrase")}


class Crypto(RemoteBroker):
    poll = timedelta(seconds=10)
    remembers_for = timedelta(days=7)  # as far as Bybit looks back

    def __init__(self, venue: BrokerContext) -> None:
        self._dialect = _dialect_for(venue.settings(), keys := venue.keys())
        self._exchange = self._dialect.exchange
        super().__init__(venue, self._exchange.name, keys)
        self._exchange.session.close()
        self._exchange.session = Transport(self.throttle, self.settings.base_url)
        self._reckon, self._exchange.calculate_rate_limiter_cost = (
            self._exchange.calculate_rate_limiter_cost,
            self._pace,
        )
        self.lists_within = self.lists_within if self._dialect.is_tested else None
        self._loading = threading.Lock()
        self._loaded: datetime | None = None
        self._movements: tuple[datetime, list[Activity]] | None = None
        self._coins: dict[str, Decimal] = {}  # the wallet, as of the last read of activity
        self._touched: dict[str, datetime] = {}  # when each symbol last had an order sent or found
        self._is_new = True
        self._symbol_of: dict[str, str] = {}  # by the venue's order id

    @classmethod
    def needs(cls, settings: AccountSettings) -> dict[str, str]:
        if (name := settings.exchange or "") not in ccxt.exchanges:
            wrong = f'ccxt has no venue "{name[:40]}"{did_you_mean(name, ccxt.exchanges)}'
            raise BadInput(wrong if name else "--exchange is required", f"{', '.join(DIALECTS)} are tested")
        check_base_url(settings, paper_is_a_host=name != "okx")
        exchange = _dialect_for(settings, {}).exchange
        wanted = [name for name, is_required in exchange.requiredCredentials.items() if is_required]
        if exchange.precisionMode != ccxt.TICK_SIZE or not exchange.has["spot"] or set(wanted) - set(_SECRETS):
            message = f"{exchange.name} is not supported: Alice needs spot markets, fixed steps, and a key and secret"
            raise Refused(message, code="unsupported")
        kind = "demo" if settings.mode == "paper" else "live"
        return {_SECRETS[name][0]: f"{exchange.name} {kind} {_SECRETS[name][1]}" for name in wanted}

    @translated
    def instrument(self, symbol: str) -> Instrument:
        typed, markets, cash = symbol.strip().upper(), self._markets(), self._dialect.cash
        pair = typed.removesuffix("-SWAP").replace("-", "/")
        pair = pair if "/" in pair else f"{pair.removesuffix(cash)}/{cash}"
        market = markets.get(f"{pair}:{cash}" if typed.endswith("-SWAP") else pair)
        if not market:
            near = did_you_mean(pair, (name for name in markets if self._is_traded(markets[name])))
            hint = f"see: alice-uta contract search --account {self.venue.account} --query COIN"
            raise NotFound(f'{self.throttle.name} has no "{typed[:50]}"{near}', hint, code="unknown-symbol")
        if not self._is_traded(market):
            kinds = "spot pairs and linear perpetuals" if self._dialect.is_tested else "spot pairs"
            message = f"{market['symbol']} is not traded through {self.venue.account}, which takes {kinds} in {cash}"
            raise Refused(message, "for another coin as cash, add an account with --currency", code="unsupported")
        return mapping.instrument(market)

    @translated
    def abilities(self, instrument: Instrument) -> Abilities:
        return self._dialect.abilities(self._markets()[instrument.symbol])

    def objection(self, instrument: Instrument, terms: Terms) -> str | None:
        if not self._is_listed(instrument.symbol):
            return f"{self.throttle.name} has suspended {instrument.symbol}"
        if terms.tif == "fok" and not terms.limit_price:
            return f"{self.throttle.name} takes --tif fok only with a --limit-price"
        if terms.type == "market" and terms.side == "buy" and self._dialect.buys_by_cost():
            return f"{self.throttle.name} sizes a market buy by its cost, so give a --limit-price"
        return None

    @translated
    def search(self, query: str) -> list[Instrument]:
        return matching(query, (mapping.instrument(one) for one in self._markets().values() if self._is_traded(one)))

    @translated
    def quote(self, symbol: str) -> Quote:
        market, cash = self._market(symbol), self._dialect.cash
        ticker = self._exchange.fetch_ticker(symbol)
        fx = ONE if market["quote"] == cash else self._prices([market["quote"]]).get(market["quote"])
        if not (price := nonzero(ticker["last"])) or not fx or market["inverse"]:
            raise NotFound(f"{self.throttle.name} has no price for {symbol} in {cash}", code="no-price")
        return Quote(
            symbol=symbol,
            price=price,
            bid=nonzero(ticker["bid"]),
            ask=nonzero(ticker["ask"]),
            currency=market["quote"],
            multiplier=mapping.multiplier(market),
            fx=fx,
            is_margined=bool(market["swap"]),
            source=self.throttle.name,
            as_of=from_millis(ticker["timestamp"]) if ticker["timestamp"] else self.now(),
        )

    def clock(self) -> MarketClock:
        return MarketClock(now=self.now(), is_open=True)

    @translated
    def holdings(self) -> Holdings:
        """A perpetual adds to equity only what it has gained or lost."""
        wallet, cash = self._wallet(), self._dialect.cash
        coins = {coin: qty for coin, qty in sorted(wallet.coins.items()) if qty and coin != cash}
        prices = self._prices(coins)
        spot = [
            Position(symbol=pair, qty=qty, avg_cost=None, price=prices.get(coin), asset_class="crypto", currency=cash)
            for coin, qty in coins.items()
            if self._is_listed(pair := f"{coin}/{cash}")
        ]
        perpetuals = [position for position in wallet.perpetuals if position.currency == cash]
        worth = [*(position.value for position in spot), *(position.unrealized_pnl for position in perpetuals)]
        unvalued = [f"{plain(qty)} {coin}" for coin, qty in coins.items() if not self._is_listed(f"{coin}/{cash}")]
        gaps = [f"{one.symbol} is not a perpetual in {cash}" for one in wallet.perpetuals if one.currency != cash]
        gaps += [f"{one.symbol} has no price" for one in (*spot, *perpetuals) if one.price is None]
        return Holdings(
            currency=cash,
            cash=wallet.coins.get(cash, ZERO),
            equity=sum(filter(None, worth), wallet.coins.get(cash, ZERO)),
            buying_power=max(wallet.free, ZERO),
            positions=(*spot, *perpetuals),
            source=self.throttle.name,
            as_of=self.now(),
            gaps=tuple(gaps),
            unvalued=tuple(unvalued),
        )

    @translated
    def open_orders(self) -> list[Order]:
        self._markets()
        return [order for order in map(self._order, self._dialect.open_orders(self._in_play)) if order.is_working]

    @translated
    def order(self, order_id: str, symbol: str) -> Order | None:
        if symbol not in self._markets():  # delisted, which must not stop the rest of a sync
            return None
        known, id = self.venue.ledger.order(order_id), order_id.partition("@")[0]
        row = self._dialect.order(self._market(symbol), id, is_stop=known is not None and known.terms.has_trigger)
        return self._order(row) if row and row["id"] == id else None

    @translated
    def find(self, client_id: str, symbol: str) -> Order | None:
        row = self._dialect.find(self._market(symbol), client_id)
        self._touched[symbol] = self.now()
        return self._order(row) if row and row["clientOrderId"] == client_id else None

    @translated
    def activity(self, cursor: str | None) -> tuple[list[Activity], str | None]:
        markets, wallet = self._markets(), self._wallet()
        window, fills = Window.at(cursor, now := self.venue_time()), dict[str, Fill]()
        for row in self._dialect.trades(max(window.since, now - LONGEST_HISTORY), now, partial(self._in_play, wallet)):
            if (market := markets.get(row["symbol"])) and self._is_traded(market):
                fill = mapping.fill(row, market, self._id(row["order"] or row["id"], row["symbol"]))
                fills[fill.id] = fill
        new = [each for each in fills.values() if not self.venue.ledger.has_activity(each.id)]
        prices = self._prices({coin for each in new if (coin := mapping.third_coin(each))})
        found = [one for each in fills.values() for one in mapping.with_fee(each, prices.get(each.fee_currency))]
        found += self._moved(window, now, is_explained=self._explain(wallet, new))
        return sorted(found, key=lambda each: each.at), window.moved_to(now).model_dump_json()

    @translated
    def place(self, terms: Terms, client_id: str) -> Order:
        with self.sending():
            market, self._touched[terms.symbol] = self._market(terms.symbol), self.now()
            self.throttle.spend(dialect.SECONDS_PER_WRITE, burst=0.3, lane="writes")
            row = self._dialect.place(market, terms, client_id)
        if not row["id"] or row["status"] == "rejected":
            raise Unavailable(f"{self.throttle.name} answered without naming an order")
        id = self._id(row["id"], terms.symbol)
        return Order(order_id=id, client_id=client_id, terms=terms, status="submitted", placed_at=self.now())

    def amend(self, order: Order, terms: Terms, client_id: str) -> Order:
        raise Rejected(f"orders on {self.throttle.name} are cancelled and placed again, and not amended")

    def send_cancel(self, order: Order) -> None:
        if not (market := self._markets().get(order.terms.symbol)):
            raise Rejected(f"{self.throttle.name} does not list {order.terms.symbol}")
        self.throttle.spend(dialect.SECONDS_PER_WRITE, burst=0.3, lane="writes")
        self._dialect.cancel(market, order.order_id.partition("@")[0], is_stop=order.terms.has_trigger)

    @translated
    def not_yet_cancelled(self) -> list[Order]:
        return [order for order in map(self._order, self._dialect.not_yet_cancelled(self._in_play)) if order.is_working]

    @translated
    def quantities(self, symbols: Collection[str]) -> dict[str, Decimal]:
        """Coins cannot be sold short, so whatever a spot sale sells is held, and the wallet need not be read."""
        self._markets()
        perpetuals = self._dialect.perpetuals() if any(":" in symbol for symbol in symbols) else []
        held = {position.symbol: position.qty for position in perpetuals}
        return {symbol: held.get(symbol, ZERO) if ":" in symbol else Decimal("Infinity") for symbol in symbols}

    def close(self) -> None:
        self._exchange.session.close()

    def failure(self, error: Exception) -> AliceError | None:
        if self._dialect.is_about_keys(error):
            return self.bad_keys(error)
        if isinstance(error, ccxt.RateLimitExceeded | ccxt.DDoSProtection):
            return self.throttle.slowed_down(None)
        return Unavailable(self.quoting(error), "try again") if isinstance(error, ccxt.BaseError) else None

    def refusal(self, error: Exception) -> str | None:
        return str(error) if self._dialect.is_refusal(error) else None

    def _pace(self, api: Any, method: str, path: str, *rest: Any) -> int:
        """ccxt would sleep between any two requests. This waits only when a limit is near, and tells ccxt 0."""
        seconds = self._reckon(api, method, path, *rest) * self._exchange.rateLimit / 1000
        self._dialect.pace(self.throttle, api if isinstance(api, str) else api[0], method, path, seconds)
        return 0

    def _markets(self) -> dict[str, Json]:
        with self._loading:
            if not self._loaded or (abs(self.now() - self._loaded) > MARKETS_KEPT and not self.throttle.is_hurried):
                quotes = {market["quote"] for market in self._exchange.load_markets(reload=True).values()}
                self._dialect.cash = self.settings.currency or ("USDT" if "USDT" in quotes else "USD")
                if self._dialect.cash not in quotes:
                    raise BadInput(
                        f"{self.throttle.name} has no pairs in {self._dialect.cash}", "give another --currency"
                    )
                self._loaded = self.now()
        markets: dict[str, Json] = self._exchange.markets
        return markets

    def _market(self, symbol: str) -> Json:
        if not (market := self._markets().get(symbol)):
            raise NotFound(f"{self.throttle.name} does not list {symbol}", code="unknown-symbol")
        return market

    def _is_listed(self, symbol: str) -> bool:
        return symbol in self._markets() and self._markets()[symbol]["active"] is not False

    def _is_traded(self, market: Json) -> bool:
        is_perpetual = self._dialect.is_tested and market["swap"] and market["linear"]
        return bool(market["quote"] == self._dialect.cash and (market["spot"] or is_perpetual))

    def _wallet(self) -> Wallet:
        self._markets()
        return self._dialect.wallet(had_perpetuals=any(":" in symbol for symbol in self.venue.ledger.positions()))

    def _prices(self, coins: Iterable[str]) -> dict[str, Decimal]:
        pairs = {pair: coin for coin in coins if self._is_listed(pair := f"{coin}/{self._dialect.cash}")}
        if len(pairs) > 1 and self._exchange.has["fetchTickers"]:
            tickers = self._exchange.fetch_tickers(list(pairs))
        else:
            tickers = {pair: self._exchange.fetch_ticker(pair) for pair in pairs}
        return {pairs[pair]: price for pair in pairs if (price := nonzero(tickers.get(pair, {}).get("last")))}

    def _explain(self, wallet: Wallet, fills: Iterable[Fill]) -> bool:
        """Whether these fills are all that has changed the wallet since this was last asked."""
        expected, self._coins = Counter(self._coins), dict(wallet.coins)
        for fill in fills:
            bought = ZERO if fill.is_margined else fill.qty if fill.side == "buy" else -fill.qty
            expected.update({fill.symbol.partition("/")[0]: bought, fill.currency: -bought * fill.price})
            expected.subtract({fill.fee_currency: fill.fee})
        expected.subtract(wallet.coins)
        return all(abs(difference) < DUST for difference in expected.values())

    def _in_play(self, wallet: Wallet | None = None) -> list[str]:
        """The symbols that may have traded: with an order now or lately, or held in another size than is recorded."""
        wallet, ours = wallet or self._wallet(), self.venue.ledger.positions()
        held = {f"{coin}/{self._dialect.cash}": qty for coin, qty in wallet.coins.items()}
        held |= {position.symbol: position.qty for position in wallet.perpetuals}
        symbols = {symbol for symbol in {*held, *ours} if held.get(symbol, ZERO) != ours.get(symbol, ZERO)}
        symbols |= {order.terms.symbol for order in self.venue.ledger.working().values()}
        if self._is_new:  # a repair may have kept an order and lost its fills
            lacking = filter(
                None, (self.venue.ledger.order(id) for id, _ in self.venue.ledger.unexplained_fills(anyones=True))
            )
            self._touched |= {order.terms.symbol: self.now() for order in lacking}
            self._is_new = False
        symbols |= {symbol for symbol, at in list(self._touched.items()) if self.now() - at < LISTED_WITHIN}
        return sorted(filter(self._is_listed, symbols))

    def _moved(self, window: Window, now: datetime, *, is_explained: bool) -> list[Activity]:
        """Transfers and funding are costly to list, so the last list serves for a minute while fills explain all."""
        if not (self._movements and is_explained) or abs(now - self._movements[0]) >= MOVEMENTS_KEPT:
            since, cash = max(window.reaching_back(timedelta(days=1)), now - LONGEST_HISTORY), self._dialect.cash
            moved = [one for one in self._dialect.movements(since, now) if not self.venue.ledger.has_activity(one.id)]
            prices = self._prices({one.coin for one in moved})
            counted = (one for one in moved if one.amount and one.coin in (cash, *prices))
            self._movements = now, [mapping.movement(one, cash, prices.get(one.coin)) for one in counted]
        return self._movements[1]

    def _order(self, row: Json) -> Order:
        order = mapping.order(row, self.now())
        id = self._id(order.order_id, order.terms.symbol)
        if not row["timestamp"] and (known := self.venue.ledger.order(id)):
            order = order.but(placed_at=known.placed_at)
        return order.but(order_id=id)

    def _id(self, id: str, symbol: str) -> str:
        """Binance numbers each symbol's orders apart. The second to have an id gets its symbol added."""
        known = self.venue.ledger.order(id)
        first = known.terms.symbol if known else self._symbol_of.setdefault(id, symbol)
        return id if first == symbol else f"{id}@{symbol}"


def _dialect_for(settings: AccountSettings, keys: dict[str, str]) -> Dialect:
    name = settings.exchange or ""
    return DIALECTS.get(name, Dialect)(name, keys, is_paper=settings.mode == "paper")
