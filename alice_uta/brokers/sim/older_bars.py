"""Format 0.1 kept an account's bars as lines of text in `<symbol>.json`. This moves them into the one bar store."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from gateway.api import BadInput, Value
from gateway.storage import files
from traderhub.market.bars import imports
from traderhub.market.bars.folder import BarFolder
from traderhub.market.bars.intervals import DAY
from traderhub.market.bars.reader import BarFile


class _Series(Value):
    version: int = 1
    bars: list[str]  # "time,open,high,low,close,volume". A daily bar's time is the last second of its day.


def migrate(paths: Iterable[Path], folder: BarFolder) -> None:
    """A file goes only once its bars are stored, and doing it again after a crash gives the same."""
    for path in paths:
        series = files.load(path, _Series)
        rows = [line.split(",") for line in series.bars] if series else []
        times = np.array([datetime.fromisoformat(row[0]).timestamp() for row in rows], np.int64)
        numbers = np.array([[float(cell or "nan") for cell in row[1:]] for row in rows]).reshape(-1, 5)
        is_daily = times % DAY == DAY - 1
        for bars in (
            BarFile(times[is_daily] + 1 - DAY, numbers[is_daily].T, True),
            BarFile(times[~is_daily], numbers[~is_daily].T, False),
        ):
            if len(bars):
                _store(folder, unquote(path.stem), bars)
        path.unlink(missing_ok=True)


def _store(folder: BarFolder, symbol: str, bars: BarFile) -> None:
    try:
        imports.add(folder, symbol, bars)
    except BadInput:  # 0.1 took bars at any spacing
        imports.add(folder, symbol, bars, "1m")
