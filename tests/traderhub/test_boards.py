"""Each expected figure is worked out apart from the code, from the inputs beside it."""

import json
from datetime import date

import pytest

from tests.support.outside import fixture
from tests.traderhub import answers
from tests.traderhub.answers import OECD, US, by, column, days
from traderhub.countries import LARGE


@pytest.fixture
def economy(web):
    answers.macro(web)


def test_macro_needs_no_key(hub, economy):
    board = hub("board get --board macro")
    rows = by(board["rows"], "series")

    assert {name: row["value"] for name, row in rows.items()} == {
        "fed funds rate": "3.58", "target, from": "3.5", "target, to": "3.75", "2-year yield": "3.47",
        "10-year yield": "4.18", "10y minus 2y": "0.71", "CPI inflation": "2.9", "unemployment": "4.4",
        "wti futures": "61.25", "dollar index": "98.42",
    }  # fmt: skip
    assert (rows["fed funds rate"]["month_ago"], rows["fed funds rate"]["year_ago"]) == ("3.83", "4.33")
    assert (rows["10y minus 2y"]["month_ago"], rows["10y minus 2y"]["year_ago"]) == ("-0.1", None)
    assert (rows["CPI inflation"]["period"], rows["CPI inflation"]["source"]) == ("2026-11", "oecd")
    assert (board["missing"], board["stale"]) == ([], False)


def test_a_board_is_a_screenful_with_sparklines_on_a_terminal_alone(online, economy):
    terminal, piped = (online.run("traderhub board get --board macro", width=width).out for width in (80, 0))

    assert len(terminal.splitlines()) <= 24
    assert "█" in terminal
    assert "█" not in piped
    assert online.run("traderhub board get --board macro --csv --fields series,value").out.startswith(
        "series,value\nfed funds rate,3.58\n"
    )


def test_a_part_that_fails_is_named_and_the_rest_is_shown(hub, web, economy):
    web.serve(f"{OECD}/*", "slow down", 429)

    board = hub("board get --board macro")

    assert by(board["missing"], "part", "code") == {"inflation": "rate-limited", "jobs": "rate-limited"}
    assert len(board["rows"]) == 8


def test_a_board_with_no_part_is_a_failure(hub, web):
    web.down = True

    assert "no part of the macro board" in hub.fails(5, "board get --board macro")["message"]


def test_movers(hub, web):
    answers.recorded(web, "equity_screener_predefined")

    board = hub("board get --board movers")

    assert column(board["rows"], "list") == ["gainers"] * 6 + ["losers"] * 6 + ["active"] * 6
    assert {asked.query["scrIds"] for asked in web.calls("screener")} == {"day_gainers", "day_losers", "most_actives"}
    assert "market is closed" in board["note"]


def test_the_calendar_shows_the_largest_companies_and_says_what_it_left_out(hub, web):
    rows = [
        {
            "symbol": f"S{n}",
            "name": "Some Company Inc.",
            "marketCap": f"${n},000,000",
            "epsForecast": "($0.25)",
            "time": "time-pre-market",
        }
        for n in range(1, 13)
    ]
    answers.nasdaq(
        web,
        "calendar/earnings",
        lambda query: {"asOf": "Thu, Jan 7, 2027", "rows": rows * (query["date"] == "2027-01-07")},
    )
    dividend = {
        "symbol": "T",
        "companyName": "AT&T",
        "dividend_Ex_Date": "1/08/2027",
        "payment_Date": "2/01/2027",
        "dividend_Rate": 0.2775,
    }
    answers.nasdaq(
        web, "calendar/dividends", lambda query: {"calendar": {"rows": [dividend] * (query["date"] == "2027-01-08")}}
    )
    offers = [
        {"proposedTickerSymbol": symbol, "expectedPriceDate": day, "dollarValueOfSharesOffered": "$115,000,000"}
        for symbol, day in (("SOON", "1/07/2027"), ("LATE", "1/28/2027"))
    ]
    answers.nasdaq(web, "ipo/calendar", {"upcoming": {"upcomingTable": {"rows": offers}}})

    board = hub("board get --board calendar")

    assert column(board["rows"], "symbol") == [f"S{n}" for n in range(12, 4, -1)]
    assert (board["rows"][0]["eps_estimate_usd"], board["dividends"][0]["usd_per_share"]) == ("-0.25", "0.2775")
    assert by(board["ipos"], "symbol", "offer_usd_millions") == {"SOON": "115"}
    assert "8 of 12 earnings" in board["note"]
    assert len(hub("board get --board calendar --full")["rows"]) == 12


def test_a_week_with_nothing_on_the_calendar_is_an_answer_and_is_kept(hub, web):
    answers.nasdaq(web, "*", None)

    board = hub("board get --board calendar")
    web.down = True

    assert (board["missing"], "Nasdaq lists no IPOs" in board["note"]) == ([], True)
    assert hub("board get --board calendar") == board


def test_valuation_turns_yahoos_yields_into_multiples(hub, web):
    answers.yahoo_summary(web, "*", topHoldings={"equityHoldings": {"priceToEarnings": 0.05, "priceToBook": 0.4}})
    answers.yahoo_summary(web, "SPY", topHoldings={"equityHoldings": {"priceToEarnings": 0.04}})
    answers.yahoo_summary(web, "XLK", topHoldings={"equityHoldings": {"priceToEarnings": 35}})
    answers.yahoo_summary(web, "XLU", topHoldings={})

    board = hub("board get --board valuation")

    figures = [(row["symbol"], row["price_to_earnings"], row["premium_percent"]) for row in board["rows"]]
    assert figures[:3] == [("SPY", "25", "0"), ("XLK", "35", "40"), ("XLC", "20", "-20")]
    assert (board["rows"][2]["price_to_book"], column(board["missing"], "part")) == ("2.5", ["XLU"])


def test_term_structure_annualises_the_basis(hub, web):
    answers.deribit(web, {"BTC": json.loads(fixture("openbb-deribit/book_summary_future.json").read_text())})

    board = hub("board get --board term-structure")
    rows = by(board["rows"], "symbol")

    # Quoted on 20 September at 21:17:16, and so 95.4463 days before 08:00 on 25 December.
    # 81945.21 / 80815.88 = 1.0139741, and 1.39741% * 365 / 95.4463 = 5.344%.
    assert [rows["BTC-25DEC26"][name] for name in ("days", "basis_percent", "annualised_percent")] == [
        "95.4",
        "1.397",
        "5.34",
    ]
    assert "BTC-25SEP26" not in rows
    assert column(board["missing"], "part") == ["ETH"]


def test_global_macro_keeps_each_figures_own_period(hub, web):
    answers.oecd(
        web, "*DF_PRICES_ALL,/*", {US: {"2026-11": 2.9}, "CHN: China (People’s Republic of)": {"2026-10": 0.2}}
    )
    answers.oecd(web, "*IR3TIB*", {US: {"2026-12": 3.7}})
    answers.oecd(web, "*IRLT*", {US: {"2026-12": 4.15}})
    answers.oecd(web, "*DF_CLI,/*", {US: {"2026-09": 100.2, "2026-10": 100.41234}})

    china, us = hub("board get --board global-macro")["rows"]

    assert [us[name] for name in ("inflation_percent", "rate_3m_percent", "rate_10y_percent", "leading_index")] == [
        "2.9",
        "3.7",
        "4.15",
        "100.412",
    ]
    assert (us["oldest"], us["inflation_period"]) == ("2026-10", "2026-11")
    assert (china["country"], china["oldest"], china["rate_10y_percent"]) == ("China", "2026-10", None)


def test_global_macro_is_a_screenful(online, web):
    figures = {f"2026-{month:02}": -100.123 - month for month in range(1, 12)}
    answers.oecd(web, "*", {f"{code}: {name}": figures for code, name in LARGE.items()})

    assert len(online.run("traderhub board get --board global-macro", width=80).out.splitlines()) <= 24


def test_shipping_sets_the_last_week_against_the_year_before(hub, web):
    suez = dict(zip(days(400), [999] * 29 + [40, 60] * 182 + [28, 29, 30, 31, 32, 30, 30], strict=True))
    answers.chokepoints(web, {1: ("Suez Canal", suez), 2: ("Panama Canal", dict.fromkeys(days(30), 35))})

    board = hub("board get --board shipping")

    figures = [
        [row[name] for name in ("chokepoint", "ships_a_day", "usual", "change_percent")] for row in board["rows"]
    ]
    assert figures == [["Suez Canal", "30", "50", "-40"], ["Panama Canal", "35", None, None]]
    assert "nothing for 8 of the 10" in board["note"]


def test_fed(hub, web):
    answers.fed(web)

    board = hub("board get --board fed")
    rows = by(board["rows"], "series")

    assert (rows["Fed, total"]["value"], rows["Fed, total"]["month_ago"]) == ("6254.4", "6300")
    assert (rows["dealers, UST"]["value"], rows["dealers, MBS"]["value"]) == ("19.5", "9")
    assert by(board["documents"][:2], "kind", "date") == {"statement": "2026-12-09", "minutes": "2026-10-28"}


@pytest.fixture
def sectors(online, tmp_path):
    """Each price holds until the next. 4 July and 4 October 2026 fall on weekends."""

    def load(symbol, steps, last=date(2027, 1, 4)):
        sessions = (day for day in days(260, last=last) if day.weekday() < 5 and day != date(2027, 1, 1))
        prices = {day: steps[max(start for start in steps if start <= str(day))] for day in sessions}
        path = tmp_path / f"{symbol}.csv"
        path.write_text("date,open,high,low,close\n" + "".join(f"{day},{p},{p},{p},{p}\n" for day, p in prices.items()))
        online(f"alice market import --symbol {symbol} --file {path}")

    load("SPY", {"2026": 100, "2026-07-06": 105, "2027-01-04": 110})
    load("XLK", {"2026": 50, "2026-07-06": 60, "2026-10-05": 64, "2026-12-07": 75, "2026-12-29": 100, "2027-01-04": 96})
    load("XLE", {"2026": 80})
    load("XLF", {"2026": 40}, last=date(2026, 12, 30))


def test_rotation_measures_each_sector_against_spy_between_the_same_days(hub, sectors):
    board = hub("board rotation")
    technology, energy = board["rows"]
    spans = ("1d", "1w", "1m", "3m", "6m")

    # XLK at 96 was 100, 75, 64, 60 and 50. SPY made 110 / 105 = 4.76% over all but the last span, and 10% over that.
    assert [technology[f"return_{span}_percent"] for span in spans] == ["-4", "28", "50", "60", "92"]
    assert [technology[f"excess_{span}"] for span in spans] == ["-8.76", "23.24", "45.24", "55.24", "82"]
    assert (energy["symbol"], energy["excess_6m"]) == ("XLE", "-10")
    assert by(board["missing"], "part", "reason")["XLF"] == "XLF has no close on 2027-01-04"
    assert hub("board get --board rotation")["rows"] == board["rows"]


def test_rotation_as_of_sees_no_later_close(hub, sectors):
    rows = by(hub("board rotation --as-of 2026-10-06")["rows"], "symbol")

    assert (rows["XLK"]["excess_1w"], rows["XLK"]["excess_6m"]) == ("6.67", None)


def test_every_board_is_listed(hub):
    listed = hub("board list")["boards"]

    assert column(listed, "board") == hub("board get --schema")["arguments"]["properties"]["board"]["enum"]
    assert all(row["shows"].endswith(".") for row in listed)
