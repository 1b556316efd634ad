"""An imported symbol with 1,000,000 one-minute bars."""

import numpy as np

from traderhub.market.bars import bar_file
from traderhub.market.bars.intervals import SECONDS
from traderhub.market.bars.series import Columns

START = 946_684_800  # 2000


def fill(home, symbol="HEAVY", count=1_000_000, interval="1m", volatility=0.0005):
    """A seeded random walk, with gaps between bars. Returns its columns."""
    random = np.random.default_rng(count)
    closes = 100 * np.exp(random.normal(0, volatility, count).cumsum())
    opens = np.append(100, closes[:-1]) * np.exp(random.normal(0, volatility / 3, count))
    highs = np.maximum(opens, closes) * random.uniform(1, 1 + volatility, count)
    lows = np.minimum(opens, closes) * random.uniform(1 - volatility, 1, count)
    times = START + np.arange(count) * SECONDS[interval]
    volumes = random.integers(1000, 90_000, count)
    columns = Columns(times, times + SECONDS[interval], *np.round([opens, highs, lows, closes, volumes], 4))
    bar_file.save(home / "market" / symbol / f"{interval}.bars", bar_file.Label(adjusted="splits"), columns)
    return columns
