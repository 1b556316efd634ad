"""The simulator's rules in a real market: its hours, its spread, and what happened while nobody looked."""

import math
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from alice_uta.brokers.interface import Rejected
from alice_uta.brokers.sim.exchange import Exchange, Setup
from alice_uta.brokers.sim.matching import Candle, Resting
from alice_uta.brokers.sim.store import CorporateAction, Price, State
from alice_uta.core.holdings import Fill, Split
from alice_uta.core.orders import Order, Terms
from traderhub.market.actions import times
from traderhub.market.sessions import Hours

LAST_BARS_ARRIVE = timedelta(minutes=25)  # after the bell
NOTED_EVERY = timedelta(hours=1)  # how far an order that nothing has touched may fall behind in the journal


class MarketUpdate(NamedTuple):
    """What the market has done with one symbol. Candles are in today's shares, and `at` is when each began."""

    price: Price
    hours: Hours
    is_fresh: bool
    actions: Sequence[CorporateAction] = ()
    candles: Sequence[Candle] = ()
    gap: str | None = None  # why the candles stop short


class PaperExchange(Exchange):
    def __init__(
        self, setup: Setup, state: State, now: datetime, moves_since: Callable[[str, datetime], list[Fill | Split]]
    ) -> None:
        super().__init__(setup, state, now)
        self._moves_since = moves_since
        self._present = now
        self._updates: dict[str, MarketUpdate] = {}

    @property
    def is_changed(self) -> bool:
        """A new price alone is not worth a line of the journal."""
        pairs = ((self._before.prices.get(symbol), self.prices[symbol]) for symbol in self._updates)
        checked = (was and (was.checked, was.taken) != (now.checked, now.taken) for was, now in pairs)
        return bool(self._changed or self._activities or self.standing != self._before.standing) or any(checked)

    def follow(self, symbol: str, update: MarketUpdate) -> None:
        """Play what is new in order. The quote applies only once the bars before it have."""
        self._updates[symbol] = update
        self._mark(symbol, update.price)
        due = sorted(update.actions, key=lambda action: (action.on, action.kind == "dividend"))
        for candle in update.candles:
            due = self._enact_until(candle.at.astimezone(update.hours.zone).date(), due, update.hours)
            ratio = _ratio(due)
            self._play(symbol, Candle._make((candle.at, *(times(price, ratio) for price in candle[1:5]), None, None)))
        self._enact_until(date.max, due, update.hours)
        self._mark(symbol, update.price)
        if not update.gap:
            self._meet_quote(symbol, update)
        self.now = self._present

    def place(self, terms: Terms, client_id: str) -> Order:
        self._require_market(terms)
        return super().place(terms, client_id)

    def amend(self, order_id: str, terms: Terms) -> Order:
        self._require_market(terms)
        if gap := self._updates[terms.symbol].gap:
            raise Rejected(f"it may have filled already: {gap}")
        return super().amend(order_id, terms)

    def _require_market(self, terms: Terms) -> None:
        update = self._updates[terms.symbol]
        if not update.is_fresh:
            raise Rejected(
                f"the last price of {terms.symbol} is from {update.price.at:%Y-%m-%d %H:%M} UTC, and is stale"
            )
        if terms.tif in ("ioc", "fok") and not update.hours.is_open(self.now):
            raise Rejected(f"the market of {terms.symbol} is shut, so nothing can fill at once ({terms.tif})")

    def _enact_until(self, day: date, due: list[CorporateAction], hours: Hours) -> list[CorporateAction]:
        while due and due[0].on <= day:
            action, *due = due
            self.now = datetime.combine(action.on, time(), hours.zone).astimezone(UTC)
            self._enact_perhaps_late(action)
        return due

    def _enact_perhaps_late(self, action: CorporateAction) -> None:
        """It is owed on what was held before its open. New shares of a position that has been sold are paid in cash."""
        symbol, now = action.symbol, self.held(action.symbol)
        since, then = self._moves_since(symbol, self.now), now
        for move in reversed(since):
            if isinstance(move, Fill):
                then -= move.position_change
            elif move.at > self.now:
                then /= move.ratio
        owed, fills = times(then, action.ratio) - then, [each for each in since if isinstance(each, Fill)]
        if action.kind == "dividend":
            self._pay(symbol, then * action.amount)
        elif fills and now * (now + owed) <= 0:
            self._pay(symbol, owed * fills[0].price)
        elif owed or any(each.order.placed_at <= self.now for each in self._stops_first(symbol)):
            self.split(symbol, action.ratio, Fraction(now + owed) / Fraction(now) if fills else None)

    def _mark(self, symbol: str, price: Price) -> None:
        self.prices[symbol] = price.but(sold_on=self.prices[symbol].sold_on) if symbol in self.prices else price

    def _fill(self, resting: Resting, qty: Decimal, price: Decimal) -> None:
        """What has been sold is watched for a while, for a split or a dividend that is listed late."""
        super()._fill(resting, qty, price)
        if not self.held(symbol := resting.order.terms.symbol) and "/" not in symbol:
            self.prices[symbol] = self.prices[symbol].but(sold_on=self.now.date())

    def _play(self, symbol: str, candle: Candle) -> None:
        self._expire(symbol, candle.at)
        self.now = candle.at + timedelta(seconds=1)  # so that a bar which changed an order is never played on it again
        for order_id in self._waiting(symbol, candle.at):
            if order_id in self.resting:
                self._try(order_id, candle)
            if (resting := self.resting.get(order_id)) and resting.seen and candle.at - resting.seen > NOTED_EVERY:
                self._keep(resting)

    def _meet_quote(self, symbol: str, update: MarketUpdate) -> None:
        self._expire(symbol, self._present - LAST_BARS_ARRIVE)
        if update.is_fresh and update.hours.is_open(self._present):
            self._expire(symbol, update.price.at)
            self.now = update.price.at
            for order_id in self._waiting(symbol, self.now):
                if resting := self.resting.get(order_id):
                    self._try(order_id, Candle.flat(self.now, update.price.taken_by(resting.order.terms.sign)))

    def _waiting(self, symbol: str, at: datetime) -> list[str]:
        return [each.order.order_id for each in self._stops_first(symbol) if each.seen and each.seen <= at]

    def _expire(self, symbol: str, at: datetime) -> None:
        for resting in self._stops_first(symbol):
            if resting.expires and resting.expires <= at:
                self.finish(resting.order.order_id, "expired", "its day ended")

    def _open(self, terms: Terms, *, client_id: str | None = None, parent_id: str | None = None) -> Resting:
        """A day order that is placed while the market is shut is good for its next session."""
        resting = super()._open(terms, client_id=client_id, parent_id=parent_id)
        expires = self._updates[terms.symbol].hours.next_close(self.now) if terms.tif == "day" else None
        return self._keep(resting.but(session=None, expires=expires))

    def _keep(self, resting: Resting) -> Resting:
        return super()._keep(resting.but(seen=max(self.now, resting.seen or self.now)))

    def _offer(self, resting: Resting) -> Order:
        is_open = self._updates[resting.order.terms.symbol].hours.is_open(self.now)
        return super()._offer(resting) if is_open else resting.order


def _ratio(actions: Sequence[CorporateAction]) -> Fraction:
    return math.prod((action.ratio for action in actions), start=Fraction(1))
