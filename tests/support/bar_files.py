"""Files of bars, as a user would bring them."""

from datetime import date, timedelta


def weekdays(first, count):
    days = (date.fromisoformat(first) + timedelta(days=each) for each in range(2 * count + 2))
    return [day for day in days if day.weekday() < 5][:count]


def bar_file(alice, times, bars, extra=""):
    """A bar is one price, or "open high low close" with the volume and any `extra` columns after."""
    cells = (str(bar).split() * (4 if len(str(bar).split()) == 1 else 1) for bar in bars)
    rows = (
        ",".join([str(time), *each, *["1000000"] * (len(each) == 4)]) for time, each in zip(times, cells, strict=True)
    )
    path = alice.home.parent / "bars.csv"
    path.write_text("\n".join([f"date,open,high,low,close,volume{extra}", *rows]))
    return path


def imported(alice, symbol, times, bars, flags="", extra=""):
    return alice(f"alice market import --symbol {symbol} --file {bar_file(alice, times, bars, extra)} {flags}")


def loaded(alice, symbol, times, bars, account="replay"):
    return alice(f"alice-uta sim load --alice-id {account}:{symbol} --file {bar_file(alice, times, bars)}")
