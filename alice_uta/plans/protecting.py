"""The stops that cover what is uncovered."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise

from alice_uta.accounts.account import Account
from alice_uta.core.cover import would_stop
from alice_uta.core.holdings import Position
from alice_uta.core.orders import Terms
from alice_uta.core.prices import HUNDRED, ONE, ZERO, to_step
from alice_uta.orders import staging
from alice_uta.plans.plan import Plan
from alice_uta.reports.valuing import Valuer
from gateway.api import AliceError, NotFound, Refused, plain
from gateway.api.values import rounded
from traderhub.market.instruments import Instrument

ATR_DAYS = 14
ATR_LOOK_BACK = timedelta(days=365)
LIMIT_GAP = Decimal("0.02")  # how far past its stop a limit is put, at a venue that has only stop-limit orders


@dataclass(frozen=True)
class Distance:
    """Where the stops go: one of a percent from the price, a multiple of the average true range, and a price."""

    percent: Decimal | None = None
    atr: Decimal | None = None
    stop_price: Decimal | None = None
    trails: bool = False


def protect(account: Account, valuer: Valuer, typed: str | None, distance: Distance) -> Plan:
    """For one symbol, or with None for all. What cannot be covered is named, and does not hold up the rest."""
    plan, symbol = Plan.begin(account), typed and account.broker.instrument(typed).symbol
    positions = [each for each in plan.state.holdings.positions if symbol in (None, each.symbol)]
    if symbol and not positions:
        raise NotFound(f"{account.id} has no position in {symbol}", "see: alice-uta account portfolio")
    if distance.stop_price and len(positions) > 1:
        raise Refused("one --stop-price cannot suit several positions", "add --alice-id, or use --percent or --atr")
    for position in positions:
        if uncovered := plan.state.cover(position.symbol).uncovered:
            try:
                _cover(plan, valuer, position, uncovered, distance)
            except AliceError as error:
                if len(positions) == 1:
                    raise
                cause = error.message.removesuffix("; nothing was staged")
                plan.remarks.append(f"{plain(uncovered)} {position.symbol} cannot be covered: {cause}.")
    if not (plan.operations or plan.remarks):
        plan.remarks.append("Every position has a stop already." if positions else "Nothing is held.")
    return plan


def _cover(plan: Plan, valuer: Valuer, position: Position, uncovered: Decimal, distance: Distance) -> None:
    account, symbol = plan.account, position.symbol
    instrument = account.broker.instrument(symbol)
    terms = _stop(account, valuer, instrument, position, distance)
    if not would_stop(terms, position):
        liquidation = plain(position.liquidation_price or ZERO)
        raise Refused(f"{symbol} would be liquidated at {liquidation}, before that stop", "put it nearer the price")
    exits = (
        each for each in plan.state.working.values() if (each.terms.symbol, each.terms.side) == (symbol, terms.side)
    )
    taken = {each.group: each for each in exits if not terms.reduce_only}
    qty = min(uncovered, abs(position.qty) - sum((each.remaining or ZERO for each in taken.values()), ZERO))
    cause = f"working orders ({', '.join(each.order_id for each in taken.values())}) would {terms.side} them too"
    if qty <= 0:
        raise Refused(f"the {symbol} that have no stop cannot be given one: {cause}", "cancel those orders first")
    if qty >= ONE and (objection := account.broker.objection(instrument, terms.but(qty=qty))):
        qty, cause = to_step(qty, ONE), objection
    operation = staging.placing(
        account, terms.but(qty=qty), "gtc" if qty >= ONE or instrument.default_tif == "gtc" else None
    )
    plan.operations.append(operation)
    if (covered := operation.terms.qty or ZERO) < uncovered:
        cause = cause if covered == qty else f"its sizes go in steps of {plain(instrument.qty_step)}"
        plan.remarks.append(f"{plain(uncovered - covered)} {symbol} cannot be covered: {cause}.")
    if operation.terms.tif != "gtc":
        plan.remarks.append(f"The venue keeps the stop for {symbol} only until the close.")
    if operation.terms.limit_price:
        plan.remarks.append(f"{symbol} can have only a stop-limit, which a gap past its limit leaves unfilled.")


def _stop(account: Account, valuer: Valuer, instrument: Instrument, position: Position, distance: Distance) -> Terms:
    quote, abilities = account.quote(position.symbol), account.broker.abilities(instrument)
    if quote.stale:
        raise Refused(f"the price of {quote.symbol} is stale, from {quote.as_of:%Y-%m-%d %H:%M %Z}")
    terms = Terms(
        symbol=quote.symbol, side="sell" if position.qty > 0 else "buy", tif="gtc", reduce_only=abilities.reduce_only
    )
    if distance.stop_price:
        away = -terms.sign * (quote.price - distance.stop_price)
    elif distance.atr:
        away = distance.atr * _average_true_range(account, valuer, quote.symbol) * quote.price
    else:
        away = quote.price * (distance.percent or ZERO) / HUNDRED
    stop = distance.stop_price or rounded(quote.price + terms.sign * away, max(2, 5 - quote.price.adjusted()))
    if stop <= 0:
        raise Refused(
            f"a stop {plain(rounded(away, 2))} below {plain(quote.price)} is below nothing", "use a smaller --atr"
        )
    if distance.trails and away > 0:
        return terms.but(trail_percent=max(rounded(away / quote.price * HUNDRED, 2), Decimal("0.01")))
    needs_a_limit = "stop" not in abilities.types and "stop-limit" in abilities.types
    return terms.but(stop_price=stop, limit_price=stop * (1 + terms.sign * LIMIT_GAP) if needs_a_limit else None)


def _average_true_range(account: Account, valuer: Valuer, symbol: str) -> Decimal:
    """Wilder's, of daily bars, as a share of the last close, so that the bars may be in another unit than the quote."""
    bars = valuer.ranges(account, symbol, account.today() - ATR_LOOK_BACK)
    ranges = [max(high, close) - min(low, close) for (_, _, close), (high, low, _) in pairwise(bars)]
    if len(ranges) < ATR_DAYS:
        raise NotFound(
            f"{symbol} has {len(bars)} daily bars, and --atr needs {ATR_DAYS + 1}", "use --percent", code="no-data"
        )
    average = sum(ranges[:ATR_DAYS]) / ATR_DAYS
    for each in ranges[ATR_DAYS:]:
        average += (each - average) / ATR_DAYS
    return Decimal(repr(average / bars[-1][2]))
