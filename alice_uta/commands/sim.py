from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from alice_uta.accounts.account import Account
from alice_uta.accounts.registry import AccountRegistry
from alice_uta.arguments import AccountFilter, AccountName, AliceId
from alice_uta.brokers.sim.broker import Simulator
from alice_uta.brokers.sim.store import CorporateAction
from alice_uta.core.holdings import Holdings
from alice_uta.core.instruments import ZERO, Mode
from alice_uta.core.what_if import Shock, repriced
from alice_uta.orders.syncing import reconcile
from alice_uta.ports import BarReader
from alice_uta.reports.snapshots import Snapshots
from alice_uta.settings import Costs
from alice_uta.views.base import AccountResult, AccountsResult, framing
from gateway.api import (
    ANYONE,
    OWNER,
    READ,
    WRITE,
    Call,
    Group,
    Moment,
    Money,
    NotFound,
    Number,
    Percent,
    Positive,
    Refused,
    Row,
    Typed,
    about,
)
from gateway.api.since import Day
from gateway.formats.sheets import DateOrder, DecimalMark, Dialect, Zone
from gateway.storage.vault import Vault
from traderhub.market.symbols import spelled

sim = Group("Drive a simulated account: its prices, its clock and its costs.")

On = Annotated[date | None, about("The ex-date; at once by default.")]


class Moved(AccountResult):
    alice_id: str | None = None
    price: Number | None = None
    now: Moment
    bars: int | None = None
    synced: Annotated[str | None, about("What this did to orders and positions.")] = None


class Loaded(AccountResult):
    alice_id: str
    bars: int
    first: str
    last: str
    price: Number | None


class CostsView(AccountResult):
    fee: Number
    fee_percent: Number
    slippage_percent: Number
    volume_percent: Number | None


class Repricing(Row):
    alice_id: str
    qty: Number
    price: Number | None
    new_price: Number | None
    change: Money | None


class Outcome(Row):
    account: str
    mode: Mode
    currency: str
    equity: Money
    new_equity: Money
    change: Money
    change_percent: Percent | None


class WhatIf(AccountsResult):
    positions: list[Repricing]
    accounts: list[Outcome]


@sim.command(effect=WRITE, caller=ANYONE, example="--alice-id sim:AAPL --price 190")
def price(
    registry: AccountRegistry,
    alice_id: AliceId,
    price: Annotated[Positive, about("The new price.")],
    volume: Annotated[Typed | None, about("The most that can fill at it, for partial fills.", ge=0)] = None,
) -> Moved:
    """Set a price, creating the symbol if need be. The price jumps, so an order that it passes fills there."""
    account, simulator, symbol = _instrument(registry, alice_id)
    with account.exclusive():
        simulator.set_price(symbol, price, volume)
        return _moved(account, alice_id=account.alice_id(symbol), price=price)


@sim.command(effect=WRITE, caller=ANYONE, example="--alice-id replay:AAPL --file AAPL.csv")
def load(
    call: Call,
    registry: AccountRegistry,
    reader: BarReader,
    alice_id: AliceId,
    file: Annotated[str, about("Bars, as Yahoo, Nasdaq, TradingView or a spreadsheet exports them.")],
    date_order: DateOrder = None,
    decimal: DecimalMark = None,
    timezone: Zone = None,
) -> Loaded:
    """Load a symbol's bars. Those up to the account's clock give its price, and `sim advance` plays the rest."""
    account, simulator, symbol = _instrument(registry, alice_id)
    call.channel.progress(f"reading {file}")
    bars = reader.read(call.read_file(file), file, Dialect(date_order, decimal, timezone))
    with account.exclusive():
        simulator.load(symbol, bars)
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


@sim.command(effect=WRITE, caller=ANYONE, example="--account replay --to 2020-03-16")
def advance(
    call: Call,
    registry: AccountRegistry,
    snapshots: Snapshots,
    account: AccountName,
    to: Annotated[Day, about("Play up to this day's close.")],
) -> Moved:
    """Move an account's clock forwards, filling its orders against each bar on the way."""
    holder = registry.account(account)
    call.channel.progress(f"playing up to {to}")
    with holder.exclusive():
        simulator, closes = _simulator(holder), list[Holdings]()
        snapshots.take_owed(holder, retry=False)
        bars = simulator.advance(to, closes)
        snapshots.keep_replay(holder, closes)
        return _moved(holder, bars=bars)


@sim.command(effect=WRITE, caller=ANYONE, example="--alice-id replay:AAPL --ratio 4 --on 2020-08-31")
def split(
    registry: AccountRegistry,
    alice_id: AliceId,
    ratio: Annotated[Positive, about("New shares for each old one.")],
    on: On = None,
) -> Moved:
    """Split a symbol: positions, costs and working orders are restated. Use it with unadjusted bars only."""
    return _schedule(registry, alice_id, "split", ratio, on)


@sim.command(effect=WRITE, caller=ANYONE, example="--alice-id replay:AAPL --amount 0.82 --on 2020-08-07")
def dividend(
    registry: AccountRegistry,
    alice_id: AliceId,
    amount: Annotated[Positive, about("Cash for each share.")],
    on: On = None,
) -> Moved:
    """Pay a dividend on what is held before the ex-date's open. A short position pays it."""
    return _schedule(registry, alice_id, "dividend", amount, on)


@sim.command(effect=WRITE, caller=OWNER, example="--account sim --fee 1 --slippage-percent 0.05")
def costs(
    call: Call,
    registry: AccountRegistry,
    vault: Vault,
    account: AccountName,
    fee: Annotated[Typed | None, about("For each order that fills.")] = None,
    fee_percent: Annotated[Typed | None, about("Of the value of each fill.")] = None,
    slippage_percent: Annotated[Typed | None, about("Against each order that takes the market's price.")] = None,
    volume_percent: Annotated[Typed | None, about("The most of a bar's volume that can fill.")] = None,
) -> CostsView:
    """Set a simulated account's fees, slippage and share of volume, or with no flag show them."""
    holder = registry.account(account)
    if holder.broker.is_outside:
        raise Refused(f"{holder.id} is at an outside broker, which sets its own costs")
    given = dict(zip(Costs.model_fields, (fee, fee_percent, slippage_percent, volume_percent), strict=True))
    if changes := {name: value for name, value in given.items() if value is not None}:
        registry.configure(holder.id, lambda was: was and was.but(costs=was.costs.but(**changes)), vault.prove(call))
    return CostsView(account=holder.id, mode=holder.mode, **dict(holder.settings.costs))


@sim.command(effect=READ, example="--change AAPL=-10% --change all=-3%")
def what_if(
    registry: AccountRegistry,
    change: Annotated[list[str], about("SYMBOL=-10% or SYMBOL=PRICE; `all` stands for the rest.", min_length=1)],
    account: AccountFilter = None,
) -> WhatIf:
    """Reprice the positions of any account, real ones too, and change nothing. Working orders are not played."""
    shocks = dict(Shock.parse(each) for given in change for each in given.split(","))
    survey = registry.survey(account, lambda one: one.broker.holdings())
    positions, outcomes, unused = [], [], set(shocks) - {"ALL"}
    for one, holdings in survey.answers:
        total = ZERO
        for before in holdings.positions:
            names = (one.alice_id(before.symbol).upper(), before.symbol.upper(), "ALL")
            unused -= set(names)
            after = repriced(before, next((shocks[name] for name in names if name in shocks), None))
            gain = None if before.value is None or after.value is None else after.value - before.value
            positions.append(
                Repricing(
                    alice_id=one.alice_id(before.symbol),
                    qty=before.qty,
                    price=before.price,
                    new_price=after.price,
                    change=gain,
                )
            )
            total += gain or ZERO
        outcomes.append(
            Outcome(
                account=one.id,
                mode=one.mode,
                currency=holdings.currency,
                equity=holdings.equity,
                new_equity=holdings.equity + total,
                change=total,
                change_percent=holdings.weight(total),
            )
        )
    if unused:
        raise NotFound(f"no position in {', '.join(sorted(unused))}", "see: alice-uta account portfolio")
    return WhatIf(positions=positions, accounts=outcomes, **framing(survey, outcomes))


def _simulator(account: Account) -> Simulator:
    if account.mode != "sim" or not isinstance(broker := account.broker, Simulator):
        raise Refused(
            f"{account.id} is a {account.mode} account, whose prices and clock are the market's", "use a sim account"
        )
    return broker


def _instrument(registry: AccountRegistry, alice_id: str) -> tuple[Account, Simulator, str]:
    account, symbol = registry.split(alice_id)
    return account, _simulator(account), spelled(symbol)


def _schedule(
    registry: AccountRegistry, alice_id: str, kind: Literal["split", "dividend"], amount: Decimal, on: date | None
) -> Moved:
    account, simulator, symbol = _instrument(registry, alice_id)
    with account.exclusive():
        action = CorporateAction(
            kind=kind, symbol=simulator.instrument(symbol).symbol, amount=amount, on=on or account.today()
        )
        is_done = simulator.schedule(action, is_dated=bool(on))
        note = None if is_done else f"It takes effect before the open of {action.on}."
        return _moved(account, alice_id=account.alice_id(symbol), note=note)


def _moved(account: Account, **facts: object) -> Moved:
    entry = reconcile(account)
    synced = entry and entry.commit.message.removeprefix("[sync] ")
    return Moved.model_validate(
        {"account": account.id, "mode": account.mode, "now": account.now(), "synced": synced, **facts}
    )
