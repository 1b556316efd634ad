from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated

import numpy as np
from dateutil.relativedelta import relativedelta

from alice_cli.analysis.answers import figure
from alice_cli.analysis.results import Studied, percent
from alice_cli.analysis.study import Study
from alice_cli.commands.analysis import analysis
from gateway.api import READ, BadInput, Clock, Number, Percent, about
from gateway.api.sourced import AsOf
from gateway.formats.charts import sparkline
from traderhub.market.bars.intervals import Adjustment, BarLength, Interval
from traderhub.market.bars.series import Bars, exact, moment
from traderhub.market.bars.store import BarStore
from traderhub.market.instruments import Symbol

_SPANS = {
    "1w": relativedelta(weeks=1),
    "1mo": relativedelta(months=1),
    "3mo": relativedelta(months=3),
    "1y": relativedelta(years=1),
}
_INDICATORS = {
    "sma20": "sma(close, 20)",
    "sma50": "sma(close, 50)",
    "sma200": "sma(close, 200)",
    "rsi14": "rsi(close, 14)",
    "macd_hist": "macd(close).hist",
    "adx14": "adx(b, 14)",
    "atr14": "atr(b, 14)",
    "zscore20": "zscore(close, 20)",
    "relative_volume20": "relative_volume(b, 20)",
}
_TREND_BARS = 60


class Snapshot(Studied):
    symbol: str
    interval: Interval
    adjusted: Adjustment
    currency: str | None
    close: Number
    change_percent: Annotated[dict[str, Percent], about("Over the last bar, and over spans of the calendar.")]
    high_52w: Number | None
    low_52w: Number | None
    indicators: dict[str, int | float]
    trend: Annotated[str, about(f"The last {_TREND_BARS} closes.")]
    missing: Annotated[list[str], about("Figures left out for too few bars, or no volume.")]


@analysis.command(effect=READ, example="--symbol SPY")
def snapshot(
    history: BarStore, clock: Clock, symbol: Symbol, interval: BarLength = "1d", as_of: AsOf = None
) -> Snapshot:
    """Show a symbol at a glance: its close, returns, range, trend, momentum and volume."""
    study = Study(history, clock, as_of, interval)
    bars = study.bars(symbol)
    columns, newest = bars.columns, moment(bars.columns.time[-1])
    since = {
        "bar": len(bars) - 2,
        **{name: _last_by(bars, newest - span) for name, span in _SPANS.items()},
        "ytd": _last_by(bars, datetime(newest.year, 1, 1, tzinfo=UTC) - relativedelta(seconds=1)),
    }
    changes = {name: _change(bars, place) for name, place in since.items()}
    indicators = {name: _reading(study, bars, script) for name, script in _INDICATORS.items()}
    year = columns.rows(slice(since["1y"] + 1, None)) if since["1y"] >= 0 else None
    return Snapshot(
        symbol=bars.symbol,
        interval=bars.interval,
        adjusted=bars.adjusted,
        currency=bars.currency,
        close=exact(columns.close[-1]),
        change_percent={name: change for name, change in changes.items() if change is not None},
        high_52w=exact(np.max(year.high)) if year else None,
        low_52w=exact(np.min(year.low)) if year else None,
        indicators={name: value for name, value in indicators.items() if value is not None},
        trend=sparkline(columns.close[-_TREND_BARS:].tolist(), _TREND_BARS // 2),
        missing=[name for name, value in (changes | {"52w": year} | indicators).items() if value is None],
        **study.provenance(),
    )


def _last_by(bars: Bars, time: datetime) -> int:
    return int(bars.columns.time.searchsorted(int(time.timestamp()), "right")) - 1


def _change(bars: Bars, place: int) -> Decimal | None:
    close = bars.columns.close
    return percent(close[-1] / close[place] - 1) if place >= 0 and close[place] > 0 else None


def _reading(study: Study, bars: Bars, script: str) -> float | None:
    try:
        return figure(study.run(f"{script}[-1]", about=bars), 6)
    except BadInput as error:
        if error.code in ("too-few-bars", "no-value"):
            return None
        raise
