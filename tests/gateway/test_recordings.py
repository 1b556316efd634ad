import json

import pytest

from gateway.api.errors import RateLimited
from gateway.fetching.fetcher import Fetcher, openbb
from tests.support.outside import fixture


def recorded(word):
    cases = json.loads(fixture("openbb-cboe/cases.json").read_text())
    return next(case for case in cases if word in case["cassette"])


@pytest.mark.parametrize("word", ["equity_quote", "equity_historical", "equity_search"])
def test_cboes_recordings_replay_through_openbb_in_the_worker(online, web, word):
    case = recorded(word)
    web.play(f"openbb-cboe/{case['cassette']}")

    rows = online.services.get(Fetcher).get(openbb("cboe", case["fetcher"], case["params"], None)).value

    assert len(rows) == case["rows"]


def test_an_error_page_is_not_read_as_an_empty_answer(online, web):
    case = recorded("equity_historical")
    web.play(f"openbb-cboe/{case['cassette']}")
    web.serve("https://cdn.cboe.com/api/global/delayed_quotes/*", {}, 429)

    with pytest.raises(RateLimited):
        online.services.get(Fetcher).get(openbb("cboe", case["fetcher"], case["params"], None))
