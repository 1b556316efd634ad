"""The sources of quotes and bars, and what each can give.

Their code, in `traderhub/sources/worker`, runs in the worker.
"""

import pkgutil
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from gateway.api import AliceError, BadInput, NotFound, did_you_mean
from gateway.api.errors import NoData, UnknownSymbol
from traderhub.market.bars.intervals import Adjustment, Interval, divides

IMPORTED = "imported"


@dataclass(frozen=True)
class Source:
    name: str
    module: str | None = None  # None for an account, which is asked in the gateway
    reach: Mapping[Interval, int | None] = field(default_factory=dict)  # how many days back each interval goes
    adjusted: Adjustment = "none"
    lists_actions: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def provider(self) -> str:
        """Its lane in the worker, and the name of its budget."""
        return self.name.rpartition(":")[2]

    @property
    def hides_splits(self) -> bool:
        """Whether it restates the past for splits without saying which, so that they cannot be undone."""
        return self.adjusted != "none" and not self.lists_actions

    def function(self, name: str) -> str:
        return f"traderhub.sources.worker.{self.module}:{name}"

    def making(self, interval: Interval) -> Interval:
        """The longest of its own bars that add up to these."""
        fitting = [each for each in self.reach if divides(each, interval)]
        if not fitting:
            raise NoData(f"{self.name} has no {interval} bars")
        return fitting[-1]


_NAMED = {
    "yahoo": Source(
        "yahoo", "yahoo", {"1m": 29, "2m": 59, "5m": 59, "15m": 59, "30m": 59, "1h": 729, "1d": None}, "splits", True
    ),
    "cboe": Source("cboe", "cboe", {"1d": None}, "splits"),
}


def source_named(name: str) -> Source:
    name = name.strip().lower()
    if re.fullmatch(r"ccxt:[a-z0-9]{2,30}", name):
        reach: dict[Interval, int | None] = dict.fromkeys(("1m", "5m", "15m", "1h", "1d"))
        return Source(name, "crypto", reach, options={"exchange": name.removeprefix("ccxt:")})
    if re.fullmatch(r"account:[a-z0-9_-]{1,40}", name):
        return Source(name, None, {"1m": 29, "5m": 90, "30m": 360, "1d": None}, "splits")
    if name not in _NAMED:
        hint = "use yahoo, cboe, ccxt:EXCHANGE or account:ID"
        raise BadInput(f'no source "{name[:50]}"{did_you_mean(name, _NAMED)}', hint)
    return _NAMED[name]


def provider_names() -> list[str]:
    """As budgets name them. ccxt's venues are its modules, which are listed without loading it."""
    spec = find_spec("ccxt")
    venues = pkgutil.iter_modules(spec.submodule_search_locations) if spec else ()
    return [*_NAMED, *(venue.name for venue in venues if not venue.ispkg)]


def all_failed(what: str, failures: Sequence[AliceError]) -> AliceError:
    """Something is not found only if every source that could have it said so."""
    worst = min(failures, key=lambda failure: (isinstance(failure, NotFound), not isinstance(failure, UnknownSymbol)))
    reasons = "; ".join(dict.fromkeys(failure.message for failure in failures))
    return type(worst)(f"no {what}: {reasons}", worst.hint, code=worst.code)


def no_prices(what: str, symbol: str, failures: Sequence[AliceError]) -> AliceError:
    error = all_failed(f"{what} {symbol}", failures)
    account, _, alone = symbol.partition(":")
    if alone and "/" not in account:
        quote = f"alice-uta contract quote --alice-id {account.lower()}:{alone}"
        error.hint = f"research takes the symbol alone, as in --symbol {alone}; for an account's own price: {quote}"
    elif error.code == "offline":
        error.hint += f", or bring your own bars: alice market import --symbol {symbol} --file BARS.csv"
    return error


def unknown_to(provider: str, symbol: str) -> UnknownSymbol:
    return UnknownSymbol(f"{provider} does not know {symbol}", f"look it up: alice market search --query {symbol}")
