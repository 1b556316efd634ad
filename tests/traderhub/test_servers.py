"""`serve`, and traderhub as the client of an OpenBB server. One real server, on loopback, stands for both."""

import signal
import subprocess
import sys

import httpx
import pytest

from gateway.fetching.workers import environment_in
from tests.support.outside import ROOT
from tests.traderhub import answers
from tests.traderhub.conftest import CONTACT
from traderhub.sources.routes import ROUTES

LOGIN = ("alice", "made-up")
REROUTED = "from tests.support.rerouting import _reroute; from traderhub.sources.worker.rest import serve; "
REROUTED += "_reroute({}); serve(0)"


@pytest.fixture(scope="module")
def server(_providers, tmp_path_factory):
    given = {"SERVE_PASSWORD": LOGIN[1], "SEC_CONTACT": CONTACT, "FRED_API_KEY": "MOCK_API_KEY"}
    argv = [sys.executable, "-c", REROUTED.format(_providers[0].port)]
    environment = environment_in(tmp_path_factory.mktemp("serve")) | given
    with subprocess.Popen(argv, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().removeprefix("url: ").strip()
        finally:
            process.send_signal(signal.SIGKILL)


def use(driver, server, login=LOGIN):
    driver(f"alice config set --key traderhub.server --value {server}")
    driver("alice secret set --name openbb", secrets={"key": ":".join(login)})


def test_every_page_wants_the_login_and_none_is_open_to_a_web_page(server):
    def status(path="/api/v1/nosuch", **options):
        answer = httpx.get(server + path, trust_env=False, **options)
        assert "access-control-allow-origin" not in answer.headers
        return answer.status_code

    assert server.startswith("http://127.0.0.1:")
    assert [status(path) for path in ("/docs", "/openapi.json", "/api/v1/ecb/exchange_rates")] == [401] * 3
    assert (status(auth=("alice", "wrong")), status("/docs", auth=LOGIN)) == (401, 200)
    assert status(auth=LOGIN, headers={"origin": "https://example.com"}) == 403
    assert status(auth=LOGIN, headers={"host": "example.com"}) == 403


def test_the_server_has_every_route(server):
    with httpx.Client(base_url=f"{server}/api/v1", auth=LOGIN, trust_env=False) as client:
        statuses = {route.path: client.options(route.path).status_code for route in ROUTES.values() if route.path}

    assert statuses == dict.fromkeys(statuses, 405)  # one that it lacks is a 404


def test_a_server_gives_the_same_figures_and_needs_no_key_here(hub, online, web, server, sec):
    answers.fed(web)
    web.play("openbb-fred/test_fred_series_fetcher_urllib3_v2.yaml")
    lines = ("fed balance-sheet", "equity filings --symbol AAPL")
    here = [hub(line) for line in lines]

    use(online, server)

    assert [hub(line) for line in lines] == [{**one, "source": f"{one['source']} via {server}"} for one in here]
    assert hub("economy fred-series --id SP500")["latest"][0]["unit"] == "index"
    assert hub("equity filings --symbol AAPL --as-of 2024-05-01")["source"] == "sec"
    assert {asked.headers["User-Agent"] for asked in web.calls("sec.gov")} == {sec}


def test_a_servers_failures_name_their_cause(hub, online, web, server):
    answers.ecb(web, {})
    use(online, server)
    assert hub.fails(3, "economy fx --pair EURXXX")["code"] == "no-data"
    assert "has no key for bls" in hub.fails(5, "economy bls-series --id LNS14000000")["message"]

    use(online, server, ("alice", "wrong"))
    assert "alice secret set --name openbb" in hub.fails(5, "fed dealers")["hint"]

    use(online, f"{server}/elsewhere")
    assert hub.fails(5, "fed dealers")["code"] == "no-route"


def test_the_binaries_reach_a_server_on_this_machine_offline(installed, web, server):
    answers.ecb(web, {"D.USD": {"2020-01-02": 1.25}})
    line = "traderhub economy fx --pair EURUSD --since 2020-01-01"
    assert installed.fails(5, line)["code"] == "offline"

    use(installed, server)

    assert installed(line)["latest"][0]["value"] == "1.25"
    port = server.rpartition(":")[2]
    taken = installed.run(f"traderhub serve --port {port}")
    assert (taken.code, f"cannot listen on port {port}" in taken.err) == (5, True)


def test_only_the_owner_may_serve(alice):
    assert alice.fails(4, "traderhub serve", workspace=alice.workspace("research"))["code"] == "owner-only"
