"""What every indicator shares: its arguments, lining its inputs up, bars with no value, and too few bars."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from inspect import Parameter, Signature
from typing import Any

import numpy as np

from alice_cli.analysis.script import Mistake
from alice_cli.analysis.values import (
    FIELDS,
    Series,
    Value,
    aligned,
    as_series,
    as_whole,
    expected,
    field,
    finite,
    too_few,
)
from traderhub.market.bars.series import Bars, Floats

MAX_WORK = 10**9  # bars times the window: some indicators read their whole window at every bar

Settings = dict[str, Any]


@dataclass(frozen=True)
class Indicator:
    """Called with bars or one series for each of `inputs`, then with its settings, whose defaults give their types.

    `compute` gets arrays with no NaN in them. `warm_up` is how many bars come before its first value.
    """

    name: str
    what: str
    inputs: Sequence[str]
    defaults: Mapping[str, float]
    compute: Callable[..., Floats | dict[str, Floats]]
    warm_up: Callable[[Settings], int]
    fields: Sequence[str] = ()
    follows: Mapping[str, str] | None = None  # settings whose default is another's value

    @cached_property
    def __signature__(self) -> Signature:
        settings = [Parameter(name, Parameter.KEYWORD_ONLY, default=value) for name, value in self.defaults.items()]
        return Signature([Parameter("series", Parameter.VAR_POSITIONAL), *settings])

    @property
    def usage(self) -> str:
        inputs = self.inputs if set(self.inputs) - set(FIELDS) else ["x" if self.inputs == ["close"] else "bars"]
        return f"{self.name}({', '.join([*inputs, *(f'{name}={value:g}' for name, value in self.defaults.items())])})"

    def __call__(self, *arguments: Value, **named: Value) -> Series | dict[str, Series]:
        inputs, rest = self._inputs(arguments)
        settings = self._settings(rest, named)
        inputs = aligned(inputs)
        unknown = reduce(np.logical_or, (np.isnan(one.values) for one in inputs))
        count = len(unknown) - int(np.count_nonzero(unknown))
        warm_up = self.warm_up(settings)
        if not count and "volume" in self.inputs:
            raise Mistake(f"{self.name} needs volume, and these bars have none", code="no-value")
        if count <= warm_up:
            raise too_few(self.name, warm_up + 1, count)
        if count * warm_up > MAX_WORK:
            message = f"a window of {warm_up:,} over {count:,} bars is too much work"
            raise Mistake(message, "use longer bars, or fewer", code="too-large")
        known = ~unknown if unknown[-count:].any() else slice(-count, None)

        def spread(values: Floats) -> Series:
            whole = values = finite(values.astype(np.float64, copy=False))
            values[:warm_up] = np.nan  # TA-Lib pads whole numbers with 0
            if count < len(unknown):
                whole = np.full(len(unknown), np.nan)
                whole[known] = values
            return inputs[0].of(whole)

        result = self.compute(*(one.values[known] for one in inputs), **settings)
        return {name: spread(values) for name, values in result.items()} if isinstance(result, dict) else spread(result)

    def _inputs(self, arguments: Sequence[Value]) -> tuple[list[Series], Sequence[Value]]:
        if arguments and isinstance(arguments[0], Bars) and set(self.inputs) <= set(FIELDS):
            return [field(arguments[0], name) for name in self.inputs], arguments[1:]
        count = len(self.inputs)
        if count > 1 and sum(isinstance(each, Series | Bars) for each in arguments[:count]) < count:
            raise self._misuse(f"{self.name} needs {', '.join(self.inputs)}")
        if not arguments:
            raise self._misuse(f"{self.name} needs a series")
        return [as_series(each) for each in arguments[:count]], arguments[count:]

    def _settings(self, given: Sequence[Value], named: Mapping[str, Value]) -> Settings:
        if len(given) > len(self.defaults):
            raise self._misuse(f"{self.name} has too many arguments")
        chosen = dict(zip(self.defaults, given, strict=False))
        if twice := chosen.keys() & named.keys():
            raise self._misuse(f"{min(twice)} is given twice")
        chosen |= named
        chosen = {name: chosen[lead] for name, lead in (self.follows or {}).items() if lead in chosen} | chosen
        settings = dict(self.defaults)
        for name, value in chosen.items():
            if isinstance(settings[name], int):
                settings[name] = as_whole(value, name, least=0)
            elif isinstance(value, float):
                settings[name] = value
            else:
                raise expected(f"a number for {name}", value)
        return settings

    def _misuse(self, message: str) -> Mistake:
        return Mistake(message, f"write {self.usage}")
