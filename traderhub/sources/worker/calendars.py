"""Exchanges' sessions, from exchange-calendars."""

from typing import Any

import exchange_calendars

from gateway.api.errors import BadInput, did_you_mean


def sessions(code: str, first_year: int, last_year: int) -> dict[str, Any]:
    """Each session is [day, open, close], with the start and end of its break between the two if it has one."""
    names = exchange_calendars.get_calendar_names()
    known = next((name for name in names if name.upper() == code), None)
    if not known:
        raise BadInput(f'no exchange calendar "{code}"{did_you_mean(code, names)}', "use a MIC such as XNYS or XETR")
    kind = type(exchange_calendars.get_calendar(known, start="2022-06-01", end="2022-07-01"))
    first = max(f"{first_year}-01-01", str(kind.bound_min() or "")[:10])
    last = min(f"{last_year}-12-31", str(kind.bound_max() or "9999")[:10])
    calendar = kind(start=first, end=last)
    times = calendar.schedule[["open", "break_start", "break_end", "close"]]
    rows = [
        [day.toordinal(), *(int(moment.timestamp()) for moment in moments if moment == moment)]  # NaT is no break
        for day, *moments in times.itertuples()
    ]
    return {"zone": str(calendar.tz), "first": first, "last": last, "sessions": rows}
