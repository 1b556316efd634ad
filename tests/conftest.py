import os

import pytest
from hypothesis import HealthCheck, settings

from gateway.storage import vault
from tests.support.desk import InProcess, Installed

os.environ["ALICE_OFFLINE"] = "1"
os.environ.pop("ALICE_SOCKET", None)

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
