"""What a run of trades came to."""

import math
from dataclasses import dataclass

import numpy as np

from alice_cli.analysis.backtest.engine import OPEN, Trades
from traderhub.market.bars.series import Columns, Floats

_YEAR = 365.25 * 86_400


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


def measure(bars: Columns, trades: Trades, cash: float) -> Performance:
    equity, bars_held = _equity(bars, trades, cash)
    years = float(bars.end[-1] - bars.end[0]) / _YEAR
    growth = float(equity[-1]) / cash
    closed = trades.pnl[trades.reason != OPEN]
    return Performance(
        equity=equity,
        total_return=growth - 1,
        yearly_return=growth ** (1 / years) - 1 if years >= 1 and growth > 0 else None,
        max_drawdown=1 - float((equity / np.maximum.accumulate(equity)).min()),
        sharpe=_sharpe(equity, years),
        exposure=bars_held / (len(equity) - 1),
        win_rate=float((closed > 0).mean()) if len(closed) else None,
        fees=float(trades.entry_fee.sum() + trades.exit_fee.sum()),
    )


def _equity(bars: Columns, trades: Trades, cash: float) -> tuple[Floats, int]:
    """At each close. Cash and size change only at fills, so each is a run of repeats."""
    count = len(bars.time)
    exits = np.where(trades.reason == OPEN, count, trades.exit_bar)
    fills = np.column_stack([trades.entry_bar, exits]).ravel().astype(np.int64)
    lengths = np.diff(fills, prepend=0, append=count)
    paid = -trades.size * trades.entry_price - trades.entry_fee
    received = trades.size * trades.exit_price - trades.exit_fee
    balances = np.append(cash, np.column_stack([paid, received]).ravel()).cumsum()
    sizes = np.append(0, np.column_stack([trades.size, np.zeros_like(trades.size)]).ravel())
    equity = sizes.repeat(lengths)
    equity *= bars.close
    equity += balances.repeat(lengths)
    return equity, int(lengths[1::2].sum())


def _sharpe(equity: Floats, years: float) -> float | None:
    """Mean over deviation of the returns from bar to bar, scaled by the bars in a year, with cash earning nothing."""
    if len(equity) < 3 or equity.min() <= 0:
        return None
    returns = equity[1:] / equity[:-1] - 1
    spread = float(returns.std(ddof=1))
    return float(returns.mean()) / spread * math.sqrt(len(returns) / years) if spread > 1e-12 else None
