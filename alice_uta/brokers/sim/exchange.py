"""The simulator's rules. An `Exchange` works on a copy of the state, and yields one `Step` to be stored."""

from datetime import date, datetime
from decimal import Decimal

from alice_uta.brokers.interface import Rejected
from alice_uta.brokers.sim.matching import Candle, Resting, match, rest_of
from alice_uta.brokers.sim.store import CorporateAction, Lot, Origin, Price, State, Step
from alice_uta.core.holdings import Activity, CashFlow, Fill, Split
from alice_uta.core.instruments import HUNDRED, ZERO, to_step
from alice_uta.core.orders import Order, OrderStatus, Terms
from alice_uta.settings import Costs
from gateway.api.values import rounded

QTY_STEP = Decimal("0.00000001")
PRICE_PLACES = 12

_FLAT = Lot.model_construct(qty=ZERO, avg_cost=ZERO)


class Exchange:
    """A cash account: a buy needs the cash, and a short sale needs as much again as it brings in."""

    def __init__(self, account: str, state: State, costs: Costs, now: datetime) -> None:
        assert state.standing
        self._account, self._before, self._costs = account, state, costs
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
        orders = (resting.order for resting in self.resting.values() if resting.order.order_id != but_for)
        reserved = sum((self._outlay(order.terms, order.remaining or ZERO) for order in orders), ZERO)
        return self._free_cash() - reserved

    def place(self, terms: Terms, client_id: str) -> Order:
        if terms.qty is None:  # a sale is sized before its costs, or it would sell more than the guards allowed for
            quoted = self.prices[terms.symbol]
            price = (
                quoted.taken_by(1) * (1 + self._costs.slippage_percent / HUNDRED) if terms.sign > 0 else quoted.price
            )
            terms = terms.but(qty=to_step((terms.notional or ZERO) / price, QTY_STEP))
        if not terms.qty:
            raise Rejected(f"that is less than the smallest size, {QTY_STEP:f}")
        if terms.reduce_only and terms.sign * self.held(terms.symbol) >= 0:
            raise Rejected(f"there is no position in {terms.symbol} for it to reduce")
        self._require_funds(terms, terms.qty, None)
        return self._offer(self._open(terms, client_id=client_id))

    def amend(self, order_id: str, terms: Terms) -> Order:
        resting = self.resting.get(order_id)
        if not resting or (terms.qty or ZERO) <= resting.order.filled_qty:
            raise Rejected(f"order {order_id} is no longer working, or has filled that much already")
        self._require_funds(terms, (terms.qty or ZERO) - resting.order.filled_qty, order_id)
        return self._offer(self._keep(resting.but(order=resting.order.but(terms=terms))))

    def finish(self, order_id: str, status: OrderStatus, reason: str | None = None) -> Order:
        resting = self.resting[order_id]
        return self._keep(resting.but(order=resting.order.but(status=status, reason=reason))).order

    def trade(self, symbol: str, candle: Candle, origin: Origin, liquidity: Decimal | None = None) -> None:
        """Play one bar. Stops go first, so a bar that touches both legs takes the stop."""
        if liquidity is None and self._costs.volume_percent and candle.volume is not None:
            liquidity = to_step(candle.volume * self._costs.volume_percent / HUNDRED, QTY_STEP)
        self.now = candle.at
        self.prices[symbol] = Price(price=candle.close, at=candle.at, origin=origin, liquidity=liquidity)
        for resting in self._stops_first(symbol):
            if resting.order.order_id in self.resting:
                self._try(resting.order.order_id, candle)

    def open_session(self, symbol: str, day: date) -> None:
        """A day order placed after a close is good for the symbol's next day of trading."""
        for resting in self._stops_first(symbol):
            if resting.order.terms.tif == "day" and resting.session is None:
                self._keep(resting.but(session=day))

    def end_day(self, day: date) -> None:
        for resting in list(self.resting.values()):
            if resting.session and resting.session <= day:
                self.finish(resting.order.order_id, "expired", "its day ended")

    def enact(self, action: CorporateAction) -> None:
        symbol, lot = action.symbol, self.lots.get(action.symbol, _FLAT)
        if action.kind == "dividend":
            if amount := lot.qty and rounded(lot.qty * action.amount * self.prices[symbol].fx, 2):
                self.standing = self.standing.but(cash=self.standing.cash + amount)
                self._activities.append(
                    CashFlow(kind="dividend", id=self._next_id(), at=self.now, amount=amount, symbol=symbol)
                )
            return
        ratio = action.amount
        if price := self.prices.get(symbol):
            self.prices[symbol] = price.but(price=rounded(price.price / ratio, PRICE_PLACES))
        split = Split(id=self._next_id(), at=self.now, symbol=symbol, ratio=ratio)
        if lot.qty:
            self.lots[symbol] = Lot(qty=split.applied_to(lot.qty), avg_cost=lot.avg_cost / ratio)
        self._activities.append(split)
        for resting in self._stops_first(symbol):
            self._keep(_after_split(resting, ratio))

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
        """A new or amended order meets the standing price at once."""
        order_id, terms = resting.order.order_id, resting.order.terms
        self._try(order_id, Candle.flat(self.now, self.prices[terms.symbol].taken_by(terms.sign)))
        if terms.tif in ("ioc", "fok") and order_id in self.resting:
            self.finish(order_id, "cancelled", f"it could not fill at once ({terms.tif})")
        return self._changed[order_id].order

    def _try(self, order_id: str, candle: Candle) -> None:
        resting, price = match(self.resting[order_id], candle, self._costs.slippage_percent)
        if resting is not self.resting[order_id]:
            self._keep(resting)
        order, terms = resting.order, resting.order.terms
        qty = self._fillable(order)
        if price is None or not qty or (terms.tif == "fok" and qty != order.remaining):
            return
        price = rounded(price, PRICE_PLACES)
        if (outlay := self._outlay(terms, qty, price, first=not order.filled_qty)) and outlay > self._free_cash():
            self.finish(order_id, "cancelled", "there was too little buying power at the price of the fill")
            return
        self._fill(resting, qty, price)
        for leg_id in self._protect(order, qty):
            if leg_id in self.resting:
                self._try(leg_id, rest_of(candle, terms, price))

    def _fillable(self, order: Order) -> Decimal:
        terms = order.terms
        closable = max(-terms.sign * self.held(terms.symbol), ZERO) if terms.reduce_only else None
        return min(cap for cap in (order.remaining, self.prices[terms.symbol].liquidity, closable) if cap is not None)

    def _fill(self, resting: Resting, qty: Decimal, price: Decimal) -> None:
        order, terms, symbol = resting.order, resting.order.terms, resting.order.terms.symbol
        value = qty * price * self.prices[symbol].fx
        fee = self._fee(value, first=not order.filled_qty)
        self.standing = self.standing.but(cash=self.standing.cash - terms.sign * value - fee)
        self.lots[symbol] = _after_fill(self.lots.get(symbol, _FLAT), terms.sign * qty, price)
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
            elif other.terms.reduce_only and other.terms.sign * self.held(symbol) >= 0:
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
        opening = qty - max(-terms.sign * self.held(terms.symbol), ZERO)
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


def _after_fill(lot: Lot, qty: Decimal, price: Decimal) -> Lot:
    total = lot.qty + qty
    if lot.qty * qty > 0:
        return Lot(qty=total, avg_cost=(lot.qty * lot.avg_cost + qty * price) / total)
    return Lot(qty=total, avg_cost=lot.avg_cost if total * lot.qty > 0 else price)


def _after_split(resting: Resting, ratio: Decimal) -> Resting:
    """What is left of an order is restated in new shares. What has filled stays as it was reported."""

    def restated(price: Decimal | None) -> Decimal | None:
        return price and rounded(price / ratio, PRICE_PLACES)

    order = resting.order
    prices = {
        name: restated(getattr(order.terms, name)) for name in ("limit_price", "stop_price", "take_profit", "stop_loss")
    }
    terms = order.terms.but(qty=order.filled_qty + rounded((order.remaining or ZERO) * ratio, 12), **prices)
    return resting.but(order=order.but(terms=terms), extreme=restated(resting.extreme))
