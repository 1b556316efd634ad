"""A long backtest runs in a worker process, since its loop would hold up a push in the gateway."""

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from alice_cli.analysis.backtest.engine import Flags, Rules, Trades, play
from gateway.api import Home, Service
from gateway.fetching.workers import Worker
from gateway.storage import files
from traderhub.market.bars.series import Columns

MOST_SIGNALS_HERE = 20_000  # each could be a trade; so many take a few hundredths of a second
SECONDS = 120


class Player(Service):
    def __init__(self, home: Home, worker: Worker) -> None:
        self._folder, self._worker = home / "cache/backtests", worker

    def play(self, bars: Columns, entries: Flags, exits: Flags, rules: Rules) -> tuple[Trades, int]:
        if np.count_nonzero(entries) <= MOST_SIGNALS_HERE:
            return play(bars, entries, exits, rules)
        files.make_folder(self._folder)
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            needed = ("open", "high", "low", "close") if rules.has_stops else ("open", "close")
            for name, column in {
                "entries": entries,
                "exits": exits,
                **{name: getattr(bars, name) for name in needed},
            }.items():
                np.save(Path(folder, name), column)
            skipped = self._worker.run(
                "backtest", f"{__name__}:play_files", {"folder": folder, "rules": asdict(rules)}, SECONDS
            )
            return Trades._make(np.load(Path(folder, "trades.npy"))), skipped


def play_files(folder: str, rules: dict[str, Any]) -> int:
    """In the worker. A column that was not written is one that these rules never read."""
    given = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in Path(folder).glob("*.npy")}
    bars = Columns._make(given.get(name, given["open"]) for name in Columns._fields)
    trades, skipped = play(bars, given["entries"], given["exits"], Rules(**rules))
    np.save(Path(folder, "trades"), np.array(trades))
    return skipped
