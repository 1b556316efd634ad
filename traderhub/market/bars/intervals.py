"""The lengths of bar, and what a series says about its prices."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from gateway.api import about

DAY = 86_400

Interval = Literal["1m", "2m", "3m", "5m", "10m", "15m", "30m", "1h", "2h", "4h", "1d", "1w", "1mo"]
Adjustment = Literal["none", "splits", "splits-and-dividends", "unknown"]

SECONDS: dict[Interval, int] = {
    "1m": 60, "2m": 120, "3m": 180, "5m": 300, "10m": 600, "15m": 900, "30m": 1800,
    "1h": 3600, "2h": 7200, "4h": 14_400, "1d": DAY, "1w": 7 * DAY, "1mo": 31 * DAY,
}  # fmt: skip

_OTHER_NAMES = {"60m": "1h", "1wk": "1w", "daily": "1d", "weekly": "1w", "monthly": "1mo"}


def _usual_name(typed: object) -> str:
    if str(typed).strip() == "1M":  # a month on crypto exchanges and most charts
        raise ValueError("write 1mo for a month, or 1m for a minute")
    name = str(typed).strip().lower()
    return _OTHER_NAMES.get(name, name)


TypedInterval = Annotated[Interval, BeforeValidator(_usual_name)]
BarLength = Annotated[TypedInterval, about("The length of a bar.")]
Forming = Annotated[bool, about("Add the bar that is still open, whose values will change.")]


def divides(short: Interval, long: Interval) -> bool:
    """Whether bars of one length add up to bars of the other."""
    return SECONDS[long] % SECONDS[short] == 0
