from datetime import date
from typing import Annotated

from alice_cli.commands.market import market
from gateway.api import READ, WRITE, Listing, Number, Positive, Row, about
from gateway.api.since import Day
from gateway.api.sourced import AsOf
from traderhub.market.actions import Action, Ratio
from traderhub.market.bars.folder import Imports
from traderhub.market.bars.store import BarStore
from traderhub.market.instruments import Symbol, identify

ExDate = Annotated[Day, about("The ex-date: the first day on which it traded without the old share or the dividend.")]


class ActionLine(Row):
    on: date
    kind: str
    ratio: Annotated[str | None, about("New shares to old.")] = None
    amount: Annotated[Number | None, about("Cash for each share.")] = None


class Actions(Listing):
    symbol: str
    actions: list[ActionLine]


@market.command(effect=READ, example="--symbol AAPL")
def actions(history: BarStore, symbol: Symbol, as_of: AsOf = None) -> Actions:
    """List the splits and dividends that research and replays use. Dividends are in the shares that the bars are in."""
    bars = history.bars(symbol, as_of=as_of)
    return _listed(bars.symbol, sorted(bars.actions, key=lambda action: action.on, reverse=True))


@market.command(effect=WRITE, example="--symbol AAPL --ratio 4 --on 2020-08-31")
def split(imports: Imports, symbol: Symbol, ratio: Ratio, on: ExDate) -> Actions:
    """Record a split for research and for replays. A ratio of 1 says that the gap on that day was a real move."""
    return _record(imports, symbol, Action.split(on, ratio))


@market.command(effect=WRITE, example="--symbol AAPL --amount 0.82 --on 2020-08-07")
def dividend(
    imports: Imports,
    symbol: Symbol,
    amount: Annotated[Positive, about("Cash for each share that was held then.")],
    on: ExDate,
) -> Actions:
    """Record a dividend for backtests and for replays."""
    return _record(imports, symbol, Action(kind="dividend", on=on, amount=amount))


def _record(imports: Imports, symbol: str, action: Action) -> Actions:
    imports.record(symbol := identify(symbol).symbol, [action])
    return _listed(symbol, [action])


def _listed(symbol: str, found: list[Action]) -> Actions:
    lines = [
        ActionLine(on=each.on, kind=each.kind, ratio=f"{each.ratio.numerator}:{each.ratio.denominator}")
        if each.kind == "split"
        else ActionLine(on=each.on, kind=each.kind, amount=round(each.amount, 8))
        for each in found
    ]
    return Actions(symbol=symbol, actions=lines)
