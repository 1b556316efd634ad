"""The simulator as a broker, and the controls that move its prices and its clock."""

import contextlib
import heapq
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import groupby, repeat
from typing import TYPE_CHECKING

from alice_uta.brokers.interface import BrokerContext
from alice_uta.brokers.sim import wallet
from alice_uta.brokers.sim.bar_source import BarSource, Range
from alice_uta.brokers.sim.base import Simulated, has_old_rates, standing_of
from alice_uta.brokers.sim.exchange import Exchange
from alice_uta.brokers.sim.generated import GENERATED, close_of
from alice_uta.brokers.sim.matching import Candle
from alice_uta.brokers.sim.restating import PRICE_PLACES
from alice_uta.brokers.sim.store import CorporateAction, Origin, Price, Standing, State, Step
from alice_uta.core.holdings import Holdings, Position
from alice_uta.core.orders import Order, Terms
from alice_uta.core.prices import ONE, ZERO, MarketClock, Option, Quote
from gateway.api import AliceError, BadInput, NotFound, did_you_mean
from gateway.api.values import rounded
from traderhub.market.actions import Action, as_ratio
from traderhub.market.bars.folder import BarFolder, Imports
from traderhub.market.instruments import CURRENCIES, Instrument, identify
from traderhub.market.rates import Rates
from traderhub.market.symbols import spelled

if TYPE_CHECKING:
    from traderhub.market.bars.intervals import Interval
    from traderhub.market.bars.reader import BarFile

LONGEST_ADVANCE = timedelta(days=100 * 366)
BARS_GO_STALE = timedelta(days=7)  # or once the next bar is overdue, if they are longer

_FROM_FILES = ("loaded bars", "imported bars")


class Simulator(Simulated[Exchange]):
    modes = ("sim",)

    def __init__(self, venue: BrokerContext) -> None:
        super().__init__(venue)
        self._source = BarSource(BarFolder(venue.folder / "bars"), venue.services.get(Imports))

    @cached_property
    def is_replay(self) -> bool:
        if self.venue.settings().start or not self._store.journal.path.exists():
            return bool(self.venue.settings().start)
        with self._store.reading() as state:
            return bool(state.standing and state.standing.is_replay)

    def spelling(self, typed: str) -> str:
        """That of research, unless the account has the symbol under another, as format 0.1 kept BTC-USD."""
        usual, own = identify(typed).symbol, spelled(typed)
        if own == usual and "/" not in usual:
            return usual
        known = self._own_symbols()
        return own if own in known else next((each for each in sorted(known) if identify(each).symbol == usual), usual)

    def instrument(self, symbol: str) -> Instrument:
        quote = self.quote(self.spelling(symbol))
        return self._listed(quote.symbol).but(currency=quote.currency)

    def search(self, query: str) -> list[Instrument]:
        found = map(self._listed, self._symbols())
        return [one for one in found if query.strip().lower() in f"{one.symbol} {one.name or ''}".lower()]

    def quote(self, symbol: str) -> Quote:
        with self._state() as state:
            price, now = self._price(state, symbol), self._now(state)
        return Quote(
            symbol=symbol,
            price=price.price,
            currency=price.currency,
            fx=price.fx,
            source=f"sim ({price.origin})",
            as_of=price.at,
            stale=self._is_overdue(symbol, price, now),
            option=Option.named(symbol),
            fills_next_bar=self.is_replay and price.origin != "set by hand",
        )

    def clock(self) -> MarketClock:
        with self._state() as state:
            return MarketClock(now=self._now(state), is_open=True)

    def holdings(self) -> Holdings:
        with self._state() as state:
            return self._holdings(self._exchange(state))

    def place(self, terms: Terms, client_id: str) -> Order:
        with self._trading() as exchange, self._store.reading() as state:
            exchange.prices[terms.symbol] = self._price(state, terms.symbol)
            return exchange.place(terms, client_id)

    def set_price(self, symbol: str, price: Decimal, liquidity: Decimal | None = None) -> None:
        """The price jumps, as at an open: a stop that it passes fills at the new price."""
        with self._changing() as exchange:
            candle = Candle.flat(exchange.now, price)
            exchange.trade(
                {symbol: candle}, {symbol: self._mark(exchange, symbol, "set by hand", candle).but(liquidity=liquidity)}
            )
            if "/" in symbol:
                self._revalue(exchange)

    def load(self, symbol: str, bars: "BarFile", interval: "Interval | None", currency: str | None) -> None:
        """Bars up to the account's clock give the price. Later ones wait for `advance`."""
        from traderhub.market.bars import imports

        with self._changing() as exchange:
            imports.add(self._source.own, symbol, bars, interval, currency=currency)
            if latest := self._source.latest(symbol, "loaded bars", exchange.now):
                exchange.prices[symbol] = self._mark(exchange, symbol, "loaded bars", latest)

    def schedule(self, action: CorporateAction, *, is_dated: bool) -> bool:
        """Returns whether it took effect at once, as one for today does."""
        with self._changing() as exchange, self._store.reading() as state:
            price = exchange.prices[action.symbol] = self._price(state, action.symbol)
            if action.kind == "split" and price.origin == "generated":
                message = f"{action.symbol} has generated prices, which would not follow a split"
                raise BadInput(message, "use a symbol whose price you set or load")
            recorded = self._source.actions(action.symbol, price.origin) if price.origin in _FROM_FILES else []
            is_known = any((each.kind, each.on) == (action.kind, action.on) for each in recorded)
            if (is_dated or is_known) and price.origin in _FROM_FILES and price.at.date() == action.on:
                message = f"the bar of {action.on} has been played, and a {action.kind} comes before that day's open"
                raise BadInput(message, "give it before advancing to that day")
            if action.on < exchange.now.date():
                raise BadInput(f"{action.on} is before the account's clock, {exchange.now.date()}", "leave out --on")
            if action.on == exchange.now.date():
                exchange.enact(action)
                return True
            exchange.actions = tuple(dict.fromkeys((*exchange.actions, action)))
            if price.origin in _FROM_FILES:  # for research within the replay
                self._source.own.record(action.symbol, [Action(**action.model_dump(exclude={"symbol"}))])
            return False

    def advance(self, day: date, closes: list[Holdings]) -> int:
        """Play every bar up to a day's close, and return how many. From then on the account is a replay.

        The account as it sets out, and at the close of each day with a bar, is added to `closes`.
        """
        with self._changing() as exchange:
            if not timedelta(0) <= close_of(day) - exchange.now <= LONGEST_ADVANCE:
                clock = f"the clock of {self.venue.account} is at {exchange.now.date()}"
                message = f"{clock}, and goes only forwards, by up to 100 years"
                hint = f"to replay the past: alice-uta account add --id replay --broker sim --start {day}"
                raise BadInput(message, hint)
            exchange.standing = exchange.standing.but(is_replay=True)
            closes.append(self._holdings(exchange))
            played = self._play(exchange, close_of(day), closes)
            self._revalue(exchange)
        self.is_replay = True
        return played

    @property
    def has_bars(self) -> bool:
        return bool(self._source.own.symbols() or (self.is_replay and self._source.imports.symbols()))

    def days(self, symbol: str, since: date) -> tuple[str, dict[date, Range], list[CorporateAction]]:
        """The source, each day up to the account's clock as it traded, and the actions that are recorded."""
        if not (origin := self._source.origin(symbol := self.spelling(symbol), is_replay=self.is_replay)):
            message = f"{self.venue.account} has no bars of {symbol}; `alice-uta sim load` gives it some"
            raise NotFound(message, code="no-data")
        with self._state() as state:
            until = standing_of(state).played_to
        ranges = self._source.ranges(symbol, origin, close_of(since - timedelta(days=1)), until)
        return (
            f"sim ({origin})",
            ranges,
            [each for each in self._source.actions(symbol, origin) if each.on <= until.date()],
        )

    def _play(self, exchange: Exchange, until: datetime, closes: list[Holdings] | None = None) -> int:
        played, after, origins = 0, exchange.standing.played_to, self._moving(exchange)
        self._follow_the_record(exchange, origins, until)
        currencies = {symbol: self._currency_of(exchange, symbol, origin) for symbol, origin in origins.items()}
        series = (
            zip(self._source.between(symbol, origin, after, until), repeat(symbol))
            for symbol, origin in origins.items()
        )
        for day, bars in groupby(heapq.merge(*series, key=lambda bar: bar[0].at), lambda bar: bar[0].at.date()):
            _pass_days(exchange, day - timedelta(days=1), opening=day)
            rates = self._rates_on(exchange, day, currencies)
            for _, together in groupby(bars, lambda bar: bar[0].at):
                candles, marks = {symbol: candle for candle, symbol in together}, {}
                for symbol, each in candles.items():
                    if origins[symbol] == "imported bars" and exchange.is_in_use(symbol):
                        self._source.require_explained(symbol, exchange.prices[symbol].price, each)
                    unit = {"currency": currencies[symbol], "fx": rates[currencies[symbol]]}
                    marks[symbol] = Price(price=each.close, at=each.at, origin=origins[symbol], **unit)
                exchange.trade(candles, marks)
                played += len(candles)
            exchange.revalue(rates)
            if closes is not None:
                closes.append(self._holdings(exchange))
        for id, resting in list(exchange.resting.items()) if until > after else ():
            if resting.order.terms.symbol not in origins:
                exchange.open_session(id, until.date())
        _pass_days(exchange, until.date(), opening=until.date())
        exchange.standing, exchange.now = exchange.standing.but(played_to=until), until
        for symbol in origins.keys() & exchange.prices.keys():
            exchange.prices[symbol] = exchange.prices[symbol].but(
                ahead=self._source.ahead(symbol, origins[symbol], until)
            )
        return played

    def _follow_the_record(self, exchange: Exchange, origins: dict[str, Origin], until: datetime) -> None:
        """Line up the actions that fall due. A later split that has been recorded meanwhile changes today's shares."""
        after = exchange.standing.played_to
        for symbol in origins.keys() & exchange.prices.keys():
            was, now = exchange.prices[symbol].ahead, self._source.ahead(symbol, origins[symbol], after)
            if was != now:
                exchange.split(symbol, as_ratio(was / now))
        recorded = (action for symbol, origin in origins.items() for action in self._source.actions(symbol, origin))
        scheduled = {(each.symbol, each.kind, each.on) for each in exchange.actions}
        due = (each for each in recorded if after.date() < each.on <= until.date())
        if new := [each for each in due if (each.symbol, each.kind, each.on) not in scheduled]:
            exchange.actions = (*exchange.actions, *new)

    def _rates_on(self, exchange: Exchange, day: date, currencies: dict[str, str]) -> dict[str, Decimal]:
        """A symbol that is neither held nor on order keeps its last rate where there is no newer."""
        needed = self._foreign(exchange) if exchange.standing.is_replay else set()
        rates = {code: self._rate(exchange, code, day) for code in needed}
        for symbol, code in sorted(currencies.items(), key=lambda pair: not exchange.is_in_use(pair[0])):
            try:
                rates[code] = rates.get(code) or self._rate(exchange, code, day)
            except AliceError:
                if exchange.is_in_use(symbol) or symbol not in exchange.prices:
                    raise
                rates[code] = exchange.prices[symbol].fx
        return rates

    def _moving(self, exchange: Exchange) -> dict[str, Origin]:
        """The symbols whose bars are played: all of its own, and the others once the account has used them."""
        used = {
            symbol: each.origin
            for symbol, each in exchange.prices.items()
            if each.origin in ("generated", "imported bars")
        }
        there: dict[str, Origin] = {
            symbol: origin
            for symbol, origin in used.items()
            if origin == "generated" or self._source.imports.intervals(symbol)
        }
        there.update(dict.fromkeys(self._source.own.symbols(), "loaded bars"))
        return dict(sorted(there.items()))

    @contextlib.contextmanager
    def _state(self) -> Iterator[State]:
        """Opens the account on first use, and keeps one that follows the real clock up to date."""
        with self._store.reading() as state:
            yesterday = close_of(self._clock.now().date() - timedelta(days=1))
            if not state.standing:
                settings = self.venue.settings()
                opened = close_of(settings.start) if settings.start else yesterday
                opening = Standing(cash=settings.cash, played_to=opened, is_replay=bool(settings.start))
                self._store.append(Step(standing=opening))
            elif not state.standing.is_replay and state.standing.played_to < yesterday:
                exchange = self._exchange(state)
                self._play(exchange, yesterday)
                exchange.now = self._clock.now()
                with contextlib.suppress(AliceError):  # holdings say so once a rate is old
                    self._revalue(exchange)
                self._store.append(exchange.step())
            yield state

    def _exchange(self, state: State) -> Exchange:
        return Exchange(self._setup, state, self._now(state))

    def _now(self, state: State) -> datetime:
        standing = standing_of(state)
        return standing.played_to if standing.is_replay else self._clock.now()

    def _price(self, state: State, symbol: str) -> Price:
        if symbol in state.prices:
            return state.prices[symbol]
        origin, account = self._source.origin(symbol, is_replay=self.is_replay), self.venue.account
        if origin and (latest := self._source.latest(symbol, origin, standing_of(state).played_to)):
            return self._mark(self._exchange(state), symbol, origin, latest)
        if origin:
            message = f"{account}:{symbol} has no price yet: its bars begin after {self._now(state).date()}"
            raise NotFound(message, f"see: alice-uta sim advance --account {account} --to DATE", code="no-price-yet")
        message = f"{account}:{symbol} has no price{did_you_mean(symbol, self._symbols())}"
        hint = f"set one: alice-uta sim price --alice-id {account}:{symbol} --price 100"
        raise NotFound(message, hint, code="no-price")

    def _is_overdue(self, symbol: str, price: Price, now: datetime) -> bool:
        if not (self.is_replay and price.origin in _FROM_FILES and now - price.at > BARS_GO_STALE):
            return False
        is_there = self._source.origin(symbol, is_replay=True) == price.origin
        last = self._source.latest(symbol, price.origin, now) if is_there else None
        return not (last and last.began and now - price.at <= last.at - last.began + timedelta(days=3))

    def _mark(self, exchange: Exchange, symbol: str, origin: Origin, candle: Candle) -> Price:
        currency = self._currency_of(exchange, symbol, origin)
        is_its_own_rate = symbol == f"{self.currency}/{currency}"
        fx = ONE / candle.close if is_its_own_rate else self._rate(exchange, currency)
        played = self._moving(exchange).get(symbol) if origin == "set by hand" else origin
        ahead = self._source.ahead(symbol, played, exchange.standing.played_to) if played else ONE
        return Price(price=candle.close, at=candle.at, origin=origin, currency=currency, fx=fx, ahead=ahead)

    def _currency_of(self, exchange: Exchange, symbol: str, origin: Origin) -> str:
        """The account's, unless the bars or the pair say otherwise. A symbol keeps the one that it began with."""
        if known := exchange.prices.get(symbol):
            return known.currency
        said = self._source.currency(symbol, origin) if origin in _FROM_FILES else None
        counter = symbol.partition("/")[2]
        return said or (counter if counter in CURRENCIES else self.currency)

    def _foreign(self, exchange: Exchange) -> set[str]:
        priced = (exchange.prices[symbol].currency for symbol, lot in exchange.lots.items() if lot.qty)
        return {*priced, *(code for code, each in exchange.standing.foreign.items() if each.amount)} - {self.currency}

    def _revalue(self, exchange: Exchange) -> None:
        exchange.revalue({code: self._rate(exchange, code) for code in self._foreign(exchange)})

    def _rate(self, exchange: Exchange, currency: str, on: date | None = None) -> Decimal:
        """A pair that the account has a price for comes first. A replay goes by its own day."""
        if currency == self.currency:
            return ONE
        if own := exchange.prices.get(f"{currency}/{self.currency}"):
            return own.price
        if own := exchange.prices.get(f"{self.currency}/{currency}"):
            return ONE / own.price
        if not (day := on or (exchange.now.date() if exchange.standing.is_replay else None)):
            return super()._rate(exchange, currency)
        return self.venue.services.get(Rates).daily(currency, self.currency, day, day).on(day)

    def _holdings(self, exchange: Exchange) -> Holdings:
        positions = tuple(
            Position(
                symbol=symbol,
                qty=lot.qty,
                avg_cost=rounded(lot.avg_cost, PRICE_PLACES),
                price=exchange.prices[symbol].price,
                currency=exchange.prices[symbol].currency,
                fx=exchange.prices[symbol].fx,
                asset_class=self._identified(symbol).asset_class,
                option=Option.named(symbol),
            )
            for symbol, lot in sorted(exchange.lots.items())
            if lot.qty
        )
        standing = exchange.standing
        return Holdings(
            currency=exchange.currency,
            cash=standing.cash,
            balances=wallet.balances(standing, exchange.currency) if standing.foreign else {},
            equity=standing.cash + sum((position.value or ZERO for position in positions), ZERO),
            buying_power=max(exchange.buying_power(), ZERO),
            positions=positions,
            source="sim",
            as_of=exchange.now,
            stale=has_old_rates(standing, exchange.now),
        )

    def _listed(self, symbol: str) -> Instrument:
        name = f"{GENERATED[symbol][0]} (generated)" if symbol in GENERATED else None
        return self._tradable(self._identified(symbol).but(name=name))

    def _own_symbols(self) -> set[str]:
        with self._state() as state:
            return {*state.prices, *self._source.own.symbols()}

    def _symbols(self) -> list[str]:
        """Those that have a price by now."""
        with self._state() as state:
            priced, until = {*state.prices, *GENERATED}, standing_of(state).played_to
        for symbol in {
            *self._source.own.symbols(),
            *(self._source.imports.symbols() if self.is_replay else ()),
        } - priced:
            if (origin := self._source.origin(symbol, is_replay=self.is_replay)) and self._source.latest(
                symbol, origin, until
            ):
                priced.add(symbol)
        return sorted(priced)


def _pass_days(exchange: Exchange, through: date, *, opening: date) -> None:
    """End day orders up to `through`, and enact what falls due by the open of `opening`."""
    exchange.end_day(through)
    if due := [action for action in exchange.actions if action.on <= opening]:
        exchange.actions = tuple(action for action in exchange.actions if action.on > opening)
        for action in sorted(due, key=lambda action: (action.on, action.kind == "dividend")):
            exchange.now = close_of(action.on - timedelta(days=1)) + timedelta(seconds=1)
            exchange.enact(action)
