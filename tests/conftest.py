import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from gateway.fetching.fetcher import Fetcher
from gateway.storage import vault
from tests.support.desk import InProcess, Installed
from tests.support.web import ReroutedWorker, Web

os.environ["ALICE_OFFLINE"] = "1"
os.environ.pop("ALICE_SOCKET", None)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C, and so would its children

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _scratch_home(tmp_path, monkeypatch):
    monkeypatch.setenv("ALICE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(vault, "SCRYPT_COST", 16)


@pytest.fixture
def alice(tmp_path):
    """Alice in this process: quick, with a clock that the test sets."""
    driver = InProcess(tmp_path / "home")
    yield driver
    driver.close()


@pytest.fixture
def installed(tmp_path):
    """Alice through its binaries."""
    (tmp_path / "user").mkdir()
    driver = Installed(tmp_path / "home", tmp_path / "user")
    yield driver
    driver.close()


@pytest.fixture(scope="session")
def _providers(tmp_path_factory):
    web = Web()
    worker = ReroutedWorker(tmp_path_factory.mktemp("worker"), web)
    yield web, worker
    worker.end()
    web.close()


@pytest.fixture
def web(_providers):
    """The data providers, which answer with what the test gives them."""
    _providers[0].reset()
    return _providers[0]


@pytest.fixture
def online(tmp_path, web, _providers, monkeypatch):
    """Like `alice`, with the real data libraries talking to `web`."""
    monkeypatch.setattr(Fetcher, "patience", 120)
    driver = InProcess(tmp_path / "home", _providers[1])
    yield driver
    driver.close()
