"""Market data as trading asks for it. Bars need numpy, so they load on first use."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from typing import TYPE_CHECKING

from alice_cli.bars.intervals import Interval
from alice_cli.market.assets import identify
from alice_cli.market.quotes import Quote, Quotes
from gateway.api import AliceError, Clock, Service, Services, Unavailable
from gateway.api.calendars import Calendars, Hours

if TYPE_CHECKING:
    from alice_cli.bars.history import History
    from alice_cli.bars.remote import Action
    from alice_cli.bars.series import Bars

_SHORTEST_WITHIN: tuple[tuple[timedelta, Interval], ...] = (
    (timedelta(days=6), "1m"),
    (timedelta(days=55), "5m"),
    (timedelta(days=700), "1h"),
    (timedelta.max, "1d"),
)


class Feed(Service):
    def __init__(self, services: Services, clock: Clock, quotes: Quotes, calendars: Calendars) -> None:
        self._services, self._clock, self._quotes, self._calendars = services, clock, quotes, calendars

    def quotes(self, symbols: Iterable[str]) -> dict[str, Quote | AliceError]:
        return self._quotes.many(symbols)

    def rate(self, base: str, into: str) -> Quote:
        return self._quotes.rate(base, into)

    def daily(self, symbol: str, first: date, last: date) -> "Bars":
        start, end = datetime.combine(first, time(), UTC), datetime.combine(last, time.max, UTC)
        return self._history().bars(symbol, start=start, as_of=end)

    def bars_since(self, symbol: str, start: datetime) -> "Bars":
        age = self._clock.now() - start
        interval = next(interval for within, interval in _SHORTEST_WITHIN if age <= within)
        return self._history().bars(symbol, interval, start=start, imported=False)

    def actions_since(self, symbol: str, day: date) -> list["Action"]:
        from alice_cli.bars.remote import RemoteBars

        return self._services.get(RemoteBars).actions_since(identify(symbol), day)

    def hours(self, symbol: str) -> Hours:
        asset = identify(symbol)
        if hours := asset.hours(self._calendars, self._clock.now()):
            return hours
        hint = "upgrade the exchange-calendars package" if asset.calendar else "use its listing on a larger exchange"
        raise Unavailable(f"the hours and holidays of {asset.symbol} are not known", hint, code="no-calendar")

    def _history(self) -> "History":
        from alice_cli.bars.history import History

        return self._services.get(History)
