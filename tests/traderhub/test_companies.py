import json
from datetime import timedelta

from tests.support.outside import fixture
from tests.traderhub import answers
from tests.traderhub.answers import YAHOO, by, column, recorded
from traderhub.earnings import EarningsDates


def values(result):
    return {row["name"]: f"{row['value']} {row['unit']}" for row in result["figures"]}


def test_profile_and_ratios_share_one_fetch_and_state_each_unit(hub, web):
    recorded(web, "equity_profile")

    profile, ratios = hub("equity profile --symbol aapl"), values(hub("equity ratios --symbol AAPL"))

    assert (profile["name"], profile["sector"], profile["source"]) == ("Apple Inc.", "Technology", "yahoo")
    assert profile["as_of"] == "2025-12-22T21:00:06+00:00"  # of the last trade, and not of the fetch
    assert values(profile)["market_cap"] == "4021300.49 USD millions"
    # Yahoo sends these as 0.46905, 0.38 and 152.411.
    assert (ratios["gross_margin"], ratios["dividend_yield"]) == ("46.9 percent", "0.38 percent")
    assert (ratios["debt_to_equity"], ratios["price_to_earnings"]) == ("152.41 percent", "36.62 times")
    assert len(web.calls("quoteSummary")) == 1


def test_pence_become_pounds_and_multiples_of_mixed_currencies_are_withheld(hub, web):
    answers.yahoo_company(
        web,
        "VOD.L",
        currency="GBp",
        financialCurrency="EUR",
        regularMarketPrice=250,
        priceToBook=130.2,
        trailingPE=12.5,
    )

    assert values(hub("equity profile --symbol VOD.L"))["price"] == "2.5 GBP"
    ratios = hub("equity ratios --symbol VOD.L")
    assert values(ratios) == {"price_to_earnings": "12.5 times"}
    assert "GBp by accounts in EUR" in ratios["note"]


def test_a_share_class_is_one_company_however_it_is_typed(hub, web):
    answers.yahoo_company(web, "BRK-B", currency="USD", regularMarketPrice=500, longName="Berkshire")

    assert hub("equity profile --symbol BRK.B") == hub("equity profile --symbol brk-b")
    assert len(web.calls("quoteSummary")) == 1


def test_statements_from_the_sec_are_compact_unless_asked_in_full(hub, sec):
    income = hub("equity financials --symbol AAPL --count 2")
    lines = by(income["lines"], "item")

    assert (income["source"], income["as_of"][:10], len(lines)) == ("sec", "2025-09-27", 8)
    assert lines["revenue"] == {
        "item": "revenue",
        "unit": "USD millions",
        "2025-09-27": "416161",
        "2024-09-28": "391035",
    }
    assert (lines["diluted_eps"]["unit"], lines["diluted_eps"]["2025-09-27"]) == ("USD per share", "7.46")
    assert (lines["diluted_shares"]["unit"], lines["diluted_shares"]["2025-09-27"]) == ("million shares", "15004.697")
    assert by(hub("equity financials --symbol AAPL --full")["lines"], "item")["sga_expense"]["2025-09-27"] == "27601"


def test_the_sec_and_yahoo_give_the_same_lines_under_the_same_names(hub, online, web, sec):
    recorded(web, "equity_profile")
    filed = {kind: hub(f"equity financials --symbol AAPL --statement {kind}") for kind in ("balance", "cash")}
    online("alice config set --key providers.contact --value null")

    for kind, recording in (("balance", "balance_sheet"), ("cash", "cash_flow_statement")):
        answers.recorded_statement(web, recording)
        other = hub(f"equity financials --symbol AAPL --statement {kind}")

        assert other["source"] == "yahoo"
        assert "providers.contact" in other["note"]
        assert [list(line.values())[:3] for line in other["lines"]] == [
            list(line.values())[:3] for line in filed[kind]["lines"]
        ]
    assert by(filed["cash"]["lines"], "item", "2025-09-27")["free_cash_flow"] == str(111_482 - 12_715)


def test_as_of_hides_a_year_that_had_ended_and_was_not_yet_filed(hub, sec):
    # The year to 28 September 2024 was filed on 1 November.
    during, after = (
        hub(f"equity financials --symbol AAPL --as-of {day}") for day in ("2024-11-01T09:00", "2024-11-01")
    )

    assert (during["as_of"][:10], after["as_of"][:10]) == ("2023-09-30", "2024-09-28")
    assert "391035" not in json.dumps(during)


def test_as_of_is_refused_where_there_are_no_filing_dates(hub, web):
    assert hub.fails(4, "equity financials --symbol VOD.L --as-of 2024-05-01")["code"] == "not-point-in-time"
    assert "when each figure became known" in hub.fails(2, "equity ratios --symbol AAPL --as-of 2024-05-01")["message"]
    assert "providers.contact" in hub.fails(5, "equity financials --symbol AAPL --as-of 2024-05-01")["hint"]
    assert not web.asked


def test_a_company_that_the_sec_lacks_comes_from_yahoo_unless_as_of_is_given(hub, web, sec):
    answers.yahoo_summary(
        web, "ZZZZZ", secFilings={"filings": [{"date": "2026-03-02", "type": "20-F", "edgarUrl": "u"}]}
    )

    assert hub("equity filings --symbol ZZZZZ")["source"] == "yahoo"
    assert hub.fails(3, "equity filings --symbol ZZZZZ --as-of 2026-04-01")["code"] == "unknown-symbol"


def test_filings_match_a_form_exactly_and_stop_at_as_of(hub, sec):
    annual = hub("equity filings --symbol AAPL --form 10-k --as-of 2024-10-31")["filings"]

    assert (annual[0]["filed"], annual[0]["period"]) == ("2023-11-03", "2023-09-30")
    assert annual[0]["url"].startswith("https://www.sec.gov/Archives/edgar/data/320193/")
    assert set(column(hub("equity filings --symbol AAPL --form 4 --limit 900")["filings"], "form")) <= {"4", "4/A"}


def test_without_a_contact_filings_and_insiders_come_from_yahoo(hub, web):
    recorded(web, "company_filings")
    assert hub("equity filings --symbol AAPL --form 10-K")["filings"][0]["filed"] == "2025-10-31"

    recorded(web, "insider_trading")
    trades = hub("equity insiders --symbol AAPL --since 2026-05-27")["trades"]
    assert [(trade["action"], trade["shares"]) for trade in trades] == [("sell", "50000"), ("gift", "65000")]
    assert not web.calls("sec.gov")


def test_insiders_trades_are_known_from_their_filing_and_the_sec_gets_the_users_contact(hub, web, sec):
    form = {"form": "4", "filingDate": "2022-12-15", "reportDate": "2022-12-13", "primaryDocument": "xsl/form4.xml"}
    form["accessionNumber"] = "0001640147-22-000001"
    web.serve(
        "https://data.sec.gov/submissions/CIK0001640147.json",
        {"filings": {"recent": {k: [v] for k, v in form.items()}}},
    )
    web.serve("https://www.sec.gov/Archives/edgar/data/1640147/*", fixture("sec/form4_snow.xml"))

    trades = hub("equity insiders --symbol SNOW --as-of 2022-12-31")["trades"]

    sale = next(trade for trade in trades if trade["action"] == "sell")
    assert (sale["traded"], sale["shares"], sale["price_usd"]) == ("2022-12-13", "73170", "150.841")
    assert {asked.headers["User-Agent"] for asked in web.asked} == {sec}
    assert hub.fails(3, "equity insiders --symbol SNOW --as-of 2022-12-13")["code"] == "no-data"


def test_estimates_and_price_targets(hub, web):
    recorded(web, "earnings_estimates")
    answers.yahoo_company(web, "OTHER")
    web.serve(
        f"{YAHOO}/v7/finance/quote",
        {"quoteResponse": {"result": [{"currency": "USD", "quoteType": "EQUITY", "targetMeanPrice": 287.7}]}},
    )

    result = hub("equity estimates --symbol AAPL")

    eps, revenue = (next(row for row in result["estimates"] if row["measure"] == name) for name in ("eps", "revenue"))
    assert (eps["ending"], eps["mean"], eps["unit"], eps["growth_percent"]) == (
        "2026-06-30",
        "1.9",
        "USD per share",
        "20.73",
    )
    assert (revenue["mean"], revenue["unit"], revenue["analysts"]) == ("109023.32", "USD millions", 28)
    assert result["price_target"]["mean"] == "287.7"


def test_earnings_list_the_next_date_and_past_surprises(hub, web):
    recorded(web, "historical_eps")

    ahead, last = hub("equity earnings --symbol AAPL --limit 2")["reports"]

    assert (ahead["time"], ahead["eps_reported"]) == ("2026-07-30T16:00:00-04:00", None)
    assert (last["eps_estimate"], last["eps_reported"], last["surprise_percent"]) == ("1.94", "2.01", "3.49")


def test_upcoming_earnings_leave_out_funds_and_name_failures(online, web):
    recorded(web, "company_calendar")
    web.serve(f"{YAHOO}/v10/finance/quoteSummary/SPY", "No fundamentals data found for symbol: SPY", 404)
    web.serve(f"{YAHOO}/v10/finance/quoteSummary/MSFT", "", 503)
    online.clock.time = online.clock.time.replace(2026, 7, 25)
    dates = online.services.get(EarningsDates)

    reports, failed = dates.upcoming(["SPY", "AAPL", "MSFT"], timedelta(days=7))

    assert [(one.symbol, str(one.time), one.estimated) for one in reports] == [
        ("AAPL", "2026-07-30 20:00:00+00:00", True)
    ]
    assert list(failed) == ["MSFT"]
    assert dates.upcoming(["AAPL", "SPY"], timedelta(days=2)) == ([], {})


def test_short_interest_is_newest_first_in_percent(hub, web):
    (recording,) = json.loads(fixture("openbb-finra/short_interest.json").read_text())
    rows = [row for row in json.loads(recording["text"]) if row["symbolCode"] == "AAPL"]
    web.serve(recording["url"], rows, headers={"record-total": len(rows)})

    latest = hub("equity short-interest --symbol AAPL")["counts"][0]

    assert (latest["settled"], latest["shares_short"], latest["change_percent"]) == ("2026-08-31", "139749097", "20.13")


def test_news_goes_to_the_archive_and_as_of_hides_what_came_later(hub, online, web):
    stories = (("Later\n2\tforged \x1b[31m", "2026-05-02T08:00:00Z"), ("Earlier story", "2026-04-30T21:00:00Z"))
    edges = [
        {"node": {"asset": {"__typename": "Story", "title": title, "contentAttributes": {"publishTime": time}}}}
        for title, time in stories
    ]
    web.serve("https://nexus-finance-prod.media.yahoo.com/", {"data": {"lightyearList": {"main": {"edges": edges}}}})

    assert column(hub("equity news --symbol NVDA --as-of 2026-05-01")["stories"], "title") == ["Earlier story"]
    assert online("alice rss grep --pattern 'Later|Earlier'")["total"] == 2
    text = online.run("traderhub equity news --symbol NVDA").out
    assert "\x1b" not in text
    assert "\n2\t" not in text


def test_discover_says_that_the_market_is_shut_and_the_list_partial(hub, web):
    recorded(web, "equity_screener_predefined")

    found = hub("equity discover --list active")

    assert (found["market"], found["as_of"][:10], "10 of 314" in found["note"]) == ("closed", "2026-06-12", True)
    assert by(found["shares"], "symbol", "change_percent")["AAL"] == "2.25"


def test_a_funds_cost_and_yield_are_in_percent(hub, web):
    recorded(web, "etf_info")

    figures = values(hub("etf info --symbol QQQ"))

    assert (figures["expense_ratio"], figures["yield"]) == ("0.2 percent", "0.46 percent")
    assert figures["assets"] == "403027.26 USD millions"


def test_the_top_ten_holdings_say_that_they_are_not_all(hub, web):
    recorded(web, "fund_holdings")

    top, sectors = hub("etf holdings --symbol VTSAX"), hub("etf sectors --symbol VTSAX")["sectors"]

    assert (top["complete"], top["total"], top["holdings"][0]["weight_percent"]) == (False, 10, "6.64")
    assert "Only the 10 largest" in top["note"]
    assert sectors[0]["sector"] == "technology"
    assert round(sum(map(float, column(sectors, "weight_percent")))) == 100


def test_every_holding_comes_from_the_funds_report(hub, web, sec):
    hit = {"display_names": ["iShares"], "ciks": ["1100663"], "file_date": "2026-11-25", "form": "NPORT-P"}
    hits = {"hits": {"hits": [{"_id": "0001-26-1:primary_doc.xml", "_source": hit}], "total": {"value": 1}}}
    web.serve("https://efts.sec.gov/LATEST/search-index", hits)
    holdings = "".join(
        f"<invstOrSec><name>{name}</name><cusip>{n}0</cusip><identifiers/><valUSD>{n}000.4</valUSD><pctVal>{n}.25</pctVal></invstOrSec>"
        for n, name in enumerate(("Small", "Large"), 1)
    ).replace("<identifiers/>", '<identifiers><isin value="US0"/></identifiers>')
    web.serve(
        "https://www.sec.gov/Archives/edgar/data/1100663/*",
        "<edgarSubmission><headerData><submissionType>NPORT-P</submissionType></headerData><formData>"
        f"<genInfo><repPdDate>2026-09-30</repPdDate></genInfo><invstOrSecs>{holdings}</invstOrSecs></formData></edgarSubmission>",
    )

    full = hub("etf holdings --symbol IVV --full")

    assert (full["complete"], full["as_of"][:10]) == (True, "2026-09-30")
    assert [(row["name"], row["weight_percent"], row["value_usd"]) for row in full["holdings"]] == [
        ("Large", "2.25", "2000"),
        ("Small", "1.25", "1000"),
    ]


def test_searches_of_etfs_share_one_list(hub, web):
    funds = {"SMH": "VanEck Semiconductor ETF", "SMHX": "VanEck Fabless Semiconductor ETF", "ASMH": "ASML Hedged"}
    rows = [{"symbol": symbol, "companyName": name} for symbol, name in reversed(funds.items())]
    answers.nasdaq(web, "screener/etf", {"records": {"totalrecords": 3, "limit": 50, "data": {"rows": rows}}})

    assert column(hub('etf search --query "semiconductor fabless"')["funds"], "symbol") == ["SMHX"]
    assert hub("etf search --query smh")["funds"][0]["symbol"] == "SMH"
    assert hub.fails(3, "etf search --query uranium")["code"] == "no-data"
    assert len(web.asked) == 1


def test_indices_and_their_members(hub, web):
    web.play(*(f"openbb-cboe/test_cboe_index_{name}_fetcher_urllib3_v2.yaml" for name in ("search", "constituents")))

    assert "BUK100P" in column(hub('index search --query "uk 100"')["indices"], "symbol")
    assert hub("index constituents --symbol buk100p")["total"] == 100
    assert "etf holdings --symbol IVV --full" in hub.fails(3, "index constituents --symbol ^SPX")["hint"]
