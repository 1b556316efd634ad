"""What a fill makes of a holding, and a split of a working order."""

from decimal import Decimal
from fractions import Fraction

from alice_uta.brokers.sim.matching import Resting
from alice_uta.brokers.sim.store import Lot
from alice_uta.core.prices import ZERO
from gateway.api.values import rounded
from traderhub.market.actions import times

PRICE_PLACES = 12


def after_fill(lot: Lot, qty: Decimal, price: Decimal) -> Lot:
    total = lot.qty + qty
    if lot.qty * qty > 0:
        return Lot(qty=total, avg_cost=(lot.qty * lot.avg_cost + qty * price) / total)
    return Lot(qty=total, avg_cost=lot.avg_cost if total * lot.qty > 0 else price)


def after_split(resting: Resting, ratio: Fraction) -> Resting:
    """What is left of an order is restated in new shares. What has filled stays as it was reported."""

    def restated(price: Decimal | None) -> Decimal | None:
        return price and rounded(times(price, 1 / ratio), PRICE_PLACES)

    order = resting.order
    prices = {
        name: restated(getattr(order.terms, name)) for name in ("limit_price", "stop_price", "take_profit", "stop_loss")
    }
    terms = order.terms.but(qty=order.filled_qty + rounded(times(order.remaining or ZERO, ratio), 8), **prices)
    return resting.but(order=order.but(terms=terms), extreme=restated(resting.extreme))
