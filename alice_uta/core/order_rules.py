"""Making typed terms into terms that a venue will take, before the commit, so the owner approves what is sent."""

from decimal import ROUND_DOWN, ROUND_UP, Decimal

from alice_uta.core.account_state import in_wrong_unit
from alice_uta.core.orders import OrderType, Terms
from alice_uta.core.prices import HUNDRED, ZERO, Quote, to_step
from gateway.api.errors import BadInput, Refused
from gateway.api.values import Value, plain
from traderhub.market.instruments import Instrument, TimeInForce


class Abilities(Value):
    """What a venue can do with one instrument. Whatever it cannot is refused at staging, and never dropped."""

    types: frozenset[OrderType] = frozenset({"market", "limit"})
    tifs: frozenset[TimeInForce] = frozenset({"gtc"})
    legs: bool = False
    notional: bool = False  # otherwise a notional is turned into a quantity at staging
    amend: bool = False
    reduce_only: bool = False
    extended_hours: bool = False


def fit(terms: Terms, instrument: Instrument, abilities: Abilities, quote: Quote | None) -> Terms:
    """Sizes round down and prices round in the owner's favour. Nothing is ever rounded up to a minimum."""
    _check_sense(terms)
    if mistake := in_wrong_unit(terms.prices, quote):
        raise Refused(mistake, "divide it by 100", code="wrong-unit")
    _check_legs(terms, quote)
    _check_abilities(terms, abilities)
    terms = _fit_prices(terms, instrument)
    price = terms.limit_price or terms.stop_price or (quote.price if quote else None)
    if terms.notional and abilities.notional and terms.type == "market":
        if instrument.min_value and terms.notional < instrument.min_value:
            raise Refused(
                f"the smallest order in {terms.symbol} is worth {plain(instrument.min_value)}", code="too-small"
            )
        return terms
    if terms.qty is None and not price:
        raise Refused(f"{terms.symbol} has no price to turn --notional into a quantity", "give --qty", code="no-price")
    unit = price * instrument.multiplier if price else None
    wanted = terms.qty if terms.qty is not None else (terms.notional or ZERO) / (unit or 1) / (quote.fx if quote else 1)
    qty = to_step(wanted, instrument.qty_step)
    smallest = smallest_size(instrument, None if terms.reduce_only else unit)  # a way out has no minimum value
    if qty < smallest:
        worth = f", worth {plain(qty * unit)}" if unit else ""
        message = f"this comes to {plain(qty)} {terms.symbol}{worth}, and the smallest valid size is {plain(smallest)}"
        raise Refused(message, f"use --qty {plain(smallest)} or more", code="too-small")
    return terms.but(qty=qty, notional=None)


def require_untriggered(terms: Terms, quote: Quote | None) -> None:
    """A stop that the price has reached already would trade at once, which is not what a stop is for."""
    if quote and terms.stop_price and terms.sign * (terms.stop_price - quote.price) <= 0:
        stop, side = f"a {terms.side} stop at {plain(terms.stop_price)}", "below" if terms.side == "sell" else "above"
        message = f"{stop} would {terms.side} at once, since {terms.symbol} is at {plain(quote.price)}"
        raise Refused(message, f"put the stop {side} the price, or place a market order", code="stop-passed")


def smallest_size(instrument: Instrument, unit: Decimal | None) -> Decimal:
    by_value = instrument.min_value / unit if instrument.min_value and unit else ZERO
    return to_step(max(instrument.qty_step, instrument.min_qty or ZERO, by_value), instrument.qty_step, ROUND_UP)


def _check_sense(terms: Terms) -> None:
    if (terms.qty is None) == (terms.notional is None):
        raise BadInput(
            "give one of --qty and --notional", "--qty is a number of units; --notional is an amount of money"
        )
    if terms.trail_percent and (terms.limit_price or terms.stop_price):
        raise BadInput("a trailing order finds its own stop", "leave out --limit-price and --stop-price")
    if terms.trail_percent and terms.trail_percent >= HUNDRED:
        raise BadInput(f"--trail-percent {plain(terms.trail_percent)} is not below 100", "5 means 5%")
    if terms.tif in ("ioc", "fok") and terms.type not in ("market", "limit"):
        raise BadInput(f"a {terms.type} order has to wait, and --tif {terms.tif} does not", "use --tif day or gtc")


def _check_legs(terms: Terms, quote: Quote | None) -> None:
    market = quote.price if quote else None
    entry = terms.limit_price or terms.stop_price or market
    gain, loss = ("above", "below") if terms.side == "buy" else ("below", "above")
    if entry and terms.take_profit and terms.sign * (terms.take_profit - entry) <= 0:
        raise BadInput(f"--take-profit {plain(terms.take_profit)} is not {gain} the entry price of {plain(entry)}")
    if entry and market and terms.type == "limit":  # one that is through the market fills there
        entry = (min if terms.side == "buy" else max)(entry, market)
    if entry and terms.stop_loss and terms.sign * (entry - terms.stop_loss) <= 0:
        raise BadInput(f"--stop-loss {plain(terms.stop_loss)} is not {loss} the entry price of {plain(entry)}")


def _check_abilities(terms: Terms, abilities: Abilities) -> None:
    lacks = {
        f"{terms.type} orders": terms.type not in abilities.types,
        f"--tif {terms.tif} (it takes {', '.join(sorted(abilities.tifs))})": terms.tif not in abilities.tifs,
        "an attached --take-profit or --stop-loss": (terms.take_profit or terms.stop_loss) and not abilities.legs,
        "--extended-hours": terms.extended_hours and not abilities.extended_hours,
        "reduce-only orders": terms.reduce_only and not abilities.reduce_only,
    }
    if missing := [what for what, lacking in lacks.items() if lacking]:
        message = f"for {terms.symbol}, this venue does not take {' or '.join(missing)}; nothing was staged"
        raise Refused(message, "see: alice-uta contract details", code="unsupported")


def _fit_prices(terms: Terms, instrument: Instrument) -> Terms:
    down, up = (ROUND_DOWN, ROUND_UP) if terms.side == "buy" else (ROUND_UP, ROUND_DOWN)
    fitted = {}
    for name, how in {"limit_price": down, "stop_price": down, "take_profit": up, "stop_loss": up}.items():
        if (price := getattr(terms, name)) and (step := instrument.step_at(price)):
            fitted[name] = to_step(price, step, how)
            if not fitted[name]:
                raise Refused(f"prices of {terms.symbol} go in steps of {plain(step)}", code="too-small")
    return terms.but(**fitted)
