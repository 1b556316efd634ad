"""The simulator's rules. An `Exchange` works on a copy of the state, and yields one `Step` to be stored."""

from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from alice_uta.brokers.interface import Rejected
from alice_uta.brokers.sim import wallet
from alice_uta.brokers.sim.matching import Candle, Resting, match, rest_of, turn
from alice_uta.brokers.sim.restating import PRICE_PLACES, after_fill, after_split
from alice_uta.brokers.sim.store import CorporateAction, Lot, Price, State, Step
from alice_uta.core.holdings import Activity, CashFlow, Fill, Split
from alice_uta.core.orders import Order, OrderStatus, Side, Terms
from alice_uta.core.prices import HUNDRED, ONE, ZERO, to_step
from alice_uta.settings import Costs
from gateway.api.values import rounded
from traderhub.market.actions import times
from traderhub.market.money import Amount

QTY_STEP = Decimal("0.00000001")
CENT = Decimal("0.01")

_FLAT = Lot.model_construct(qty=ZERO, avg_cost=ZERO)


class Setup(NamedTuple):
    account: str
    currency: str
    costs: Costs


class Exchange:
    """A cash account: a buy needs the cash, and a short sale needs as much again as it brings in.

    An order meets only prices that come after it. In a replay that is the next bar, unless the price was set by hand.
    """

    def __init__(self, setup: Setup, state: State, now: datetime) -> None:
        assert state.standing
        self._account, self.currency, self._costs = setup
        self._before = state
        self.now, self.standing, self.actions = now, state.standing, state.actions
        self.lots, self.prices, self.resting = dict(state.lots), dict(state.prices), dict(state.resting)
        self._changed: dict[str, Resting] = {}
        self._activities: list[Activity] = []

    def step(self) -> Step:
        before = self._before
        return Step(
            standing=self.standing,
            lots={symbol: lot for symbol, lot in self.lots.items() if lot is not before.lots.get(symbol)},
            prices={symbol: price for symbol, price in self.prices.items() if price is not before.prices.get(symbol)},
            orders=list(self._changed.values()),
            activities=self._activities,
            actions=None if self.actions is before.actions else self.actions,
        )

    def held(self, symbol: str) -> Decimal:
        return self.lots.get(symbol, _FLAT).qty

    def buying_power(self, but_for: str | None = None) -> Decimal:
        """A sale that waits for the open counts as made, since it pays for the orders after it."""
        orders = [resting.order for resting in self.resting.values() if resting.order.order_id != but_for]
        reserved = sum((self._outlay(order.terms, order.remaining or ZERO) for order in orders), ZERO)
        for order in (each for each in orders if each.terms.type == "market" and self.waits(each.terms.symbol)):
            terms, mark = order.terms, self.prices[order.terms.symbol]
            closing = min(order.remaining or ZERO, max(-terms.sign * self.held(terms.symbol), ZERO))
            reserved -= closing * mark.price * mark.fx
        return self._free_cash() - reserved

    def is_in_use(self, symbol: str) -> bool:
        return bool(self.held(symbol) or self._stops_first(symbol))

    def waits(self, symbol: str) -> bool:
        """Whether an order in it has to wait for the next bar."""
        return self.standing.is_replay and self.prices[symbol].origin != "set by hand"

    def place(self, terms: Terms, client_id: str) -> Order:
        if terms.qty is None:  # a sale is sized before its costs, or it would sell more than the guards allowed for
            quoted = self.prices[terms.symbol]
            price = (
                quoted.taken_by(1) * (1 + self._costs.slippage_percent / HUNDRED) if terms.sign > 0 else quoted.price
            )
            terms = terms.but(qty=to_step((terms.notional or ZERO) / price / quoted.fx, QTY_STEP))
        if not terms.qty:
            raise Rejected(f"that is less than the smallest size, {QTY_STEP:f}")
        if terms.reduce_only and terms.sign * self._heading(terms.symbol) >= 0:
            raise Rejected(f"there is no position in {terms.symbol} for it to reduce")
        self._require_funds(terms, terms.qty, None)
        closes = self.waits(terms.symbol) and terms.qty <= -terms.sign * self._heading(terms.symbol)
        resting = self._open(terms, client_id=client_id)
        return self._offer(self._keep(resting.but(closes=True)) if closes else resting)

    def amend(self, order_id: str, terms: Terms) -> Order:
        resting = self.resting.get(order_id)
        if not resting or (terms.qty or ZERO) <= resting.order.filled_qty:
            raise Rejected(f"order {order_id} is no longer working, or has filled that much already")
        self._require_funds(terms, (terms.qty or ZERO) - resting.order.filled_qty, order_id)
        closes = resting.closes and (terms.qty or ZERO) <= (resting.order.terms.qty or ZERO)
        return self._offer(self._keep(resting.but(order=resting.order.but(terms=terms), closes=closes)))

    def finish(self, order_id: str, status: OrderStatus, reason: str | None = None) -> Order:
        resting = self.resting[order_id]
        return self._keep(resting.but(order=resting.order.but(status=status, reason=reason))).order

    def trade(self, candles: Mapping[str, Candle], marks: Mapping[str, Price]) -> None:
        """Play bars that end at one time.

        Orders meet the open in the order in which they were placed, and then the rest.

        `marks` has each symbol's price at the close.
        """
        for symbol, candle in candles.items():
            self.now, mark = candle.at, marks[symbol]
            if mark.liquidity is None and self._costs.volume_percent and candle.volume is not None:
                mark = mark.but(liquidity=to_step(candle.volume * self._costs.volume_percent / HUNDRED, QTY_STEP))
            self.prices[symbol] = mark
        meeting = [id for id, resting in self.resting.items() if self._meets(resting, candles)]
        if not meeting:
            return
        first_new = self.standing.orders
        for id in (id for id in meeting if id in self.resting):
            terms = self.resting[id].order.terms
            self.open_session(id, self.now.date())
            self._try(id, Candle.flat(self.now, candles[terms.symbol].open))
            self._end_if_immediate(id)
        legs = (f"{self._account}-{number + 1}" for number in range(first_new, self.standing.orders))
        left = [self.resting[id] for id in (*meeting, *legs) if id in self.resting]
        for resting in sorted(left, key=lambda each: turn(each, candles[each.order.terms.symbol])):
            if resting.order.order_id in self.resting and resting.order.terms.type != "market":
                self._try(resting.order.order_id, candles[resting.order.terms.symbol])

    def open_session(self, order_id: str, day: date) -> None:
        """A day order placed after a close is good for the symbol's next day of trading."""
        resting = self.resting[order_id]
        if resting.order.terms.tif == "day" and resting.session is None:
            self._keep(resting.but(session=day))

    def end_day(self, day: date) -> None:
        for resting in list(self.resting.values()):
            if resting.session and resting.session <= day:
                self.finish(resting.order.order_id, "expired", "its day ended")

    def enact(self, action: CorporateAction) -> None:
        symbol = action.symbol
        if action.kind == "dividend":
            self._pay(symbol, self.held(symbol) * action.amount)
        elif action.ratio != 1:
            self.split(symbol, action.ratio)

    def split(self, symbol: str, ratio: Fraction, of_the_position: Fraction | None = None) -> None:
        """`of_the_position` differs from the ratio where some of it was traded in new shares already."""
        if price := self.prices.get(symbol):
            self.prices[symbol] = price.but(price=rounded(times(price.price, 1 / ratio), PRICE_PLACES))
        grows, lot = of_the_position or ratio, self.lots.get(symbol, _FLAT)
        split = Split(
            id=self._next_id(), at=self.now, symbol=symbol, ratio=times(ONE, grows), shares=grows.as_integer_ratio()
        )
        if lot.qty:
            self.lots[symbol] = Lot(qty=split.applied_to(lot.qty), avg_cost=times(lot.avg_cost, 1 / grows))
        self._activities.append(split)
        for resting in (each for each in self._stops_first(symbol) if each.order.placed_at <= self.now):
            self._keep(after_split(resting, ratio))

    def transfer(self, amount: Amount, rate: Decimal, at: datetime) -> None:
        """Pay in, or out if it is negative. `rate` is that of the day of the transfer."""
        held = wallet.balances(self.standing, self.currency).get(amount.currency, ZERO)
        if -amount.value > (free := max(min(held, self.buying_power() / rate), ZERO)):
            raise Rejected(f"only {rounded(free, 2)} {amount.currency} is free to be taken out")
        if amount.currency == self.currency:
            self.standing = self.standing.but(cash=self.standing.cash + amount.value)
        else:
            self.revalue({amount.currency: rate})
            self.standing = wallet.paid_in(self.standing, amount, rate, at.date())
        self._flow("transfer", amount.value, currency=amount.currency, fx=rate, at=at)

    def revalue(self, rates: Mapping[str, Decimal]) -> None:
        """Count cash and prices in other currencies at these rates."""
        for code, held in [pair for pair in self.standing.foreign.items() if pair[0] in rates]:
            gain, now = held.amount * (rates[code] - held.rate), held.but(rate=rates[code], on=self.now.date())
            self.standing = self.standing.but(
                cash=self.standing.cash + gain, foreign={**self.standing.foreign, code: now}
            )
            if gain:
                self._flow("revaluation", gain)
        for symbol, price in self.prices.items():
            if rates.get(price.currency, price.fx) != price.fx:
                self.prices[symbol] = price.but(fx=rates[price.currency])

    def close_out(self, symbol: str, price: Decimal) -> None:
        """End a position at a stated price, with no market and no fee."""
        for resting in self._stops_first(symbol):
            self.finish(resting.order.order_id, "cancelled", "the position was written off")
        held, self._costs = self.held(symbol), Costs()
        terms = Terms(symbol=symbol, side="sell" if held > 0 else "buy", qty=abs(held), tif="gtc", reduce_only=True)
        self._fill(self._open(terms), abs(held), price)

    def _pay(self, symbol: str, amount: Decimal) -> None:
        """A dividend, in the currency of the symbol's price."""
        if own := amount and rounded(amount * self.prices[symbol].fx, 2):
            self.standing = wallet.settled(self.standing, Amount(amount, self.prices[symbol].currency), own)
            self._flow("dividend", own, symbol=symbol)

    def _flow(self, kind: str, amount: Decimal, **more: object) -> None:
        usual = {"kind": kind, "id": self._next_id(), "at": self.now, "amount": amount, "currency": self.currency}
        self._activities.append(CashFlow.model_validate(usual | more))

    def _meets(self, resting: Resting, candles: Mapping[str, Candle]) -> bool:
        """Not a bar that had begun before the order, as a week has by Wednesday."""
        candle = candles.get(resting.order.terms.symbol)
        return bool(candle) and not (
            self.standing.is_replay and candle and candle.began and candle.began < resting.order.placed_at
        )

    def _heading(self, symbol: str, but_for: Side | None = None) -> Decimal:
        """The position once the market orders that wait have filled, but for those on one side."""
        if not self.standing.is_replay:
            return self.held(symbol)
        orders = (each.order for each in self._stops_first(symbol) if each.order.terms.type == "market")
        return sum(
            (each.terms.sign * (each.remaining or ZERO) for each in orders if each.terms.side != but_for),
            self.held(symbol),
        )

    def _stops_first(self, symbol: str) -> list[Resting]:
        found = (resting for resting in self.resting.values() if resting.order.terms.symbol == symbol)
        return sorted(found, key=lambda resting: resting.order.terms.type == "limit")

    def _open(self, terms: Terms, *, client_id: str | None = None, parent_id: str | None = None) -> Resting:
        self.standing = self.standing.but(orders=self.standing.orders + 1)
        order_id = f"{self._account}-{self.standing.orders}"
        order = Order(
            order_id=order_id,
            client_id=client_id,
            terms=terms,
            status="submitted",
            parent_id=parent_id,
            placed_at=self.now,
        )
        ends_today = terms.tif == "day" and not self.standing.is_replay
        return self._keep(Resting(order=order, session=self.now.date() if ends_today else None))

    def _keep(self, resting: Resting) -> Resting:
        order = resting.order
        self._changed[order.order_id] = resting
        if order.is_working:
            self.resting[order.order_id] = resting
        else:
            del self.resting[order.order_id]
        return resting

    def _offer(self, resting: Resting) -> Order:
        """A new or amended order meets the standing price at once, unless it has to wait."""
        order_id, terms, price = resting.order.order_id, resting.order.terms, self.prices[resting.order.terms.symbol]
        if not self.waits(terms.symbol):
            self._try(order_id, Candle.flat(self.now, price.taken_by(terms.sign)))
            self._end_if_immediate(order_id)
        elif terms.trail_percent and not resting.extreme and terms.sign * self.held(terms.symbol) < 0:
            self._keep(resting.but(extreme=price.price))
        return self._changed[order_id].order

    def _end_if_immediate(self, order_id: str) -> None:
        if (resting := self.resting.get(order_id)) and (tif := resting.order.terms.tif) in ("ioc", "fok"):
            self.finish(order_id, "cancelled", f"it could not fill at once ({tif})")

    def _try(self, order_id: str, candle: Candle) -> None:
        resting, price = match(self.resting[order_id], candle, self._costs.slippage_percent)
        if resting is not self.resting[order_id]:
            self._keep(resting)
        if resting.closes and self._has_nothing_to_close(resting.order.terms):
            self.finish(order_id, "cancelled", "there is no position for it to close")
            return
        resting = self._sized_at(resting, price) if price else resting
        order, terms = resting.order, resting.order.terms
        qty = self._fillable(resting)
        if price is None or not qty or (terms.tif == "fok" and qty != order.remaining):
            return
        price = rounded(price, PRICE_PLACES)
        is_cut = (outlay := self._outlay(terms, qty, price, first=not order.filled_qty)) and outlay > self._free_cash()
        if qty := self._affordable(order, price) if is_cut else qty:
            self._fill(resting, qty, price)
        if is_cut:
            self.finish(order_id, "cancelled", "there was too little buying power at the price of the fill")
        for leg_id in self._protect(order, qty) if qty else ():
            if leg_id in self.resting:
                self._try(leg_id, rest_of(candle, terms, price))

    def _affordable(self, order: Order, price: Decimal) -> Decimal:
        """A market order that had to wait for its price is cut to the cash. Any other does not fill."""
        terms, costs = order.terms, self._costs
        if terms.type != "market" or terms.tif == "fok" or not self.waits(terms.symbol):
            return ZERO
        cash = self._free_cash() - (ZERO if order.filled_qty else costs.fee) - (CENT if costs.fee_percent else ZERO)
        each = price * self.prices[terms.symbol].fx * (1 + costs.fee_percent / HUNDRED)
        return max(to_step(cash / each, QTY_STEP), ZERO) + max(-terms.sign * self.held(terms.symbol), ZERO)

    def _sized_at(self, resting: Resting, price: Decimal) -> Resting:
        """A buy for a sum of money that had to wait spends that sum, whatever the price has become."""
        order, terms = resting.order, resting.order.terms
        if not (terms.notional and terms.sign > 0 and self.waits(terms.symbol)) or order.filled_qty or resting.closes:
            return resting
        qty = max(to_step(terms.notional / price / self.prices[terms.symbol].fx, QTY_STEP), QTY_STEP)
        return self._keep(resting.but(order=order.but(terms=terms.but(qty=qty))))

    def _has_nothing_to_close(self, terms: Terms) -> bool:
        return min(terms.sign * self.held(terms.symbol), terms.sign * self._heading(terms.symbol, terms.side)) >= 0

    def _fillable(self, resting: Resting) -> Decimal:
        order, terms = resting.order, resting.order.terms
        closable = max(-terms.sign * self.held(terms.symbol), ZERO) if resting.only_reduces else None
        return min(cap for cap in (order.remaining, self.prices[terms.symbol].liquidity, closable) if cap is not None)

    def _fill(self, resting: Resting, qty: Decimal, price: Decimal) -> None:
        order, terms, symbol = resting.order, resting.order.terms, resting.order.terms.symbol
        value = qty * price * self.prices[symbol].fx
        fee = self._fee(value, first=not order.filled_qty)
        paid = Amount(-terms.sign * qty * price, self.prices[symbol].currency)
        self.standing = wallet.settled(self.standing, paid, -terms.sign * value - fee)
        self.lots[symbol] = after_fill(self.lots.get(symbol, _FLAT), terms.sign * qty, price)
        if (liquidity := self.prices[symbol].liquidity) is not None:
            self.prices[symbol] = self.prices[symbol].but(liquidity=liquidity - qty)
        self._activities.append(
            Fill(
                id=self._next_id(),
                at=self.now,
                order_id=order.order_id,
                symbol=symbol,
                side=terms.side,
                qty=qty,
                price=price,
                currency=self.prices[symbol].currency,
                fx=self.prices[symbol].fx,
                fee=fee,
                fee_currency=self.currency,
                fee_fx=None if self.currency == self.prices[symbol].currency else ONE,
            )
        )
        filled = order.filled_qty + qty
        average = rounded((order.filled_qty * (order.avg_price or ZERO) + qty * price) / filled, PRICE_PLACES)
        status = "filled" if filled == terms.qty else "partial"
        self._keep(resting.but(order=order.but(filled_qty=filled, avg_price=average, status=status)))
        for other in (each.order for each in self._stops_first(symbol)):
            is_sibling = order.parent_id and other.parent_id == order.parent_id and other.order_id != order.order_id
            if is_sibling and (other.remaining or ZERO) <= qty:
                self.finish(other.order_id, "cancelled", "the other leg filled")
            elif self.resting[other.order_id].only_reduces and self._has_nothing_to_close(other.terms):
                self.finish(other.order_id, "cancelled", "the position is closed")
            elif is_sibling:
                self._resize(other.order_id, -qty)

    def _protect(self, entry: Order, qty: Decimal) -> list[str]:
        """Open an entry's legs, or grow them, to cover what has just filled. The stop comes first."""
        leg_ids = []
        for way_out in entry.terms.legs(qty):
            legs = (resting.order for resting in self.resting.values() if resting.order.parent_id == entry.order_id)
            if leg := next((leg for leg in legs if leg.terms.type == way_out.type), None):
                self._resize(leg.order_id, qty)
            else:
                leg = self._open(way_out, parent_id=entry.order_id).order
            leg_ids.append(leg.order_id)
        return leg_ids

    def _resize(self, order_id: str, by: Decimal) -> None:
        resting = self.resting[order_id]
        terms = resting.order.terms
        self._keep(resting.but(order=resting.order.but(terms=terms.but(qty=(terms.qty or ZERO) + by))))

    def _free_cash(self) -> Decimal:
        shorts = ((lot.qty, self.prices[symbol]) for symbol, lot in self.lots.items() if lot.qty < 0)
        return self.standing.cash + 2 * sum((qty * mark.price * mark.fx for qty, mark in shorts), ZERO)

    def _outlay(self, terms: Terms, qty: Decimal, price: Decimal | None = None, *, first: bool = True) -> Decimal:
        """The buying power that an order takes. Closing a position takes none."""
        held = self.held(terms.symbol) if price else self._heading(terms.symbol, but_for=terms.side)
        opening = qty - max(-terms.sign * held, ZERO)
        if terms.reduce_only or opening <= 0:
            return ZERO
        slipped, mark = 1 + self._costs.slippage_percent / HUNDRED, self.prices[terms.symbol]
        each = price or terms.limit_price or (terms.stop_price or mark.taken_by(terms.sign)) * slipped
        value = opening * each * mark.fx
        return value + self._fee(value, first=first)

    def _require_funds(self, terms: Terms, qty: Decimal, amending: str | None) -> None:
        if (outlay := self._outlay(terms, qty)) and outlay > (available := self.buying_power(amending)):
            raise Rejected(f"it needs {rounded(outlay, 2)} of buying power, and there is {rounded(available, 2)}")

    def _fee(self, value: Decimal, *, first: bool) -> Decimal:
        return rounded((self._costs.fee if first else ZERO) + value * self._costs.fee_percent / HUNDRED, 2)

    def _next_id(self) -> str:
        self.standing = self.standing.but(activities=self.standing.activities + 1)
        return str(self.standing.activities)
