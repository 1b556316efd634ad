"""Answers for which there is no recording, built from each provider's source. Every figure in them is made up."""

import io
import json
import re
from datetime import date, datetime, timedelta

import openpyxl
import yaml

from tests.support.outside import fixture
from tests.support.web import Reply

TODAY = date(2027, 1, 5)  # on the tests' clock
US = "USA: United States"
YAHOO = "https://query1.finance.yahoo.com"
ARCGIS = "https://services9.arcgis.com/*/services"
OECD = "https://sdmx.oecd.org/public/rest/data"


def days(count, step=1, last=TODAY - timedelta(1)):
    """Oldest first."""
    return [last - timedelta(back * step) for back in reversed(range(count))]


def recorded(web, *names):
    web.play(*(f"openbb-yfinance/test_y_finance_{name}_fetcher_curl.yaml" for name in names))


def recorded_statement(web, name):
    """The recorded address names lines and dates that yfinance no longer asks for."""
    cassette = yaml.load(
        fixture(f"openbb-yfinance/test_y_finance_{name}_fetcher_curl.yaml").read_bytes(), yaml.CSafeLoader
    )
    web.serve(f"{YAHOO}/ws/fundamentals-timeseries/*", cassette["interactions"][-1]["response"]["body"]["string"])


def yahoo_summary(web, symbol, **modules):
    web.serve(f"{YAHOO}/v10/finance/quoteSummary/{symbol}", {"quoteSummary": {"result": [modules], "error": None}})


def yahoo_company(web, symbol, **fields):
    yahoo_summary(web, symbol, quoteType={"quoteType": "EQUITY"})
    web.serve(f"{YAHOO}/v7/finance/quote", {"quoteResponse": {"result": [{"symbol": symbol, **fields}]}})


def yahoo_closes(web, symbol, closes):
    stamps = [int(datetime.fromisoformat(f"{day}T15:00Z").timestamp()) for day in closes]
    session = {"timezone": "EST", "start": stamps[-1], "end": stamps[-1] + 21_600, "gmtoffset": -18_000}
    meta = {
        "currency": "USD", "symbol": symbol, "instrumentType": "FUTURE", "exchangeTimezoneName": "America/New_York",
        "priceHint": 2, "validRanges": ["1d"],
        "currentTradingPeriod": {"pre": session, "regular": session, "post": session},
    }  # fmt: skip
    quote = {name: list(closes.values()) for name in ("open", "high", "low", "close")} | {"volume": [1] * len(stamps)}
    chart = {"meta": meta, "timestamp": stamps, "indicators": {"quote": [quote]}}
    web.serve(f"{YAHOO}/v8/finance/chart/{symbol}", {"chart": {"result": [chart], "error": None}})


def oecd(web, place, values):
    """`values` has, for each "CODE: Name", its figures by period. The columns are those of the recorded answer."""
    lines = ["STRUCTURE,REF_AREA: Reference area,TIME_PERIOD: Time period,OBS_VALUE,BASE_PER: Base period"]
    lines += [f"DATAFLOW,{area},{period},{value},2015" for area in values for period, value in values[area].items()]
    web.serve(f"{OECD}/{place}", "\n".join(lines))


def policy_rate(web):
    rates = [
        {
            "effectiveDate": str(day),
            "type": "EFFR",
            "percentRate": rate,
            "targetRateFrom": low,
            "targetRateTo": low + 0.25,
        }
        for day, rate, low in (("2026-01-02", 4.33, 4.25), ("2026-12-04", 3.83, 3.75), ("2027-01-04", 3.58, 3.5))
    ]
    web.serve("https://markets.newyorkfed.org/api/rates/unsecured/effr/search.json", {"refRates": rates})


def treasury_rates(web):
    rows = [("2026-12-04", 4.2, 4.1), ("2027-01-01", "ND", "ND"), ("2027-01-04", 3.47, 4.18)]
    lines = [",".join(["about"] * 12)] * 5 + ["Time Period," + ",".join(f"R{n}" for n in range(11))]
    lines += [f"{day},{two},{two},{two},{two},{two},{ten},{ten},{ten},{ten},{ten},{ten}" for day, two, ten in rows]
    web.serve("https://www.federalreserve.gov/datadownload/Output.aspx", "\n".join(lines))


def macro(web):
    policy_rate(web)
    treasury_rates(web)
    oecd(web, "*DF_PRICES_ALL,/USA.*", {US: {"2025-11": 2.735, "2026-10": 3.1, "2026-11": 2.9}})
    oecd(web, "*DF_IALFS_UNE_M,/USA.*", {US: {"2026-11": 4.4}})
    yahoo_closes(web, "CL=F", {"2027-01-04": 61.25})
    yahoo_closes(web, "DX-Y.NYB", {"2027-01-04": 98.419998})


def fed(web):
    summary = [
        {"asOfDate": day, "mbs": "2000000000000.00", "cmbs": "", "bills": "195000000000", "total": total}
        for day, total in (
            ("2003-07-09", "650982322000"),
            ("2026-11-25", "6300000000000"),
            ("2026-12-30", "6254350000000"),
        )
    ]
    web.serve("https://markets.newyorkfed.org/api/soma/summary.json", {"soma": {"summary": summary}})

    def positions(asked):
        key = asked.place.rpartition("/")[2].removesuffix(".json")
        weeks = ["2026-12-23"] + ["2026-12-16"] * (key != "PDPOSGS-B")
        return {"pd": {"timeseries": [{"asofdate": week, "keyid": key, "value": "1500"} for week in weeks]}}

    web.serve("https://markets.newyorkfed.org/api/pd/get/*", positions)
    papers = ("files/monetary20261209a1.pdf", "fomcminutes20261028.htm", "fomcminutes20260916.htm")
    links = "".join(f'<a href="/monetarypolicy/{paper}">x</a>' for paper in papers)
    web.serve("https://www.federalreserve.gov/monetarypolicy/*", "<html></html>")
    web.serve("https://www.federalreserve.gov/monetarypolicy/fomccalendars.htm", links)


def nasdaq(web, path, data):
    def reply(asked):
        return {"data": data(asked.query) if callable(data) else data, "status": {"rCode": 200}}

    web.serve(f"https://api.nasdaq.com/api/{path}", reply)


def ecb(web, values):
    """`values` has, for a part of a series' key, its figures by period."""

    def reply(asked):
        found = next((figures for part, figures in values.items() if part in asked.place), None)
        if not found:
            return Reply("No results found", 404)
        periods = {"id": "TIME_PERIOD", "values": [{"id": period} for period in found]}
        observations = {str(place): [value] for place, value in enumerate(found.values())}
        return {
            "dataSets": [{"series": {"0": {"observations": observations}}}],
            "structure": {"dimensions": {"series": [], "observation": [periods]}},
        }

    web.serve("https://data-api.ecb.europa.eu/service/data/*", reply)


def workbook(title, columns, rows):
    """The EIA's is an .xls, which nothing here can write. The provider opens either kind."""
    book, content = openpyxl.Workbook(), io.BytesIO()
    sheet = book.create_sheet("Data 1")
    for row in (["Back to Contents", title], ["Sourcekey", *columns], ["Date", *columns.values()], *rows):
        sheet.append(row)
    book.save(content)
    return content.getvalue()


def _features(rows):
    return {"features": [{"attributes": row} for row in rows]}


_SHIPS = ("cargo", "tanker", "container", "general_cargo", "dry_bulk", "roro")


def _on(day):
    return {"year": day.year, "month": day.month, "day": day.day}


def chokepoints(web, traffic):
    """`traffic` has, for a chokepoint's number, its name and its ships by day."""

    def reply(asked):
        name, ships = traffic.get(int(re.search(r"CHOKEPOINT(\d+)", asked.query["where"])[1]), ("", {}))
        kinds = {f"{measure}_{kind}": 3 for measure in ("n", "capacity") for kind in _SHIPS}
        return _features(
            {**_on(day), **kinds, "portname": name, "n_total": n, "capacity": 1e6} for day, n in ships.items()
        )

    web.serve(f"{ARCGIS}/Daily_Chokepoints_Data/*", reply)


def ports(web):
    counts = {f"vessel_count_{kind}": 9 for kind in ("tanker", "container", "general_cargo", "dry_bulk", "RoRo")}
    shares = {"share_country_maritime_import": 70.0, "share_country_maritime_export": 60.0}
    rows = [
        {
            "portid": code,
            "portname": name,
            "fullname": name,
            "ISO3": iso,
            "countrynoaccents": country,
            "lat": 1,
            "lon": 1,
        }
        | {"continent": "Europe", "vessel_count_total": total, **counts, **shares}
        for code, name, iso, country, total in (
            ("port1114", "Rotterdam", "NLD", "The Netherlands", 27_000),
            ("port57", "Antwerp", "BEL", "Belgium", 14_000),
        )
    ]
    web.serve(f"{ARCGIS}/PortWatch_ports_database/*", _features(rows))
    kinds = {f"{measure}_{kind}": 1 for measure in ("portcalls", "import", "export") for kind in _SHIPS}
    volume = {"portid": "port1114", "portname": "Rotterdam", "country": "The Netherlands", "ISO3": "NLD", **kinds}
    volume |= {**_on(date(2026, 12, 31)), "portcalls": 71, "import": 812_345.6, "export": 301_000.2}
    web.serve(f"{ARCGIS}/Daily_Ports_Data/*", _features([volume]))


def deribit(web, books):
    web.serve(
        "https://www.deribit.com/api/v2/public/get_book_summary_by_currency",
        lambda asked: (
            {"result": books[asked.query["currency"]]} if asked.query["currency"] in books else Reply(b"", 503)
        ),
    )


def posted(asked):
    return json.loads(asked.body)


def column(rows, name):
    return [row[name] for row in rows]


def by(rows, key, value=None):
    return {row[key]: row[value] if value else row for row in rows}
