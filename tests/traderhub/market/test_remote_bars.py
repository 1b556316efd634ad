from datetime import timedelta

import pytest

from tests.support.markets import YAHOO, Coinbase, Yahoo, at, candles


@pytest.fixture
def yahoo(online, web):
    online.clock.time = at("2026-06-10T22:00")  # a Wednesday, after New York's close
    return Yahoo(web, online.clock)


def closes(result):
    return [float(bar["close"]) for bar in result["bars"]]


def spans(web):
    return [int(asked.query["period1"]) for asked in web.calls("/chart/") if "period1" in asked.query]


@pytest.mark.parametrize(
    ("cassette", "symbol", "first_close"),
    [
        ("equity", "AAPL", "125.07"),
        ("index", "SPX", "3824.14"),
        ("currency", "eurusd", "1.0677714"),
        ("crypto", "BTC-USD", "16679.857"),
        ("futures", "ES=F", "3846"),
    ],
)
def test_yahoos_recordings_replay_through_yfinance(online, web, cassette, symbol, first_close):
    online.clock.time = at("2025-12-23T02:00")
    web.play(f"openbb-yfinance/test_y_finance_{cassette}_historical_fetcher_curl.yaml")

    found = online(f"alice market bars --symbol {symbol} --source yahoo --since 2023-01-03 --limit 1")

    assert (found["bars"][0]["time"], found["bars"][0]["close"]) == ("2023-01-03", first_close)
    assert (found["currency"], found["adjusted"], found["stale"]) == ("USD", "splits", False)


def test_cboe_stands_in_when_yahoo_limits_the_rate(online, web):
    online.clock.time = at("2026-07-24T12:00")
    web.play("openbb-cboe/test_cboe_equity_historical_fetcher_urllib3_v2.yaml")
    web.serve(f"{YAHOO}/v8/*", "Too Many Requests", 429)

    found = online("alice market bars --symbol AAPL --since 2023-01-03 --limit 1")

    assert (found["source"], closes(found)) == ("cboe", [125.07])
    assert online.fails(5, "alice market bars --symbol 0700.HK")["code"] == "rate-limited"
    past = "alice market bars --symbol AAPL --as-of 2020-01-02"
    assert "cboe was not asked, since its prices are adjusted" in online.fails(5, past)["message"]
    assert "lists no splits" in online(f"{past} --source cboe")["warnings"][0]


def test_a_symbol_that_no_source_knows_is_not_found(online, web, yahoo):
    web.play("openbb-cboe/test_cboe_equity_historical_fetcher_urllib3_v2.yaml")
    web.serve("https://cdn.cboe.com/api/global/delayed_quotes/*", "<Error>AccessDenied</Error>", 403)

    error = online.fails(3, "alice market bars --symbol NOPE")

    assert "yahoo does not know NOPE; cboe does not know NOPE" in error["message"]


def test_the_latest_bars_come_from_the_last_page(online, web):
    online.clock.time = at("2026-03-25T08:20")
    Coinbase(web, online.clock).bars = candles("2026-01-01T00:00", {"hours": 1}, range(1, 2002))

    found = online("alice market bars --symbol BTCUSD --interval 1h")

    assert closes(found) == list(range(1951, 2001))
    assert (found["source"], found["age"]) == ("ccxt:coinbaseexchange", "20m")
    assert closes(online("alice market bars --symbol BTC/USD --interval 4h --limit 2")) == [1996, 2000]


def test_a_forming_bar_is_left_out_unless_asked_for_and_never_closes_in_the_cache(online, web, yahoo):
    online.clock.time = at("2026-06-11T15:00")
    yahoo.days("X", "2026-06-08", [10, 11, 12, 50])

    assert closes(online("alice market bars --symbol X")) == [10, 11, 12]
    assert online("""alice analysis quant --script 'sma(bars("X").close, 3)[-1]'""")["value"] in (11, "11")
    asked = online("alice market bars --symbol X --forming")
    assert (closes(asked)[-1], asked["forming"]) == (50, "2026-06-11")

    online.clock.advance(hours=6)
    web.down = True
    stale = online("alice market bars --symbol X")
    assert (closes(stale), stale["stale"]) == ([10, 11, 12], True)

    web.down = False
    yahoo.days("X", "2026-06-08", [10, 11, 12, 13])
    assert closes(online("alice market bars --symbol X")) == [10, 11, 12, 13]


def test_only_what_is_missing_is_fetched(online, web, yahoo):
    yahoo.days("X", "2026-05-04", list(range(1, 40)))
    online("alice market bars --symbol X --since 2026-06-01")
    online.clock.advance(hours=12)
    online.restart()
    online("alice market bars --symbol X --since 2026-06-03")
    assert len(spans(web)) == 1

    online.clock.advance(hours=12)
    whole = online("alice market bars --symbol X --since 2026-05-04")

    assert closes(whole) == list(range(1, 30))
    head, tail = web.calls("/chart/")[-2:]
    assert int(head.query["period2"]) < at("2026-06-03").timestamp()
    assert int(tail.query["period1"]) >= at("2026-06-02").timestamp()  # for what was listed late


def test_a_week_is_closed_at_fridays_bell_and_nothing_is_fetched_over_the_weekend(online, web, yahoo):
    yahoo.days("X", "2026-06-01", list(range(1, 11)))
    assert closes(online("alice market bars --symbol X --interval 1w")) == [5]

    online.clock.time = at("2026-06-12T21:00")
    assert closes(online("alice market bars --symbol X --interval 1w")) == [5, 10]
    fetches = len(spans(web))
    online.clock.advance(days=2)
    assert not online("alice market bars --symbol X --interval 1w")["stale"]
    assert len(spans(web)) == fetches


def test_a_split_restates_the_cache_and_does_not_leak_into_the_past(online, yahoo):
    yahoo.days("X", "2026-06-08", [400, 404, 408])
    before = online("alice market bars --symbol X --as-of 2026-06-09")

    online.clock.advance(days=1)
    yahoo.days("X", "2026-06-08", [100, 101, 102, 103])
    yahoo.split("X", "2026-06-11", 4)

    assert closes(online("alice market bars --symbol X")) == [100, 101, 102, 103]
    assert closes(online("alice market bars --symbol X --as-of 2026-06-09")) == closes(before) == [400, 404]
    assert online("alice market quote --symbol X --as-of 2026-06-10")["quotes"][0]["price"] == "408"


def test_a_day_is_known_from_its_own_bell(online, yahoo):
    yahoo.days("X", "2026-06-08", [1, 2, 3])

    assert closes(online("alice market bars --symbol X --as-of 2026-06-09T15:59-04:00")) == [1]
    assert closes(online("alice market bars --symbol X --as-of 2026-06-09T16:00-04:00")) == [1, 2]


def test_pence_become_pounds_and_a_hundredfold_step_is_flagged(online, yahoo):
    yahoo.quote("VOD.L", 250, currency="GBp")
    yahoo.days("VOD.L", "2026-06-08", [610, 6.1, 6.2])

    found = online("alice market bars --symbol VOD.L")

    assert (found["currency"], closes(found)) == ("GBP", [6.1, 0.061, 0.062])
    assert "hundredfold on 2026-06-09" in found["warnings"][0]
    assert not online("alice market bars --symbol VOD.L --as-of 2026-06-08")["warnings"]


def test_minutes_older_than_a_source_keeps_are_refused_by_name(online, yahoo):
    then = (online.clock.time - timedelta(days=90)).date()

    error = online.fails(3, f"alice market bars --symbol X --interval 1m --as-of {then}")

    assert "yahoo keeps 1m bars for only 29 days" in error["message"]


def test_a_damaged_cache_is_fetched_again(online, yahoo):
    yahoo.days("X", "2026-06-08", [1, 2, 3])
    online("alice market bars --symbol X")
    (path,) = (online.home / "cache/bars").rglob("*.bars")
    path.unlink()
    path.write_text("{")

    assert closes(online("alice market bars --symbol X")) == [1, 2, 3]


def test_the_last_hour_of_a_session_closes_at_the_bell(online, yahoo):
    yahoo.bars["X", "1h"] = candles("2026-06-10T13:30", {"hours": 1}, range(1, 8))

    found = online("alice market bars --symbol X --interval 1h --as-of 2026-06-10T20:00Z")

    assert (found["bars"][-1]["time"], closes(found)[-1]) == ("2026-06-10T19:30:00+00:00", 7)
    assert closes(online("alice market bars --symbol X --interval 2h --as-of 2026-06-10T16:10Z")) == [1]
    assert closes(online("alice market bars --symbol X --interval 2h")) == [1, 3, 5, 7]
