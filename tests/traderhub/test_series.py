import json
from datetime import date, datetime

import pytest

from tests.support.outside import fixture
from tests.support.web import ReroutedWorker
from tests.traderhub import answers
from tests.traderhub.answers import OECD, by, column

FRED = "https://api.stlouisfed.org"


def fred(web, name):
    web.play(f"openbb-fred/test_fred_{name}_fetcher_urllib3_v2.yaml")


def first(result):
    return " ".join(result["observations"][0][name] for name in ("period", "series", "value", "unit"))


def test_fred_search(hub, web, keys):
    fred(web, "search")

    found = hub('economy fred-search --query "leading (index"')["series"]

    assert [found[1][name] for name in ("id", "unit", "until")] == ["BBKMLEIX", "standard deviations", "2024-08-01"]
    assert web.asked[0].query["search_text"] == "leading;index"


def test_a_long_series_is_paged_and_can_be_saved_whole(hub, online, web, keys, tmp_path):
    fred(web, "series")

    series = hub("economy fred-series --id sp500")
    text = online.run("traderhub economy fred-series --id SP500").out
    online.run(f"traderhub economy fred-series --id SP500 --out {tmp_path}/all.csv")

    assert (series["total"], series["next_offset"], series["latest"][0]["unit"]) == (2516, 50, "index")
    assert len(text.encode()) < 8000
    assert "rows 1-50 of 2516; next: --offset 50" in text
    assert len((tmp_path / "all.csv").read_text().splitlines()) == 2517


def test_fred_is_asked_for_the_vintage_of_as_of(hub, web, keys):
    about = {"title": "GDP", "units": "Billions of Dollars", "frequency": "Quarterly", "seasonal_adjustment": "SAAR"}
    web.serve(f"{FRED}/fred/series", {"seriess": [about]})
    web.serve(f"{FRED}/fred/series?realtime_end=2024-05-01", {"seriess": [about | {"units": "Millions of Dollars"}]})

    def vintage(asked):
        value = "28284.498" if asked.query.get("realtime_end") == "2024-05-01" else "28624.069"
        return {"observations": [{"realtime_start": "", "realtime_end": "", "date": "2024-01-01", "value": value}]}

    web.serve(f"{FRED}/fred/series/observations", vintage)

    assert first(hub("economy fred-series --id GDP --as-of 2024-05-01")) == "2024-Q1 GDP 28284.498 USD millions"
    assert first(hub("economy fred-series --id GDP")) == "2024-Q1 GDP 28624.069 USD billions"
    assert hub("economy fred-series --id GDP --yoy")["latest"][0]["unit"] == "percent change on a year before"
    assert web.calls("observations")[-1].query["units"] == "pc1"


def test_a_series_with_nothing_in_the_span_is_named(hub, web, keys):
    fred(web, "series")
    point = {"realtime_start": "", "realtime_end": "", "date": "2027-01-04", "value": "1"}
    web.serve(
        f"{FRED}/fred/series/observations", lambda asked: {"observations": [point] * ("SP500" in asked.query.values())}
    )

    assert "FRED has nothing for ENDED" in hub("economy fred-series --id SP500,ENDED")["note"]


def test_fred_regional(hub, web, keys):
    states = [{"region": "Alabama", "code": "01", "value": 2.9, "series_id": "ALUR"}]
    meta = {"title": "2026 November Unemployment Rate by State", "units": "Percent", "data": {"2026-11-01": states}}
    web.serve(f"{FRED}/geofred/series/data", {"meta": meta})

    (state,) = hub("economy fred-regional --id CAUR")["regions"]

    assert state == {"region": "Alabama", "date": "2026-11-01", "value": "2.9", "unit": "percent", "id": "ALUR"}


def test_commodities_need_no_key_and_cents_become_dollars(hub, web):
    answers.yahoo_closes(web, "ZC=F", {"2026-12-04": 430.5, "2027-01-04": 445.25})

    corn = hub("economy commodity --name corn")

    assert first(corn) == "2027-01-04 corn futures 4.4525 USD per bushel"
    assert corn["latest"][0]["month_ago"] == "4.305"
    assert 'did you mean "copper"' in hub.fails(2, "economy commodity --name coper")["message"]


def test_spot_prices(hub, web, keys):
    fred(web, "commodity_spot_prices")

    gas = hub("economy commodity --name natural-gas --spot --since 9d --until 2024-07-10")

    assert gas["since"] == "2024-07-01"
    assert (gas["source"], gas["as_of"][:10], gas["latest"][0]["unit"]) == ("fred", "2024-07-10", "USD per million Btu")


def test_bls_search_needs_no_key_and_no_network(hub, web, monkeypatch):
    monkeypatch.setattr(ReroutedWorker, "is_offline", True)

    found = hub('economy bls-search --survey jolts --query "JTS000000000000000JOL"')["series"]

    assert column(found, "id") == ["JTS000000000000000JOL"]
    assert not web.asked


def test_bls_series(hub, web, keys):
    catalog = {"series_title": "Unemployment Rate", "measure_data_type": "Percent or rate"}
    data = [{"year": "2026", "period": month, "value": value} for month, value in (("M11", "4.4"), ("M10", "4.3"))]
    series = [{"seriesID": "LNS14000000", "catalog": catalog, "data": data}]
    web.serve("https://api.bls.gov/publicAPI/v2/timeseries/data/", {"Results": {"series": series}, "message": []})

    jobs = hub("economy bls-series --id LNS14000000,NOSUCH")

    assert first(jobs) == "2026-11 LNS14000000 4.4 percent or rate"
    assert "NOSUCH: BLS gave nothing" in jobs["note"]
    assert answers.posted(web.asked[0])["registrationkey"] == "MOCK_API_KEY"


def test_energy_forecasts_are_marked_and_never_taken_for_the_latest(hub, web, keys):
    about = {"seriesId": "WTIPUUS", "seriesDescription": "West Texas Intermediate", "unit": "dollars per barrel"}
    data = [{**about, "period": period, "value": value} for period, value in (("2026-12", "61.5"), ("2027-01", "60"))]
    web.serve(
        "https://api.eia.gov/v2/steo/data/",
        lambda asked: {
            "response": {"total": 2, "data": data if asked.query["facets[seriesId][]"] == "WTIPUUS" else []}
        },
    )

    outlook = hub("economy energy --series texas")

    assert by(outlook["observations"], "period", "basis") == {"2027-01": "forecast", "2026-12": None}
    assert [(row["value"], row["unit"]) for row in outlook["latest"]] == [("61.5", "USD per barrel")]


def test_petroleum_needs_no_key(hub, web):
    columns = {
        "WCRSTUS1": "Weekly U.S. Ending Stocks of Crude Oil  (Thousand Barrels)",
        "WGTSTUS1": "Weekly U.S. Ending Stocks of Total Gasoline  (Thousand Barrels)",
    }
    weeks = [
        [datetime.fromisoformat(day), stocks, 230_000]
        for day, stocks in (("2026-12-18", 836_000), ("2026-12-25", 835_100))
    ]
    web.serve("https://ir.eia.gov/wpsr/psw01.xls", answers.workbook("Data 1: Stocks", columns, weeks))

    crude = hub("economy petroleum --series crude")

    assert (first(crude), crude["total"]) == ("2026-12-25 U.S. Ending Stocks of Crude Oil 835100 thousand barrels", 2)


def test_exchange_rates_are_crossed_through_the_euro_and_a_missing_one_is_named(hub, web):
    answers.ecb(web, {"D.USD": {"2027-01-04": 1.25}, "D.JPY": {"2027-01-04": 180.0}})

    rates = hub("economy fx --pair usd/jpy --pair EURXXX")

    assert first(rates) == "2027-01-04 USDJPY 144 JPY per USD"
    assert "nothing for EURXXX" in rates["note"]
    assert hub.fails(3, "economy fx --pair EURXXX")["code"] == "no-data"


def test_euro_payments_turn_millions_into_billions(hub, web):
    answers.ecb(web, {".B.CA.": {"2026-10": 25_712.4}})

    assert first(hub("economy euro-bop")) == "2026-10 current account 25.712 EUR billions"


def test_house_prices_from_the_recording(hub, web):
    web.serve(f"{OECD}/*DF_RHPI_TARGET,/COU.GBR+FRA.Q.*", fixture("openbb-oecd/house_price_index_gbr.csv"))

    house = hub("global house --country uk,France")

    assert first(house) == "2025-Q3 United Kingdom 149.177 index 2015=100"
    assert (house["latest"][0]["year_ago"], house["as_of"][:10]) == ("144.93", "2025-09-30")
    assert house["note"] == "The OECD has nothing for FRA."


def test_inflation_follows_a_country_to_the_newer_classification(hub, web):
    answers.oecd(web, "*DF_PRICES_ALL,/*", {"JPN: Japan": {"2021-06": -0.5}})
    web.serve(
        f"{OECD}/*DF_PRICES_C2018_ALL,/*",
        "STRUCTURE_ID,REF_AREA: Reference area,TIME_PERIOD: Time period,OBS_VALUE\nC2018,JPN: Japan,2026-11,2.9",
    )

    prices = hub("global cpi --country japan --since 2021-01-01")

    assert (first(prices), prices["total"]) == ("2026-11 Japan 2.9 percent change on a year before", 1)


@pytest.mark.parametrize(
    ("verb", "place", "unit"),
    [
        ("rates", "*DF_KEI,/DEU.M.IR3TIB.*", "percent"),
        ("rates --term 10y", "*DF_KEI,/DEU.M.IRLT.*", "percent"),
        ("rates --term overnight", "*DF_KEI,/DEU.M.IRSTCI.*", "percent"),
        ("leading", "*DF_CLI,/DEU.M.LI.*", "index, trend=100"),
        ("retail", "*DF_KEI,/DEU.M+Q.TOVM.*", "percent change on a year before"),
        ("share", "*DF_FINMARK,/DEU.M.SHARE.*", "index 2015=100"),
    ],
)
def test_each_measure_asks_for_its_own_series(hub, web, verb, place, unit):
    answers.oecd(web, place, {"DEU: Germany": {"2026-11": 2.5}})

    assert first(hub(f"global {verb} --country germany")) == f"2026-11 Germany 2.5 {unit}"


def test_bad_countries_and_days_are_refused_before_any_request(hub, web):
    assert 'did you mean "germany"' in hub.fails(2, "global cpi --country germny")["message"]
    assert "is after" in hub.fails(2, "global cpi --since 2026-05-01 --until 2026-04-01")["message"]
    assert not web.asked


def test_ports_and_their_volumes(hub, web):
    answers.ports(web)

    (port,) = hub("shipping port-search --query netherlands")["ports"]
    volume = hub(f"shipping port-volume --port {port['code']}")["latest"]

    assert [(row["series"], row["value"], row["unit"]) for row in volume] == [
        ("port calls", "71", "ships"),
        ("imports", "812346", "tonnes"),
        ("exports", "301000", "tonnes"),
    ]
    assert hub.fails(3, "shipping port-volume --port port9")["code"] == "unknown-symbol"


def test_a_chokepoint_is_found_by_part_of_its_name(hub, web):
    answers.chokepoints(web, {6: ("Strait of Hormuz", {date(2027, 1, 3): 95})})

    assert first(hub("shipping chokepoint --name Hormuz")) == "2027-01-03 all ships 95 ships"
    assert "fits" in hub.fails(2, "shipping chokepoint --name canal")["message"]


def test_the_feds_holdings_dealers_and_papers(hub, web):
    answers.fed(web)

    holdings, dealers = hub("fed balance-sheet"), hub("fed dealers")["observations"]

    assert first(holdings) == "2026-12-30 total 6254.4 USD billions"
    assert "2003-07-09" not in column(holdings["observations"], "period")
    # Thirteen series of 1,500 million; bills lack the earlier week, which then has no total.
    assert [(row["period"], row["value"]) for row in dealers if row["series"] == "total"] == [("2026-12-23", "19.5")]
    assert column(hub("fed documents --kind minutes --year 2026")["documents"], "date") == ["2026-10-28", "2026-09-16"]


def test_crypto_futures_run_from_the_perpetual_to_the_furthest(hub, web):
    answers.deribit(web, {"BTC": json.loads(fixture("openbb-deribit/book_summary_future.json").read_text())})

    futures = hub("crypto futures")["futures"]

    assert (futures[0]["symbol"], futures[-1]["symbol"]) == ("BTC-PERPETUAL", "BTC-25JUN27")
    assert (futures[1]["days"], futures[1]["annualised_percent"]) == ("0.4", None)


def test_option_premiums_are_in_dollars(hub, web):
    tickers = json.loads(fixture("openbb-deribit/option_tickers.json").read_text()).values()
    book = [
        {name: ticker[name] for name in ("instrument_name", "mark_price", "mark_iv", "estimated_delivery_price")}
        | {"bid_price": ticker["best_bid_price"] or None, "creation_timestamp": ticker["timestamp"]}
        for ticker in tickers
        if ticker["instrument_name"].startswith("BTC-")
    ]
    answers.deribit(web, {"BTC": book})

    call = hub("crypto options --kind call")["options"][0]

    # 0.1585 BTC at 80,808.14.
    assert (call["strike_usd"], call["mark_usd"], call["volatility_percent"]) == ("68000", "12808.09", "61.59")
    assert "2026-09-21" in hub.fails(3, "crypto options --expiry 2026-09-19")["hint"]
