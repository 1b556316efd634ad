"""The cache, budgets and failures, through the real providers."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gateway.fetching.fetcher import Fetcher
from tests.support.outside import fixture
from tests.support.web import Reply
from tests.traderhub import answers
from tests.traderhub.answers import OECD, YAHOO, by

FRED = "https://api.stlouisfed.org/fred/*"
FX = "economy fx --pair EURUSD"
# One command for each provider, and for each way that its library reads a page.
COMMANDS = (
    "economy bls-series --id LNS14000000", "index search --query uk", "crypto futures", FX, "economy petroleum",
    "fed documents", "fed dealers", "equity short-interest --symbol AAPL", "economy fred-series --id GDP",
    "shipping chokepoint --name suez", "board get --board calendar", "global cpi", "equity filings --symbol AAPL",
    "equity profile --symbol AAPL", "equity earnings --symbol AAPL", "economy commodity --name gold",
)  # fmt: skip


@pytest.fixture
def euro(web):
    answers.ecb(web, {"D.USD": {"2027-01-04": 1.25}})


def source(hub, provider):
    return by(hub("sources")["sources"], "provider")[provider]


def test_each_kind_of_data_is_kept_for_its_own_lifetime(hub, online, web, euro):
    answers.oecd(web, "*DF_CLI,/*", {"DEU: Germany": {"2026-11": 100.5}})

    for minutes in (0, 59, 2):
        online.clock.advance(minutes=minutes)
        online.restart()
        assert not hub(FX)["stale"]
        assert not hub("global leading")["stale"]

    assert (len(web.calls("ecb")), len(web.calls("oecd"))) == (2, 1)


def test_a_spent_budget_gives_the_last_good_copy_or_says_so(hub, online, web, euro):
    online("alice config set --key providers.budgets.ecb --value 1")
    fresh = hub(FX)
    online.clock.advance(hours=2)

    assert hub(FX) == {**fresh, "stale": True, "stale_reason": "today's budget of 1 calls to ecb is spent"}
    assert hub.fails(5, "economy fx --pair EURJPY")["code"] == "budget-spent"
    assert (len(web.asked), source(hub, "ecb")["calls_today"], source(hub, "ecb")["budget"]) == (1, 1, 1)


def test_days_later_a_source_that_is_down_gives_the_copy_with_its_own_date(hub, online, web, euro):
    hub(FX)
    online.clock.advance(days=5)
    web.serve("https://data-api.ecb.europa.eu/*", "", 503)

    rates = hub(FX)

    assert (rates["as_of"][:10], rates["stale_reason"]) == ("2027-01-04", "ecb answered with HTTP 503")
    assert "ecb answered with HTTP 503" in online.run(f"traderhub {FX}").out
    assert (source(hub, "ecb")["health"], source(hub, "ecb")["problem"]) == ("failed", "ecb answered with HTTP 503")


def test_a_board_names_its_stale_parts(hub, online, web):
    answers.fed(web)
    hub("board get --board fed")
    online.clock.advance(hours=2)
    web.serve("https://www.federalreserve.gov/*", "", 503)

    board = hub("board get --board fed")

    assert board["stale_reason"] == "papers: federal_reserve answered with HTTP 503"
    assert board["documents"][0]["date"] == "2026-12-09"


def test_without_a_key_nothing_is_asked_and_the_error_says_what_to_do(hub, web):
    for name, line in (("fred", "fred-series --id GDP"), ("bls", "bls-series --id X"), ("eia", "energy")):
        error = hub.fails(5, f"economy {line}")

        assert (error["code"], source(hub, name)["key"]) == ("no-key", "missing")
        assert "https://" in error["hint"]
        assert error["hint"].endswith(f"alice secret set --name {name}")
    assert not web.asked


def test_a_budget_is_never_by_default_above_what_the_provider_allows(hub, online):
    assert (source(hub, "bls")["budget"], source(hub, "fred")["budget"]) == (500, 5000)

    online("alice config set --key providers.daily_calls --value 20")
    assert source(hub, "bls")["budget"] == 20


@pytest.mark.parametrize(
    ("status", "body", "exit", "code"),
    [
        (429, {"error_code": 429, "error_message": "Too Many Requests."}, 5, "rate-limited"),
        (400, {"error_code": 400, "error_message": "The value for variable api_key is not registered."}, 5, "no-key"),
        (400, {"error_code": 400, "error_message": "Bad Request.  The series does not exist."}, 3, "unknown-symbol"),
        (200, {"observations": [], "seriess": [{}]}, 3, "no-data"),
    ],
)
def test_the_four_errors_are_told_apart(hub, online, web, keys, status, body, exit, code):
    web.serve(FRED, body, status)

    assert hub.fails(exit, "economy fred-series --id GDP")["code"] == code
    assert not any(b"MOCK_API_KEY" in path.read_bytes() for path in (online.home / "cache").rglob("*.json"))


def test_yahoo_tells_an_unknown_symbol_from_one_without_the_data(hub, web):
    web.serve(f"{YAHOO}/v10/finance/quoteSummary/NOSUCH", "Quote not found for symbol: NOSUCH", 404)
    web.serve(f"{YAHOO}/v10/finance/quoteSummary/AAPL", "No fundamentals data found for symbol: AAPL", 404)

    assert hub.fails(3, "etf holdings --symbol NOSUCH")["code"] == "unknown-symbol"
    assert hub.fails(3, "etf holdings --symbol AAPL")["code"] == "no-data"


@pytest.mark.parametrize(("status", "code"), [(429, "rate-limited"), (200, "provider-failed")])
def test_an_error_page_is_never_taken_for_no_data(hub, online, web, keys, sec, status, code):
    web.serve("https://*/*", "<html>Sorry</html>", status, {"content-type": "text/html"})
    web.serve(f"{YAHOO}/v1/test/getcrumb", "crumb")

    for line in COMMANDS:
        online.clock.advance(minutes=2)  # past the rest that a provider is given
        assert hub.fails(5, line)["code"] == code, line


def test_an_answer_that_lacks_one_of_its_pages_is_a_failure(hub, web):
    answers.fed(web)
    web.serve("https://markets.newyorkfed.org/api/pd/get/PDPOSGS-B.json", {}, 503)

    assert hub.fails(5, "fed dealers")["message"] == "federal_reserve answered with HTTP 503"


@pytest.fixture
def stuck(web):
    """The OECD answers once `release` is set. `reached` counts the requests that it holds."""
    reached, release = threading.Semaphore(0), threading.Event()

    def late(_):
        reached.release()
        release.wait(60)
        return Reply(fixture("openbb-oecd/house_price_index_gbr.csv"))

    web.serve(f"{OECD}/*", late)
    yield reached, release
    release.set()


def test_a_slow_fetch_says_so_and_carries_on_into_the_cache(hub, web, stuck, monkeypatch):
    with monkeypatch.context() as hurried:
        hurried.setattr(Fetcher, "patience", 0.01)
        error = hub.fails(5, "global house --country uk")
    stuck[1].set()

    assert (error["code"], "carries on into the cache" in error["message"]) == ("still-fetching", True)
    assert hub("global house --country uk")["total"] == 23
    assert len(web.asked) == 1


def test_a_trade_goes_through_while_every_turn_at_a_provider_is_stuck(hub, online, stuck, euro):
    reached, release = stuck
    with ThreadPoolExecutor(8) as pool:
        waiting = [pool.submit(hub, f"global house --country uk --since 202{year}-01-01") for year in range(7)]
        assert all(reached.acquire(timeout=60) for _ in range(6))

        online.price("AAPL", 100)
        assert online.trade("buy 10 AAPL")["operations"][0]["status"] == "filled"
        assert hub(FX)["total"] == 1
        assert not any(call.done() for call in waiting)
        release.set()
