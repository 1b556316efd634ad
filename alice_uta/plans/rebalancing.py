"""The orders that take an account to its target weights."""

from decimal import Decimal

from alice_uta.accounts.account import Account
from alice_uta.core.account_state import AccountState, is_meant_to_fill
from alice_uta.core.order_rules import smallest_size
from alice_uta.core.orders import Order
from alice_uta.core.preview import is_at_market
from alice_uta.core.prices import HUNDRED, ZERO
from alice_uta.core.worst_case import entries
from alice_uta.orders.staging import MAX_OPERATIONS
from alice_uta.plans import targets
from alice_uta.plans.plan import Plan, friction, lot_size
from alice_uta.plans.targets import Aim, Target
from alice_uta.plans.weights import CASH, Weights
from gateway.api import BadInput, Refused, plain
from gateway.api.values import rounded
from traderhub.market.instruments import Instrument


def rebalance(account: Account, weights: Weights, tolerance: Decimal, *, sell_others: bool, fractional: bool) -> Plan:
    instruments, wanted = _resolved(account, weights)
    plan = Plan.begin(account, wanted)
    holdings = plan.state.holdings
    if holdings.gaps or holdings.equity <= 0:
        cause = "; ".join(holdings.gaps) or "it is not positive"
        raise Refused(f"nothing was staged: weights cannot be measured against the equity of {account.id} ({cause})")
    others = [each.symbol for each in holdings.positions] + [each.terms.symbol for each in _plain(plan.state)]
    for symbol in others if sell_others else ():
        if symbol not in wanted:
            instruments[symbol], wanted[symbol] = account.broker.instrument(symbol), ZERO
    aims = [
        targets.aim(_target(plan, instruments[symbol], weight, fractional=fractional), holdings.equity, tolerance)
        for symbol, weight in wanted.items()
    ]
    start = plan.state
    in_the_way = {(each.target.symbol, side) for each in aims for side in each.cancel}
    doomed = [each for each in _plain(plan.state) if (each.terms.symbol, each.terms.side) in in_the_way]
    unpromised = holdings.buying_power + _promised(plan.state)
    plan.cancel(doomed)
    gross = sum((abs(each.exposure or ZERO) for each in holdings.positions), ZERO)
    spare = min(holdings.equity - gross, unpromised) - _promised(plan.state)
    aims, cut = targets.afford(aims, spare, friction(account))
    plan.remarks += [cut] if cut else []
    for each in sorted(aims, key=lambda each: (bool(each.opens), each.qty > 0, -abs(each.qty) * each.target.unit)):
        _trade(plan, each)
    _assume(plan, start)
    plan.remarks += [_outcome(aims, holdings.equity)]
    return plan


def _resolved(account: Account, weights: Weights) -> tuple[dict[str, Instrument], dict[str, Decimal]]:
    """A weight for cash only counts towards the total."""
    if not 0 < len(weights) <= MAX_OPERATIONS:
        raise BadInput(f"a rebalance takes from 1 to {MAX_OPERATIONS} targets")
    instruments, wanted = {}, {}
    for typed, weight in weights:
        symbol = ""
        if typed.upper() != CASH:
            instrument = account.broker.instrument(typed.removeprefix(f"{account.id}:"))
            instruments[symbol := instrument.symbol] = instrument
        if symbol in wanted:
            raise BadInput(f"{symbol or 'cash'} has two targets, so nothing was staged", "give it one")
        wanted[symbol] = weight
    if problem := targets.check(wanted):
        raise BadInput(f"nothing was staged: {problem}", "give percents of equity that add up to 100 or less")
    wanted.pop("", None)
    return instruments, wanted


def _plain(state: AccountState) -> list[Order]:
    return [order for order in state.working.values() if is_meant_to_fill(order)]


def _assume(plan: Plan, start: AccountState) -> None:
    """The sizes hold only while each position stands where it stood, so a second rebalance cannot add to the first."""
    plan.operations = [
        each.but(assumes=start.heading_for(each.symbol)) if is_at_market(each) else each for each in plan.operations
    ]


def _left_of(order: Order, state: AccountState) -> Decimal:
    quote = state.quotes.get(order.terms.symbol)
    return order.terms.size(quote) - order.filled_qty if quote else order.remaining or ZERO


def _promised(state: AccountState) -> Decimal:
    """What working orders will take. A buy counts even against a short, which may be covered before it fills."""
    buys = [order for order in _plain(state) if order.terms.side == "buy"]
    held = {position.symbol: position.qty for position in state.holdings.positions}
    orders = {order.order_id: order for order in (*buys, *entries(held, state.working))}.values()
    priced = ((order, quote) for order in orders if (quote := state.quotes.get(order.terms.symbol)))
    values = (
        quote.value(_left_of(order, state), order.terms.limit_price or order.terms.stop_price)
        for order, quote in priced
    )
    return sum(values, ZERO)


def _target(plan: Plan, instrument: Instrument, weight: Decimal, *, fractional: bool) -> Target:
    state, symbol = plan.state, instrument.symbol
    quote = state.quotes.get(symbol) or plan.account.quote(symbol)
    if quote.stale:
        raise Refused(f"nothing was staged: the price of {symbol} is stale, from {quote.as_of:%Y-%m-%d %H:%M %Z}")
    left = {"buy": ZERO, "sell": ZERO}
    for order in _plain(state):
        left[order.terms.side] += _left_of(order, state) if order.terms.symbol == symbol else ZERO
    return Target(
        symbol=symbol,
        weight=weight,
        unit=quote.value(Decimal(1)),
        step=lot_size(instrument, fractional=fractional),
        smallest=smallest_size(instrument, quote.price * instrument.multiplier),
        held=state.holdings.qty(symbol),
        buying=left["buy"],
        selling=left["sell"],
    )


def _trade(plan: Plan, aim: Aim) -> None:
    """What shrinks a position goes as a close, which cuts its stops down and can never overshoot."""
    if aim.closes:
        plan.close(aim.target.symbol, aim.closes)
    if aim.opens:
        plan.place(aim.target.symbol, aim.opens)


def _outcome(aims: list[Aim], equity: Decimal) -> str:
    def weight(aim: Aim) -> str:
        target = aim.target
        after = (target.expected + aim.qty) * target.unit / equity * HUNDRED
        return f"{target.symbol} {rounded(after, 1)}% (target {plain(target.weight)})"

    more = f", and {len(aims) - 20} more" if len(aims) > 20 else ""
    return f"With all orders filled: {', '.join(map(weight, aims[:20])) or 'cash alone'}{more}."
