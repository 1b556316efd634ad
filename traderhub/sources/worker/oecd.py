"""The OECD's SDMX service, asked directly.

OpenBB's provider unpacks a 1.8 GB catalogue before its first request, and has no prices for Japan or retail sales.
"""

import csv
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import takewhile
from typing import Any

import httpx

from traderhub.countries import LARGE
from traderhub.sources.route import Record

_DATA = "https://sdmx.oecd.org/public/rest/data/OECD.SDD."
_LABELLED_CSV = {"Accept": "application/vnd.sdmx.data+csv; version=2.0.0; labels=both"}


def observations(
    flows: Sequence[str], key: str, countries: Sequence[str], start_date: date, end_date: date, **_: Any
) -> list[Record]:
    """Where a country has several series, only the one that runs latest."""
    found = defaultdict[tuple[str, ...], list[Record]](list)
    span = {"startPeriod": f"{start_date:%Y-%m}", "endPeriod": f"{end_date:%Y-%m}"}
    with httpx.Client(headers=_LABELLED_CSV, timeout=60, follow_redirects=True) as client:
        for flow in flows:
            response = client.get(f"{_DATA}{flow},/{key.format('+'.join(countries))}", params=span)
            if response.status_code == httpx.codes.NOT_FOUND:  # its answer where nothing matches
                continue
            table = csv.DictReader(response.raise_for_status().text.splitlines())
            if table.fieldnames and not any(name.startswith("OBS_VALUE") for name in table.fieldnames):
                raise ValueError("its answer is not a table of observations")
            for labelled in table:
                row = {column.partition(":")[0]: value for column, value in labelled.items()}
                dimensions = (row[name] for name in takewhile(lambda name: name != "TIME_PERIOD", row))
                if row["OBS_VALUE"]:
                    found[row["REF_AREA"], *dimensions].append(_observation(row))
    chosen = {rows[0]["code"]: rows for rows in sorted(found.values(), key=_reach)}
    return [row for code in countries for row in chosen.get(code, [])]


def _observation(row: Record) -> Record:
    code, _, country = row["REF_AREA"].partition(": ")
    country = LARGE.get(code, country)  # its own name for China is too long for a board
    base, period = row.get("BASE_PER", "").partition(":")[0], row["TIME_PERIOD"].partition(":")[0]
    return {"code": code, "country": country or code, "period": period, "value": float(row["OBS_VALUE"]), "base": base}


def _reach(rows: list[Record]) -> tuple[str, int, int]:
    year, _, part = max(row["period"] for row in rows).partition("-")
    return year, int(part[1:]) * 3 if part.startswith("Q") else int(part), len(rows)
