from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Literal

import numpy as np

from alice_cli.analysis.answers import figure, label
from alice_cli.analysis.backtest.aside import Player
from alice_cli.analysis.backtest.engine import REASONS, Rules, Trades, hold_throughout
from alice_cli.analysis.backtest.performance import Performance, measure
from alice_cli.analysis.backtest.signals import signals
from alice_cli.analysis.results import Studied, percent
from alice_cli.analysis.study import Study, check
from alice_cli.commands.analysis import analysis
from gateway.api import (
    DETAIL,
    READ,
    Clock,
    Listing,
    Money,
    Number,
    Page,
    Percent,
    Positive,
    Row,
    Text,
    Typed,
    about,
)
from gateway.api.since import MomentOrSpan, counted_back
from gateway.api.sourced import AsOf
from gateway.formats.charts import sparkline
from traderhub.market import statistics
from traderhub.market.bars.adjusting import start_of
from traderhub.market.bars.intervals import SECONDS, Adjustment, BarLength, Interval
from traderhub.market.bars.series import Bars, exact
from traderhub.market.bars.store import BarStore
from traderhub.market.instruments import Symbol

_WARM_UP_BARS = 400  # of the calendar, read before --since: enough for a 200-day average
_EARLIEST = datetime(1900, 1, 1, tzinfo=UTC)


class Trade(Row):
    entry_time: str
    entry_price: Number
    exit_time: str
    exit_price: Number
    reason: Annotated[str, about(f"Why it ended: {', '.join(REASONS)}. An open one is valued at the last close.")]
    qty: Annotated[Number, DETAIL]
    fees: Annotated[Money, DETAIL]
    pnl: Money
    return_percent: Percent


class Outcome(Row):
    return_percent: Percent
    yearly_percent: Annotated[Percent | None, about("Compounded; given only for a year or more.")]
    max_drawdown_percent: Annotated[Percent, about("From close to close of the finest bars that there are.")]
    sharpe: float | None
    win_percent: Annotated[Percent | None, about("Of the closed trades.")]
    exposure_percent: Annotated[Percent, about("The share of closes with a position.")]
    fees: Money
    equity: Money
    curve: str


class Backtest(Studied, Listing):
    symbol: str
    interval: Interval
    adjusted: Adjustment
    start: Annotated[str, about("The first bar at which the rule was judged.")]
    end: str
    bars: int
    trade_count: int
    strategy: Outcome
    buy_and_hold: Annotated[Outcome, about("Over the same bars, with the same costs.")]
    trades: Annotated[list[Trade], about("Oldest first.")]


@analysis.command(
    effect=READ,
    example='--symbol SPY --entry "close > sma(close, 200)" --exit "close < sma(close, 200)" --fee-percent 0.05',
)
def backtest(
    history: BarStore,
    player: Player,
    clock: Clock,
    page: Page,
    symbol: Symbol,
    entry: Annotated[Text, about("The condition to open a position on.")],
    exit: Annotated[Text | None, about("The condition to close it on.")] = None,
    side: Literal["long", "short"] = "long",
    stop_percent: Annotated[Positive | None, about("Close at this loss from the entry price.", lt=100)] = None,
    target_percent: Annotated[Positive | None, about("Close at this gain from the entry price.")] = None,
    trail_percent: Annotated[Positive | None, about("Close this far from the best price so far.", lt=100)] = None,
    hold: Annotated[int | None, about("Close after this many bars.", ge=1)] = None,
    fee: Annotated[Typed, about("For each fill.", ge=0)] = Decimal(0),
    fee_percent: Annotated[Typed, about("Of the value of each fill.", ge=0, le=10)] = Decimal(0),
    slippage_percent: Annotated[Typed, about("Against each fill but a target's.", ge=0, le=10)] = Decimal(0),
    cash: Annotated[Positive, about("To start with. Each trade uses all that there is.")] = Decimal(100_000),
    lot: Annotated[Positive | None, about("Trade multiples of this; any fraction by default.")] = None,
    interval: BarLength = "1d",
    since: Annotated[
        MomentOrSpan | None, about("Trade from this date or span back. Earlier bars feed indicators.")
    ] = None,
    as_of: AsOf = None,
) -> Backtest:
    """Test a rule on past bars, beside buying and holding.

    Conditions are scripts as for `quant`, in which open, high, low, close and volume are the symbol's and b is its
    bars. Each is judged at a bar's close and fills at the next bar's open. [-1] is the bar being judged, [-2] the
    one before, and anything that would read a later bar is refused.
    """
    check(entry, "entry", about_a_symbol=True)
    check(exit or "false", "exit", about_a_symbol=True)
    start = counted_back(since, as_of or clock.now())
    reach = start and max(start, _EARLIEST) - timedelta(seconds=_WARM_UP_BARS * SECONDS[interval])
    study = Study(history, clock, as_of, interval, whole=True, start=reach)
    bars, entries, exits, judged, periods = signals(study, study.bars(symbol), entry, exit, start)
    costs = Rules(
        float(cash),
        fee=float(fee),
        fee_rate=_rate(fee_percent),
        slippage=_rate(slippage_percent),
        lot=float(lot or 0),
        dividends=_dividends(bars),
    )
    stop, target, trail = map(_rate, (stop_percent, target_percent, trail_percent))
    rules = replace(
        costs, direction=1 if side == "long" else -1, stop=stop, target=target, trail=trail, hold=hold, periods=periods
    )
    trades, skipped = player.play(bars.columns, entries, exits, rules)
    per_year = statistics.bars_per_year(bars.columns.time, bars.interval)
    notes = [
        f"{skipped:,} entries were skipped, as the cash would not pay for them." * bool(skipped),
        "No fee or slippage was charged." * (not (fee or fee_percent or slippage_percent)),
        "No dividend is known, so none is counted." * (bars.adjusted in ("none", "splits") and not costs.dividends),
    ]
    return Backtest(
        symbol=bars.symbol,
        interval=interval,
        adjusted=bars.adjusted,
        start=label(bars.columns.time[0], bars.interval),
        end=label(bars.columns.time[-1], bars.interval),
        bars=judged,
        trade_count=len(trades.size),
        strategy=_outcome(measure(bars.columns, per_year, trades, costs)),
        buy_and_hold=_outcome(measure(bars.columns, per_year, hold_throughout(bars.columns, costs), costs)),
        trades=_rows(bars, Trades._make(column[page.offset : page.end] for column in trades)),
        total=len(trades.size),
        note=" ".join(filter(None, notes)) or None,
        **study.provenance(),
    )


def _dividends(bars: Bars) -> list[tuple[int, float]]:
    paid = (each for each in bars.actions if each.kind == "dividend")
    places = ((int(bars.columns.end.searchsorted(start_of(each), "right")), float(each.amount)) for each in paid)
    return sorted(each for each in places if 0 < each[0] < len(bars))


def _rate(percentage: Decimal | None) -> float:
    return float(percentage or 0) / 100


def _outcome(result: Performance) -> Outcome:
    samples = np.linspace(0, len(result.equity) - 1, min(len(result.equity), 30)).astype(int)
    return Outcome(
        return_percent=exact(result.total_return * 100),
        yearly_percent=percent(result.yearly_return),
        max_drawdown_percent=exact(result.max_drawdown * 100),
        sharpe=None if result.sharpe is None else round(result.sharpe, 2),
        win_percent=percent(result.win_rate),
        exposure_percent=exact(result.exposure * 100),
        fees=exact(result.fees),
        equity=exact(result.equity[-1]),
        curve=sparkline(result.equity[samples].tolist(), len(samples)),
    )


def _rows(bars: Bars, trades: Trades) -> list[Trade]:
    times = bars.columns.time
    return [
        Trade(
            entry_time=label(times[int(first)], bars.interval),
            entry_price=exact(figure(entry_price)),
            exit_time=label(times[int(last)], bars.interval),
            exit_price=exact(figure(exit_price)),
            reason=REASONS[int(reason)],
            qty=exact(figure(size)),
            fees=exact(entry_fee + exit_fee),
            pnl=exact(pnl),
            return_percent=exact(pnl / abs(size * entry_price) * 100),
        )
        for first, last, entry_price, exit_price, size, entry_fee, exit_fee, reason, _, pnl in np.transpose(
            [*trades, trades.pnl]
        ).tolist()
    ]
