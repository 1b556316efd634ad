"""Series from statistical offices and central banks."""

import re
from datetime import date
from decimal import Decimal
from itertools import pairwise

from traderhub.sources.mapping.numbers import BILLIONTH, figure, newest, number, pick
from traderhub.sources.mapping.series import ANNUAL, DAILY, MONTHLY, QUARTERLY, Point, day_of, series, spell_unit, wide
from traderhub.sources.route import Answer, Record

THOUSANDTH = Decimal("0.001")
_FRED_MONTHS = {"Monthly": MONTHLY, "Quarterly": QUARTERLY, "Annual": ANNUAL}

# Each future's symbol at Yahoo, its unit, and what turns the quoted price into that. Grains and softs trade in cents.
FUTURES: dict[str, tuple[str, str, Decimal | int]] = {
    "wti": ("CL=F", "USD per barrel", 1),
    "brent": ("BZ=F", "USD per barrel", 1),
    "natural-gas": ("NG=F", "USD per million Btu", 1),
    "heating-oil": ("HO=F", "USD per gallon", 1),
    "gold": ("GC=F", "USD per troy ounce", 1),
    "silver": ("SI=F", "USD per troy ounce", 1),
    "copper": ("HG=F", "USD per pound", 1),
    "corn": ("ZC=F", "USD per bushel", Decimal("0.01")),
    "wheat": ("ZW=F", "USD per bushel", Decimal("0.01")),
    "soybeans": ("ZS=F", "USD per bushel", Decimal("0.01")),
    "coffee": ("KC=F", "USD per pound", Decimal("0.01")),
}
DOLLAR = "DX-Y.NYB"

# How many series make up each group's total. The provider counts two of agency debt among Treasuries, and we do not.
_DEALER_SERIES = {"treasuries": 13, "mbs": 6, "corporate": 9, "municipal": 4, "abs": 4}
_NOT_A_POSITION = ("date", "coupons_agency", "discount_notes")

policy_rate = wide(
    {"fed funds rate": "rate", "target, from": "target_range_lower", "target, to": "target_range_upper"}, "percent", 100
)
balance_sheet = wide(
    {"total": "total", "bills": "bills", "notes and bonds": "notes_and_bonds", "floating rate notes": "frn"}
    | {"TIPS": "tips", "MBS": "mbs", "CMBS": "cmbs", "agency debt": "agencies"},
    "USD billions",
    BILLIONTH,
    1,
    "Securities that the Fed holds, at face value. Its total assets, loans included, are FRED's series WALCL.",
)


def yields(answer: Answer) -> Record:
    points = []
    for row in answer.rows:
        day, two, ten = day_of(row), number(row.get("year_2"), 100), number(row.get("year_10"), 100)
        spread = str(Decimal(ten) - Decimal(two)) if two and ten else None
        points += [Point("2-year yield", day, two, "percent"), Point("10-year yield", day, ten, "percent")]
        points.append(Point("10y minus 2y", day, spread, "percent points"))
    return series(answer, points)


def dealers(answer: Answer) -> Record:
    category, points = answer.params["category"], []
    for row in answer.rows:
        held = {name: value for name, value in row.items() if name not in _NOT_A_POSITION and value is not None}
        if len(held) == _DEALER_SERIES[category]:
            held = {"total": sum(held.values()), **held}
        points += [
            Point(name.replace("_", " "), day_of(row), number(value, THOUSANDTH), "USD billions")
            for name, value in held.items()
        ]
    return series(answer, points, note="Primary dealers' long less short positions. A week with a gap has no total.")


def fred_series(answer: Answer) -> Record:
    points, titles = [], []
    for name, about in answer.metadata.items():
        is_change = answer.params.get("transform")
        unit = "percent change on a year before" if is_change else spell_unit(about["units"])
        months = _FRED_MONTHS.get((about["frequency"] or "").partition(",")[0], DAILY)
        points += [Point(name, day_of(row), number(row.get(name)), unit, months) for row in answer.rows]
        titles.append(f"{name}: {about['title']} ({about['seasonal_adjustment']}).")
    missing = set(answer.params["symbol"].split(",")) - set(answer.metadata)
    return series(answer, points, note=" ".join(titles) + _lacking("FRED", missing))


def fred_search(answer: Answer) -> Record:
    rows = pick(
        answer.rows,
        id="series_id",
        title="title",
        unit=lambda row: spell_unit(row.get("units")),
        frequency="frequency",
        adjusted="seasonal_adjustment_short",
        until="observation_end",
    )
    return {"rows": rows, "note": "Of FRED's 1000 most popular matches, those that hold the words as typed."}


def fred_regional(answer: Answer) -> Record:
    rows = pick(
        answer.rows,
        region="region",
        date="date",
        value=figure("value"),
        unit=lambda row: spell_unit(row.get("units")),
        id="series_id",
    )
    return {"rows": rows, "as_of": newest(rows, "date"), "note": answer.metadata.get("title")}


def bls_series(answer: Answer) -> Record:
    """The provider keeps no period's length, so it is read from the gaps between dates."""
    points, titles = [], []
    for name in answer.params["symbol"].split(","):
        rows, about = [row for row in answer.rows if row["symbol"] == name], answer.metadata.get(name, {})
        gaps = (round((day_of(later) - day_of(row)).days / 30.4) for row, later in pairwise(rows))
        months, unit = min(gaps, default=DAILY), spell_unit(about.get("measure_data_type"))
        points += [Point(name, day_of(row), number(row["value"]), unit, months) for row in rows]
        titles.append(f"{name}: {about.get('series_title', 'untitled') if rows else 'BLS gave nothing for it'}.")
    return series(answer, points, note=" ".join(titles))


def energy_outlook(answer: Answer) -> Record:
    points = (
        Point(row["title"], day_of(row).replace(day=1), number(row["value"], 1, 3), spell_unit(row["unit"]), MONTHLY)
        for row in answer.rows
    )
    return series(
        answer, points, forecasts=True, note="The last two or three months before the forecasts are estimates."
    )


def petroleum(answer: Answer) -> Record:
    points = (
        Point(re.sub("^Weekly ", "", row["title"]), day_of(row), number(row["value"]), spell_unit(row["unit"]))
        for row in answer.rows
    )
    return series(answer, points, note="Each period is the week that ends on that day.")


def spot(answer: Answer) -> Record:
    points = (
        Point(row["commodity"], day_of(row), number(row["price"]), spell_unit(row["unit"])) for row in answer.rows
    )
    return series(answer, points)


def closes(answer: Answer) -> Record:
    quoted = {symbol: (f"{name} futures", unit, scale) for name, (symbol, unit, scale) in FUTURES.items()}
    name, unit, scale = quoted.get(answer.params["symbol"], ("dollar index", "index", 1))
    points = (Point(name, day_of(row), number(round(row["close"], 4), scale), unit) for row in answer.rows)
    note = "Closes of the nearest contract, which jump when it rolls. Today's is the last trade so far."
    return series(answer, points, note=note)


def exchange_rates(answer: Answer) -> Record:
    points = (
        Point(pair := row["symbol"], day_of(row), number(float(f"{row['close']:.6g}")), f"{pair[3:]} per {pair[:3]}")
        for row in answer.rows
    )
    missing = set(answer.params["symbol"].split(",")) - {row["symbol"] for row in answer.rows}
    note = "The ECB's daily reference rates, crossed through the euro."
    return series(answer, points, note=note + _lacking("It", missing))


def euro_payments(answer: Answer) -> Record:
    """The ECB publishes millions, and the provider passes them on although its docs say billions."""
    months = QUARTERLY if answer.params["frequency"] == "quarterly" else MONTHLY
    points = (
        Point(name.replace("_", " "), day_of(row, "period"), number(value, THOUSANDTH, 3), "EUR billions", months)
        for row in answer.rows
        for name, value in row.items()
    )
    return series(answer, points, note="Balances of the euro area of 20 with the world, not seasonally adjusted.")


def oecd(answer: Answer) -> Record:
    points = []
    for row in answer.rows:
        year, quarter, part = re.split("-(Q?)", row["period"])
        day = date(int(year), int(part) * 3 - 2 if quarter else int(part), 1)
        unit = answer.params["unit"]
        unit += f" {row['base']}=100" if unit == "index" and row["base"] else ""
        points.append(Point(row["country"], day, number(row["value"], 1, 3), unit, QUARTERLY if quarter else MONTHLY))
    missing = set(answer.params["countries"]) - {row["code"] for row in answer.rows}
    return series(answer, points, note=_lacking("The OECD", missing).strip() or None)


def _lacking(who: str, missing: set[str]) -> str:
    return f" {who} has nothing for {', '.join(sorted(missing))}." if missing else ""
