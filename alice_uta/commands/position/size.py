from bisect import bisect_left
from decimal import Decimal
from typing import Annotated

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AliceId, Fractional
from alice_uta.commands.position import position
from alice_uta.core.account_state import AccountState
from alice_uta.core.commits import Operation
from alice_uta.core.order_rules import smallest_size
from alice_uta.core.orders import Side, Terms
from alice_uta.core.prices import HUNDRED
from alice_uta.orders.review import review
from alice_uta.plans.plan import friction, lot_size
from alice_uta.views.base import AccountResult
from gateway.api import READ, BadInput, Moment, Money, Number, Percent, Positive, Refused, about, plain
from gateway.api.values import rounded

MOST_LOTS = 2**62


class Size(AccountResult):
    alice_id: str
    side: Side
    qty: Number
    entry: Number
    stop_price: Number
    currency: str
    risk: Annotated[Money, about("The loss at the stop, before fees and any gap through it.")]
    risk_percent: Percent | None
    value: Money
    weight: Percent | None
    limited_by: Annotated[str | None, about("What kept it below the size that the budget allows.")]
    as_of: Moment
    stale: bool


@position.command(effect=READ, example="--alice-id sim:ACMECO --stop-price 95 --risk-percent 1")
def size(
    registry: AccountRegistry,
    alice_id: AliceId,
    stop_price: Annotated[Positive, about("Where the idea is wrong. Above the entry, it sizes a short.")],
    risk: Annotated[Positive | None, about("The most to lose there, in the account's currency.")] = None,
    risk_percent: Annotated[Positive | None, about("Or in percent of equity.", le=100)] = None,
    limit_price: Annotated[Positive | None, about("The entry; the market's price by default.")] = None,
    fractional: Fractional = False,
) -> Size:
    """Turn a risk budget and a stop into a quantity that the guards and buying power allow. It stages nothing."""
    if (risk is None) == (risk_percent is None):
        raise BadInput("give one of --risk and --risk-percent", "--risk is an amount; --risk-percent 1 is 1% of equity")
    account, typed = registry.split(alice_id)
    instrument = account.broker.instrument(typed)
    state = account.state([instrument.symbol])
    quote, holdings = state.quotes.get(instrument.symbol) or account.quote(instrument.symbol), state.holdings
    entry, step = limit_price or quote.price, lot_size(instrument, fractional=fractional)
    if entry == stop_price:
        raise BadInput(f"--stop-price {plain(stop_price)} is the entry price, so any size would do", "move the stop")
    budget = risk or holdings.equity * (risk_percent or 0) / HUNDRED
    loss = quote.value(Decimal(1), abs(entry - stop_price))
    lots, smallest = int(budget / loss / step), max(smallest_size(instrument, entry * instrument.multiplier), step)
    if lots * step < smallest:
        least = f"{plain(smallest)} {instrument.symbol}, would risk {rounded(smallest * loss, 2)} {holdings.currency}"
        raise Refused(f"the smallest size, {least}", "raise the budget or tighten the stop", code="too-small")
    side: Side = "buy" if stop_price < entry else "sell"
    terms = Terms(symbol=instrument.symbol, side=side, limit_price=limit_price, tif=instrument.default_tif)

    def obstacle(count: int) -> str | None:
        return _obstacle(account, state, terms.but(qty=count * step), quote.value(count * step, entry))

    limited_by, never = obstacle(lots), obstacle(int(smallest / step))
    if limited_by and not never:
        lots = bisect_left(range(1, min(lots, MOST_LOTS) + 1), True, key=lambda count: bool(obstacle(count)))
        limited_by = obstacle(lots + 1)
    qty, value = lots * step, quote.value(lots * step, entry)
    flags = f"--side {side} --qty {plain(qty)}" + (f" --limit-price {plain(entry)}" if limit_price else "")
    order = f"alice-uta order place --alice-id {account.alice_id(terms.symbol)} {flags}"
    has_legs = account.broker.abilities(instrument).legs
    order += (
        f" --stop-loss {plain(stop_price)}" if has_legs else "\nThis venue attaches no stop: place it once that fills."
    )
    return Size(
        account=account.id,
        mode=account.mode,
        alice_id=account.alice_id(terms.symbol),
        side=side,
        qty=qty,
        entry=entry,
        stop_price=stop_price,
        currency=holdings.currency,
        risk=qty * loss,
        risk_percent=holdings.weight(qty * loss),
        value=value,
        weight=holdings.weight(value),
        limited_by=limited_by.partition(":")[0] if limited_by and not never else None,
        as_of=quote.as_of,
        stale=quote.stale,
        note=f"A push of any size would be refused now: {never}" if never else f"To stage it: {order}",
    )


def _obstacle(account: Account, state: AccountState, terms: Terms, value: Decimal) -> str | None:
    for refusal in review(account, [Operation(kind="place", terms=terms)], state).verdict.refusals:
        if refusal.guard != "funds":  # which is reckoned below, with the costs
            return str(refusal)
    power, (each, share) = state.holdings.buying_power, friction(account)
    return f"buying-power: there is {rounded(power, 2)}" if value * (1 + share) + each > power else None
