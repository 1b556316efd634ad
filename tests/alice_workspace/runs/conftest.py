import pytest

from gateway.storage import files
from tests.support.schedules import Schedules


@pytest.fixture
def desk(alice, monkeypatch):
    monkeypatch.setattr(files, "sync", lambda _: None)  # journals have their own tests, and these write thousands
    return Schedules(alice)
