"""Past bars of trades in regular hours."""

import math
from datetime import UTC, datetime, timedelta

from alice_uta.brokers.ibkr.contracts import Listing
from alice_uta.brokers.ibkr.session import Session, TwsError, ends_with, named
from alice_uta.brokers.interface import PastBars

_SIZES = {60: "1 min", 300: "5 mins", 1800: "30 mins", 86_400: "1 day"}
_UNIX_TIMES = 2
_PATIENCE_SECONDS = 5  # beyond the deadline; orders wait meanwhile


def bars(session: Session, listing: Listing, length: timedelta, start: datetime, end: datetime) -> PastBars:
    days = (end - start).days + 2
    request = (
        listing.contract,
        f"{end:%Y%m%d %H:%M:%S} UTC",
        f"{days} D" if days <= 365 else f"{math.ceil(days / 365)} Y",  # TWS takes a longer span only in years
        _SIZES[int(length.total_seconds())],
    )
    try:
        said = session.ask(
            lambda tws, id: tws.reqHistoricalData(id, *request, "TRADES", True, _UNIX_TIMES, False, []),
            ends_with("historicalDataEnd"),
            patience=_PATIENCE_SECONDS,
        )
    except TwsError as error:
        if "returned no data" not in str(error):  # its code also stands for pacing and for a missing subscription
            raise
        said = []
    subunits = float(listing.magnifier)
    rows = (
        [
            _began(bar.date),
            *(round(each / subunits, 10) for each in (bar.open, bar.high, bar.low, bar.close)),
            bar.volume if bar.volume >= 0 else None,
        ]
        for _, bar in named(said, "historicalData")
    )
    return PastBars(listing.currency, list(rows))


def _began(stamp: str) -> float:
    """A day comes as its date, whichever format was asked for."""
    return datetime.strptime(stamp, "%Y%m%d").replace(tzinfo=UTC).timestamp() if len(stamp) == 8 else int(stamp)
