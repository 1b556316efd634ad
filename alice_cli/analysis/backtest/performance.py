"""What a run of trades came to."""

from dataclasses import dataclass

import numpy as np

from alice_cli.analysis.backtest.engine import OPEN, Rules, Trades
from traderhub.market import statistics
from traderhub.market.bars.intervals import DAY
from traderhub.market.bars.series import Columns, Floats


@dataclass(frozen=True)
class Performance:
    """Rates are fractions. A figure that the run is too short or too flat to give is None."""

    equity: Floats
    total_return: float
    yearly_return: float | None
    max_drawdown: float
    sharpe: float | None
    exposure: float
    win_rate: float | None
    fees: float


def measure(bars: Columns, per_year: float, trades: Trades, rules: Rules) -> Performance:
    equity, bars_held = _equity(bars, trades, rules)
    growth = float(equity[-1]) / rules.cash
    closed = trades.pnl[trades.reason != OPEN]
    return Performance(
        equity=equity,
        total_return=growth - 1,
        yearly_return=statistics.annualized(growth, float(bars.end[-1] - bars.end[0]) / DAY),
        max_drawdown=float(statistics.drawdowns(equity).max()),
        sharpe=statistics.sharpe(statistics.changes(equity), per_year) if equity.min() > 0 else None,
        exposure=bars_held / (len(equity) - 1),
        win_rate=float((closed > 0).mean()) if len(closed) else None,
        fees=float(trades.entry_fee.sum() + trades.exit_fee.sum()),
    )


def _equity(bars: Columns, trades: Trades, rules: Rules) -> tuple[Floats, int]:
    """At each close. Cash and size change only at fills, so each is a run of repeats."""
    count = len(bars.time)
    exits = np.where(trades.reason == OPEN, count, trades.exit_bar)
    fills = np.column_stack([trades.entry_bar, exits]).ravel().astype(np.int64)
    lengths = np.diff(fills, prepend=0, append=count)
    paid = -trades.size * trades.entry_price - trades.entry_fee
    received = trades.size * trades.exit_price - trades.exit_fee
    balances = np.append(rules.cash, np.column_stack([paid, received]).ravel()).cumsum()
    sizes = np.append(0, np.column_stack([trades.size, np.zeros_like(trades.size)]).ravel())
    equity = sizes.repeat(lengths)
    income = np.zeros(count if rules.dividends else 0)
    for bar, amount in rules.dividends:
        income[bar] += round(equity[bar - 1] * amount, 2)  # on what was held at the close before
    equity *= bars.close
    if rules.dividends:
        equity += income.cumsum()
    equity += balances.repeat(lengths)
    return equity, int(lengths[1::2].sum())
