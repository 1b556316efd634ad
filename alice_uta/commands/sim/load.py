from typing import Annotated

from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AliceId
from alice_uta.commands.sim import moved, named, sim
from alice_uta.reconcile.differences import Act
from alice_uta.views.base import AccountResult
from gateway.api import (
    ANYONE,
    WRITE,
    Call,
    Number,
    about,
)
from gateway.formats.sheets import DateOrder, DecimalMark, Dialect, Zone
from traderhub.market.bars.intervals import TypedInterval
from traderhub.market.money import PriceUnit


class Loaded(AccountResult):
    alice_id: str
    bars: int
    first: str
    last: str
    price: Number | None


@sim.command(effect=WRITE, caller=ANYONE, example="--alice-id replay:AAPL --file AAPL.csv")
def load(
    call: Call,
    registry: AccountRegistry,
    alice_id: AliceId,
    file: Annotated[str, about("Bars, as Yahoo, Nasdaq, TradingView or a spreadsheet exports them.")],
    interval: Annotated[TypedInterval | None, about("Their length, where their times do not show it.")] = None,
    currency: PriceUnit = None,
    date_order: DateOrder = None,
    decimal: DecimalMark = None,
    timezone: Zone = None,
) -> Loaded:
    """Load bars for this account alone.

    Those up to the account's clock give its price, and `sim advance` plays the rest.
    """
    from traderhub.market.bars.reader import read_bars  # numpy, which the other verbs do without

    account, simulator, symbol = named(call, registry, alice_id)
    call.channel.progress(f"reading {file}")
    bars = read_bars(call.read_file(file), file, Dialect(date_order, decimal, timezone), above_zero=True)
    with account.exclusive():
        simulator.load(symbol, bars, interval, currency)
        moved(account, Act(call.caller.name, f"loaded {len(bars)} bars of {symbol}", symbol, call.caller.is_owner))
    quote = account.quotes([symbol]).get(symbol)
    first, last = (time.isoformat() for time in bars.span)
    is_past = last[:10] <= account.today().isoformat()
    note = f"To replay them: alice-uta account add --id replay --broker sim --start {first[:10]}" if is_past else None
    return Loaded(
        account=account.id,
        mode=account.mode,
        alice_id=account.alice_id(symbol),
        bars=len(bars),
        first=first,
        last=last,
        price=quote and quote.price,
        note=note,
    )
