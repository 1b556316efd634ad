import pytest

from tests.support.markets import YAHOO, Coinbase, Yahoo, at
from tests.support.outside import fixture


@pytest.fixture
def yahoo(online, web):
    online.clock.time = at("2026-06-10T15:00")
    online("""alice config set --key market.quotes.us --value '["yahoo"]'""")
    return Yahoo(web, online.clock)


def test_on_sunday_cboes_recording_gives_fridays_close_and_says_the_market_is_shut(online, web):
    online.clock.time = at("2026-07-26T12:00")
    web.play("openbb-cboe/test_cboe_equity_quote_fetcher_urllib3_v2.yaml")

    (quote,) = online("alice market quote --symbol aapl")["quotes"]

    assert (quote["price"], quote["previous_close"], quote["source"]) == ("333.02", "321.66", "cboe")
    assert (quote["as_of"], quote["market_open"], quote["stale"]) == ("2026-07-24T19:59:59+00:00", False, False)


def test_yahoos_recorded_quote_stands_in_when_cboe_fails(online, web):
    online.clock.time = at("2025-12-22T21:10")
    web.serve("https://*cboe.com/*", "down", 503)
    web.play("openbb-yfinance/test_y_finance_equity_quote_fetcher_curl.yaml")

    (quote,) = online("alice market quote --symbol AAPL")["quotes"]

    assert (quote["price"], quote["change_percent"], quote["source"]) == ("270.97", "-0.99", "yahoo")


def test_many_symbols_take_one_request_and_a_bad_one_hides_no_other(online, web, yahoo):
    yahoo.quote("BRK-B", 500, 499.9, 500.1)
    yahoo.quote("VOD.L", 250, currency="GBp")
    yahoo.quote("0700.HK", 600, currency="HKD")
    Coinbase(web, online.clock).ticker = {"price": "60000.5", "bid": "60000", "ask": "60001"}

    found = online("alice market quote --symbol BRK.B,BRK-B,vod.l --symbol 0700.HK,NOPE,BTC-USD")

    assert [(each["symbol"], each["price"], each["currency"]) for each in found["quotes"]] == [
        ("BRK.B", "500", "USD"),
        ("VOD.L", "2.5", "GBP"),
        ("0700.HK", "600", "HKD"),
        ("BTC/USD", "60000.5", "USD"),
    ]
    assert found["failures"] == ["no quote for NOPE: yahoo does not know NOPE"]
    online("alice market quote --symbol VOD.L")
    assert len(web.calls("/v7/")) == 1


def test_an_old_price_in_an_open_market_is_stale(online, yahoo):
    yahoo.quote("X", 10, time="2026-06-09T20:00")

    assert online("alice market quote --symbol X")["stale_reason"] == "X: its last trade was 19h ago"


def test_a_failure_gives_the_last_quote_marked_stale_or_else_an_error(online, web, yahoo):
    yahoo.quote("X", 10)
    online("alice market quote --symbol X")
    online.clock.advance(minutes=1)
    web.serve(f"{YAHOO}/v7/*", "Too Many Requests", 429)

    found = online("alice market quote --symbol X")

    assert (found["quotes"][0]["price"], found["stale_reason"]) == ("10", "X: yahoo is limiting the rate of requests")
    assert online.fails(5, "alice market quote --symbol Y")["code"] == "rate-limited"


def test_a_simulated_account_is_no_source_and_a_wrong_one_is_named(online):
    online.price("X", 5)

    assert "sim is simulated" in online.fails(3, "alice market quote --symbol X --source account:sim")["message"]
    assert 'did you mean "yahoo"' in online.fails(2, "alice market quote --symbol X --source yaho")["message"]


@pytest.mark.parametrize(
    ("query", "symbol"),
    [
        ("AAPL", "AAPL"),
        ("apple", "AAPL"),
        ("BRK-B", "BRK.B"),
        ("brk/b", "BRK.B"),
        ("S&P 500", "^GSPC"),
        ("bitcoin", "BTC/USD"),
        ("eurusd", "EUR/USD"),
        ("gold", "GC=F"),
        ("nestle", "NESN.SW"),
        ("腾讯", "0700.HK"),
        ("google", None),
        ("oil", None),
    ],
)
def test_names_and_spellings_are_known_with_no_fetch(online, web, query, symbol):
    found = online(f"alice market search --query '{query}'")

    assert (found["symbol"], found["results"][0]["match"], web.asked) == (symbol, "exact", [])


def test_directories_are_fetched_once_and_then_answer_by_themselves(online, web):
    online("alice config set --key providers.contact --value 'Test test@example.com'")
    web.play("openbb-cboe/test_cboe_equity_quote_fetcher_urllib3_v2.yaml")
    web.play("openbb-yfinance/test_y_finance_symbol_search_fetcher_curl.yaml")
    web.serve("https://www.sec.gov/files/company_tickers.json", fixture("sec/company_tickers.json"))
    Coinbase(web, online.clock)

    found = online("alice market search --query vanguard --limit 200")
    assert (found["symbol"], found["stale"]) == (None, False)
    assert {"built-in", "cboe", "yahoo"} <= {each["source"] for each in found["results"]}
    assert web.calls("sec.gov")[0].headers["User-Agent"] == "Test test@example.com"

    online.restart()
    web.down = True
    assert online("alice market search --query 'Snowflake'")["symbol"] == "SNOW"
    assert online("alice market search --query BF-B")["symbol"] == "BF.B"


def test_with_no_connection_a_weak_match_gives_candidates_and_no_match_is_not_called_empty(online, web):
    web.down = True

    found = online("alice market search --query nvidea")

    assert (found["symbol"], found["results"][0]["symbol"], found["stale"]) == (None, "NVDA", True)
    online.fails(5, "alice market search --query zzqqxx")
