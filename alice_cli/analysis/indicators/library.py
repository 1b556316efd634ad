"""TA-Lib's indicators, read from its own description of them."""

import importlib
import re
import sys
import threading
from functools import cache, lru_cache
from typing import Any

from alice_cli.analysis.indicators.indicator import Indicator, Settings
from alice_cli.analysis.script import Mistake
from traderhub.market.bars.series import Floats

_LEFT_OUT = {"add", "sub", "mult", "div", "maxindex", "minindex", "minmaxindex", "zigzag"}  # operators, array places
_PADDING = re.compile(r"(?<=upper|lower)band|(?<=middle)band|^aroon|^(slow|fast)(?=[kd]$)|^.+(?=signal$|hist$)")


class _WithoutFrames:
    """An import hook under which, for one thread, no data frame library is installed."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def find_spec(self, name: str, *_: object) -> None:
        if name in ("pandas", "polars") and threading.get_ident() == self._thread:
            raise ModuleNotFoundError(name, name=name)


def _import_lightly() -> Any:
    """TA-Lib loads pandas wherever it finds it, which would cost the gateway 70 MB for nothing."""
    hook = _WithoutFrames()
    sys.meta_path = [hook, *sys.meta_path]  # a new list, as other threads may be reading
    try:
        importlib.import_module("talib.abstract")
    finally:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not hook]
    return sys.modules["talib"]


talib = _import_lightly()

NAMES = frozenset(name.lower() for name in talib.get_functions()) - _LEFT_OUT


@cache
def indicator(name: str) -> Indicator:
    described, function = talib.abstract.Function(name), getattr(talib, name.upper())
    ours = {_plain(theirs): theirs for theirs in described.parameters}
    outputs = described.output_names
    fields = [_PADDING.sub("", output) for output in outputs] if len(outputs) > 1 else []
    inputs = [each for one in described.input_names.values() for each in ([one] if isinstance(one, str) else one)]

    def compute(*arrays: Floats, **settings: float) -> Any:
        result = function(*arrays, *settings.values())
        return dict(zip(fields, result, strict=True)) if fields else result

    def warm_up(settings: Settings) -> int:
        return _warm_up(name, tuple(settings.values()))

    defaults = {plain: described.parameters[theirs] for plain, theirs in ours.items()}
    follows = {"nbdevdn": "nbdevup"} if "nbdevdn" in ours else None  # else bbands(x, 20, 3) would be lopsided
    return Indicator(name, described.info["display_name"], inputs, defaults, compute, warm_up, fields, follows)


def _plain(setting: str) -> str:
    return setting.replace("timeperiod", "period")


@lru_cache(maxsize=1024)
def _warm_up(name: str, values: tuple[float, ...]) -> int:
    described = talib.abstract.Function(name)
    described.parameters = settings = dict(zip(described.parameters, values, strict=True))
    if (bars := int(described.lookback)) < 0:
        given = ", ".join(f"{_plain(setting)}={value:g}" for setting, value in settings.items())
        raise Mistake(f"{name} cannot work with {given}", f"the defaults are {indicator(name).usage}")
    return bars
