import os

import pytest

from tests.support.outside import fixture

CONTACT = "A Tester tester@example.com"


@pytest.fixture
def hub(online):
    """`hub("equity profile --symbol AAPL")`. With SHOW set, it prints what a terminal would."""

    def run(line, **options):
        answer = online(f"traderhub {line}", **options)
        if os.environ.get("SHOW"):
            shown = online.run(
                f"traderhub {line}" + " --limit 4" * (answer.get("total", 0) > 4 and "--limit" not in line), width=80
            )
            print(f"$ {line}\n{shown.out[:2600]}{shown.err}")
        return answer

    run.fails = lambda code, line: run(line, code=code)["error"]
    return run


@pytest.fixture
def keys(online):
    for name in ("fred", "bls", "eia"):
        online(f"alice secret set --name {name}", secrets={"key": "MOCK_API_KEY"})


@pytest.fixture
def sec(online, web):
    """The SEC's recordings, and a contact to send it."""
    online(f'alice config set --key providers.contact --value "{CONTACT}"')
    web.serve("https://www.sec.gov/files/company_tickers.json", fixture("sec/company_tickers.json"))
    funds = {"fields": ["cik", "seriesId", "classId", "symbol"], "data": [[1100663, "S000004310", "C000012040", "IVV"]]}
    web.serve("https://www.sec.gov/files/company_tickers_mf.json", funds)
    web.serve(
        "https://data.sec.gov/api/xbrl/companyfacts/CIK0000320193.json",
        fixture("sec/companyfacts_CIK0000320193.json.gz"),
    )
    web.serve("https://data.sec.gov/submissions/CIK0000320193.json", fixture("sec/submissions_CIK0000320193.json.gz"))
    web.serve("https://data.sec.gov/submissions/CIK0000320193-submissions-001.json", {})
    return CONTACT
