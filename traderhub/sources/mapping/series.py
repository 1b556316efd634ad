"""Time series, with periods and units spelled one way whoever publishes them."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from gateway.formats.charts import sparkline
from traderhub.sources.mapping.numbers import number
from traderhub.sources.route import Answer, Record, Shape

DAILY, MONTHLY, QUARTERLY, ANNUAL = 0, 1, 3, 12  # months in a period; a weekly figure is known by its day
TREND_WIDTH = 10
_NEAR = timedelta(days=6)
_SPELLINGS = {
    r"(thousand|million|billion)s? of (?:u\.s\. )?dollars": r"USD \1s",
    r"(?:u\.s\. )?dollars": "USD",
    r"\bbtu\b": "Btu",
    r"%": "percent",
}


class Point(NamedTuple):
    """`day` is the first of its period."""

    series: str
    day: date
    value: str | None
    unit: str
    months: int = DAILY

    @property
    def period(self) -> str:
        if self.months == QUARTERLY:
            return f"{self.day.year}-Q{(self.day.month + 2) // 3}"
        return self.day.isoformat()[: {MONTHLY: 7, ANNUAL: 4}.get(self.months, 10)]

    @property
    def end(self) -> date:
        return self.day + relativedelta(months=self.months, days=-1) if self.months else self.day


def spell_unit(unit: str | None) -> str:
    spelled = (unit or "not stated").lower()
    for pattern, ours in _SPELLINGS.items():
        spelled = re.sub(pattern, ours, spelled)
    return spelled


def day_of(row: Record, field: str = "date") -> date:
    return date.fromisoformat(row[field][:10])


def series(answer: Answer, points: Iterable[Point], *, note: str | None = None, forecasts: bool = False) -> Record:
    """Every observation, newest first, and a reading of each series. With `forecasts`, open periods are marked so."""
    known = sorted((point for point in points if point.value is not None), key=lambda point: -point.day.toordinal())
    rows, past = [], defaultdict[str, list[Point]](list)
    for point in known:
        rows.append({"period": point.period, "series": point.series, "value": point.value, "unit": point.unit})
        if forecasts and point.end >= answer.today:
            rows[-1]["basis"] = "forecast"
        else:
            past[point.series].append(point)
    return {
        "rows": rows,
        "latest": [reading(points[::-1]) for points in past.values()],
        "as_of": max((min(points[0].end, answer.today) for points in past.values()), default=None),
        "since": answer.params.get("start_date"),
        "note": note,
    }


def reading(points: list[Point]) -> Record:
    """Of one series, oldest first."""
    days, last = [point.day for point in points], points[-1]

    def earlier(months: int) -> str | None:
        wanted = last.day - relativedelta(months=months)
        index = bisect_right(days, wanted) - 1
        return points[index].value if index >= 0 and wanted - days[index] <= _NEAR else None

    shown = points[bisect_right(days, last.day - relativedelta(years=1 if last.months <= MONTHLY else 10)) :]
    return {
        "series": last.series,
        "value": last.value,
        "unit": last.unit,
        "period": last.period,
        "month_ago": earlier(1),
        "year_ago": earlier(12),
        "trend": sparkline([float(point.value or 0) for point in shown], TREND_WIDTH),
    }


def wide(
    columns: Mapping[str, str | tuple[str, str]],
    unit: str,
    scale: Decimal | int = 1,
    places: int | None = None,
    note: str | None = None,
) -> Shape:
    """For daily rows with a column for each series: our name, then their field, with its unit if it differs."""
    fields = {name: (field, unit) if isinstance(field, str) else field for name, field in columns.items()}

    def shape(answer: Answer) -> Record:
        first, last = answer.params["start_date"], answer.params["end_date"]
        points = (
            Point(name, day_of(row), number(row.get(field), scale, places), its_unit)
            for row in answer.rows
            if first <= day_of(row) <= last  # some fetchers take no dates
            for name, (field, its_unit) in fields.items()
        )
        return series(answer, points, note=note)

    return shape
