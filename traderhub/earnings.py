"""When companies next report."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from gateway.api import AliceError, Clock, NotFound, Service
from traderhub.hub import Hub, Query


class Report(NamedTuple):
    """`estimated` where the company has not confirmed the day."""

    symbol: str
    time: datetime
    estimated: bool
    source: str
    stale_reason: str | None


class Upcoming(NamedTuple):
    """Soonest first. A symbol with no date, such as a fund's, is in neither; `failed` could not be looked up."""

    reports: list[Report]
    failed: dict[str, AliceError]


class EarningsDates(Service):
    def __init__(self, clock: Clock, hub: Hub) -> None:
        self._clock, self._hub = clock, hub

    def upcoming(self, symbols: Iterable[str], within: timedelta, patience: float | None = None) -> Upcoming:
        """Today's are included, even if their hour has passed."""
        wanted, now = sorted(set(symbols)), self._clock.now()
        tables = self._hub.gather([Query("next earnings", {"symbol": symbol}) for symbol in wanted], patience)
        reports, failed = [], {}
        for symbol, table in zip(wanted, tables, strict=True):
            if isinstance(table, AliceError):
                failed.update({} if isinstance(table, NotFound) else {symbol: table})
            elif (row := table.rows[0])["time"]:
                time = datetime.fromisoformat(row["time"])
                if now.date() <= time.date() <= (now + within).date():
                    reports.append(Report(symbol, time, row["estimated"], table.source, table.stale_reason))
        return Upcoming(sorted(reports, key=lambda report: report.time), failed)
