"""One piece of research: the bars that it reads, all as of one moment, and the scripts that it runs on them."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

from alice_cli.analysis.language.checker import checked
from alice_cli.analysis.language.interpreter import Interpreter
from alice_cli.analysis.language.operators import truth
from alice_cli.analysis.script import Mistake
from alice_cli.analysis.values import FIELDS, Series, Value, field
from gateway.api import Clock
from traderhub.market.bars import gaps
from traderhub.market.bars.intervals import Interval
from traderhub.market.bars.series import Bars
from traderhub.market.bars.store import BarStore

MAX_LOADS = 25
MAX_BARS = 2_000_000
USUAL_BARS = 50_000  # the most that `bars` gives unasked, so that a call costs the same at any size of history

_GIVEN = frozenset({"b", *FIELDS})


class Study:
    """With `whole`, bars are not cut down to the usual number, and reach back at least to `start` if they can."""

    def __init__(
        self,
        history: BarStore,
        clock: Clock,
        as_of: datetime | None = None,
        interval: Interval = "1d",
        *,
        forming: bool = False,
        whole: bool = False,
        start: datetime | None = None,
    ) -> None:
        self._history, self._clock, self._as_of, self._interval = history, clock, as_of, interval
        self._forming, self._whole, self._start = forming, whole, start
        self._loaded: dict[tuple[str, Interval, int | None], Bars] = {}

    @property
    def loaded(self) -> list[Bars]:
        return list(self._loaded.values())

    def bars(self, symbol: str, interval: Interval | None = None, count: int | None = None) -> Bars:
        key = symbol.upper(), interval or self._interval, count
        if key not in self._loaded:
            if len(self._loaded) == MAX_LOADS:
                raise Mistake(f"a script loads at most {MAX_LOADS} sets of bars", "split it up", code="too-large")
            self._loaded[key] = self._read(symbol, key[1], count)
        return self._loaded[key]

    def run(
        self,
        text: str,
        label: str = "script",
        *,
        about: Bars | None = None,
        each_bar: bool = False,
        finish: Callable[[Value], Any] = lambda answer: answer,
    ) -> Any:
        """The answer, passed through `finish`. `about` is known to the script as `b`, and its fields by name."""
        given: dict[str, Value] = {"b": about, **{name: field(about, name) for name in FIELDS}} if about else {}
        script = checked(text, label, frozenset(given))
        return Interpreter(script, self.bars, given, each_bar=each_bar).run(finish)

    def provenance(self) -> dict[str, Any]:
        """The fields of a `Sourced` result. Its time is that of the oldest input."""
        reasons = _distinct(f"{bars.symbol}: {bars.stale_reason}" for bars in self.loaded if bars.stale)
        warnings = _distinct(f"{bars.symbol}: {warning}" for bars in self.loaded for warning in _warnings(bars))
        return {
            "source": _distinct(bars.source for bars in self.loaded) or "none",
            "as_of": min((bars.as_of for bars in self.loaded), default=self._as_of or self._clock.now()),
            "stale": bool(reasons),
            "stale_reason": reasons or None,
            "warning": warnings or None,
        }

    def _read(self, symbol: str, interval: Interval, count: int | None) -> Bars:
        bars = self._history.bars(symbol, interval, as_of=self._as_of, count=count, forming=self._forming)
        if self._start and bars.columns.time[0] > self._start.timestamp():
            bars = self._history.bars(symbol, interval, as_of=self._as_of, start=self._start)
        if not (count or self._whole):
            return bars.rows(slice(-USUAL_BARS, None)) if len(bars) > USUAL_BARS else bars
        if len(bars) > MAX_BARS:
            message = f"{bars.symbol} has {len(bars):,} {interval} bars, and the limit is {MAX_BARS:,}"
            raise Mistake(message, "use longer bars", code="too-large")
        return bars


def check(text: str, label: str = "script", *, about_a_symbol: bool = False) -> None:
    """Raise what can be found wrong before any bar is fetched."""
    checked(text, label, _GIVEN if about_a_symbol else frozenset())


def newest_truth(answer: Value) -> Value:
    answer = truth(answer)
    return answer.at(-1) if isinstance(answer, Series) else answer


def _warnings(bars: Bars) -> tuple[str, ...]:
    if bars.warnings or not (found := gaps.unexplained(bars)):
        return bars.warnings
    return (f"{found[-1]}; if that is a split, figures across it are wrong until `alice market split` records it",)


def _distinct(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(texts))
